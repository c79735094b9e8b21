"""Collect the figures and tables that the templates show, and write them with their captions."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from markupsafe import Markup

from nigra.core.files import write_atomically
from nigra.report.context import Table
from nigra.report.export.figures import EncodedFigure
from nigra.report.export.tables import encode_table
from nigra.runtime.pages import CAPTIONS_FILE_NAME, list_exports, remove_exports

_MAX_STEM_LENGTH = 80


@dataclass(frozen=True)
class NamedFigure:
    """A figure as templates receive it. `export_name` is `<group>/<file stem>`."""

    export_name: str
    content: EncodedFigure


def format_file_stem(key: str) -> str:
    """Return a portable file stem for `key`, which may hold the user's text after a slash.

    If any other character had to change, a digest of `key` keeps the stems of such keys distinct.
    """
    name = key.replace("/", "_", 1)
    stem = re.sub(r"[^a-z0-9_]+", "_", name.lower())[:_MAX_STEM_LENGTH]
    if stem == name:
        return stem
    return f"{stem.strip('_')}_{hashlib.sha256(key.encode()).hexdigest()[:6]}"


def name_tables(group: str, tables: Mapping[str, Table]) -> dict[str, Table]:
    """Return `tables`, each with the export name that its key gives in the directory `group`."""
    return {
        key: replace(table, export_name=f"{group}/{format_file_stem(key)}")
        for key, table in tables.items()
    }


def name_figures(group: str, figures: Mapping[str, EncodedFigure]) -> dict[str, NamedFigure]:
    """Return `figures`, each with the export name that its key gives in the directory `group`."""
    return {
        key: NamedFigure(f"{group}/{format_file_stem(key)}", figure)
        for key, figure in figures.items()
    }


@dataclass
class ExportCollector:
    """The files of one page. The macros `render_figure` and `render_table` add to it.

    `files` maps paths relative to the results directory to their content.
    """

    is_simulated: bool
    files: dict[str, bytes] = field(default_factory=dict)

    def add_figure(self, figure: NamedFigure, title: str, caption: str) -> str:
        """Add both files of `figure`, with its `title` and HTML `caption`. Returns ""."""
        contents = {"pdf": figure.content.pdf, "png": figure.content.png}
        self._add_files(f"figures/{figure.export_name}", contents, title, caption)
        return ""

    def add_table(self, table: Table, title: str, caption: str) -> str:
        """Add the CSV file of `table`, with its `title` and HTML `caption`. Returns ""."""
        if not table.export_name:
            raise ValueError(
                f"The table with the headings {list(table.headings)} has no file name. "
                "Put it in the `tables` of its section's context."
            )
        contents = {"csv": encode_table(table, self.is_simulated)}
        self._add_files(f"tables/{table.export_name}", contents, title, caption)
        return ""

    def write_files(self, results_directory: Path, groups: list[str]) -> None:
        """Write `files` under `results_directory`, and delete the other exports of `groups`."""
        paths = {results_directory / name: content for name, content in self.files.items()}
        for group in groups:
            remove_exports(set(list_exports(results_directory, group)) - paths.keys())
        # The captions come first, since they list the files that a later run may delete.
        for path in sorted(paths, key=lambda path: path.name != CAPTIONS_FILE_NAME):
            with write_atomically(path, is_concurrent=True) as temporary_path:
                temporary_path.write_bytes(paths[path])

    def _add_files(
        self, path_stem: str, contents: Mapping[str, bytes], title: str, caption: str
    ) -> None:
        files = {f"{path_stem}.{suffix}": content for suffix, content in contents.items()}
        if files.keys() & self.files.keys():
            raise ValueError(f"Two figures or tables have the file name {path_stem}.")
        self.files |= files
        directory, _, stem = path_stem.rpartition("/")
        sentences = [
            title and f"{title}.",
            Markup(caption).striptags(),
            "Simulated data." if self.is_simulated else "",
        ]
        text = " ".join(" ".join(sentences).split())
        entry = f"File: {' '.join(f'{stem}.{suffix}' for suffix in contents)}\nCaption: {text}\n\n"
        captions_path = f"{directory}/{CAPTIONS_FILE_NAME}"
        self.files[captions_path] = self.files.get(captions_path, b"") + entry.encode()
