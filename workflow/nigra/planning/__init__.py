"""What the Snakefile computes to plan a run: settings, rule inputs, digests and job resources.

Every dry run and cluster job imports this package, so it imports no numerical library. It does
not import Snakemake either: `checkpoints.RuleGraph` is its view of the rules.
"""
