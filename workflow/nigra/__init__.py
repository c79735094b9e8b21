"""Nigra: features and analyses for Parkinson's disease cohorts.

The public API is `nigra.datasets` and `nigra.estimators`; see docs/api.md.

Every rule's code digest covers this module and whatever it imports statically. So it re-exports
nothing, and looks up `__version__` on demand.
"""

from importlib import import_module


def __getattr__(name: str) -> str:
    if name == "__version__":
        return import_module("nigra.version").__version__
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
