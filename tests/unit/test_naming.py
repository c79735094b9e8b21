"""Naming conventions that ruff does not check."""

import ast
import re

import pytest

from tests.helpers.project import ROOT

STANDARD_TERMS = {
    "chances": "probabilities",
    "doubt": "uncertainty",
    "fate": "status",
    "fewest": "min",
    "folder": "directory",
    "found": "result or actual",
    "guess": "prediction",
    "guesses": "predictions",
    "ledger": "log",
    "obstacle": "skip_reason",
    "ours": "actual",
    "own": "custom, or what it holds",
    "people": "participants",
    "person": "participant",
    "place": "index or position",
    "places": "indices",
    "said": "output",
    "theirs": "expected",
    "wanted": "expected or requested",
}
# Parameters of the simulator's released functions.
RELEASED_NAMES = {"folder", "people", "dat_people", "t1_people"}
RELEASED_FUNCTIONS = {"write_download", "write_images", "write_lipids", "write_pdbp"}


def iterate_definitions(node):
    """Yield the line and name of each definition, parameter and assigned variable in `node`."""
    for child in ast.iter_child_nodes(node):
        definitions = iterate_definitions(child)
        match child:
            case ast.FunctionDef(name=name) if name in RELEASED_FUNCTIONS:
                definitions = (entry for entry in definitions if entry[1] not in RELEASED_NAMES)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.arg(arg=name):
                yield child.lineno, name
            case ast.Name(id=name, ctx=ast.Store()):
                yield child.lineno, name
        yield from definitions


@pytest.mark.parametrize("directory", ["workflow", "tests"])
def test_identifiers_use_standard_terms(directory):
    violations = [
        f"{path.relative_to(ROOT)}:{line}: {name}: use {STANDARD_TERMS[word]}"
        for path in sorted((ROOT / directory).rglob("*.py"))
        for line, name in iterate_definitions(ast.parse(path.read_bytes()))
        for word in re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())
        if word in STANDARD_TERMS
    ]
    assert not violations, "\n".join(violations)
