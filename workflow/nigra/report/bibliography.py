"""Numbered citations for the methods text."""

from nigra.resources import load_yaml


class Bibliography:
    """The entries of resources/references.yaml that a page cites, in order of first citation."""

    def __init__(self) -> None:
        self._references: dict[str, str] = load_yaml("references.yaml")
        self._numbers: dict[str, int] = {}

    def cite_reference(self, key: str) -> str:
        """Return the citation marker of the reference `key`, such as "[2]"."""
        return f"[{self._numbers.setdefault(key, len(self._numbers) + 1)}]"

    def list_references(self) -> list[str]:
        """Return the text of each reference cited so far, in numerical order."""
        return [self._references[key] for key in self._numbers]
