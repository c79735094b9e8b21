"""Trim Snakemake's rule graph for the docs: standard input to standard output."""

import re
import sys

graph = sys.stdin.read()
hidden = "|".join(re.findall(r'(\d+)\[label = "(?:all|provenance)"', graph))
graph = re.sub(rf"(?m)^\s*(({hidden})(\[| ->).*|\d+ -> ({hidden}))\n", "", graph)
print(
    re.sub(r'color = "[^"]+"', 'color = "#0072B2"', graph).replace(
        "graph[", "graph[ranksep=0.25, nodesep=0.1, "
    )
)
