"""Discovery of the atlas files in a directory, by the file name patterns in atlases.yaml."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.exceptions import InputError
from nigra.imaging.nifti_io import read_atlas_image
from nigra.resources import load_yaml
from nigra.tables.reader import read_table
from nigra.tables.source import walk_files


@dataclass(frozen=True)
class AtlasFiles:
    """The paths of the available atlas files, by their keys under `files` in atlases.yaml."""

    paths: dict[str, Path]

    @classmethod
    def from_directory(cls, directory: Path) -> AtlasFiles:
        """Search `directory` recursively, preferring 2009c space and then TemplateFlow's new names.

        A TemplateFlow home has an empty file, and a DataLad clone a broken link, for each file
        that was not fetched. Both are skipped.
        """
        paths = sorted(
            (path for path in map(Path, walk_files(directory)) if _has_content(path)),
            key=lambda path: ("2009c" not in path.name, "_res-1_" not in path.name, path),
        )
        return cls(
            {
                name: path
                for name, pattern in load_yaml("atlases.yaml")["files"].items()
                for path in reversed(paths)
                if re.search(pattern, path.name, re.IGNORECASE)
            }
        )

    def has_files(self, *names: str) -> bool:
        """Return whether there is a file for each of `names`."""
        return all(name in self.paths for name in names)

    def read_image(self, name: str) -> tuple[np.ndarray, FloatArray]:
        """Return the voxels and the 4 x 4 affine of the image `name`."""
        return read_atlas_image(self.paths[name])

    def read_label_table(self, name: str) -> pd.DataFrame:
        """Return the label, scale, hemisphere and structure in table `name`, by voxel value."""
        table = read_table(self.paths[name], ["id", "index"])
        column = table.choose_column("label", "name")
        if not table.has_column(column):
            raise InputError(f"{table.source} has no column named label. Add the regions' names.")
        texts = {
            text_column: table.read_text(text_column, str.casefold).fillna("")
            for text_column in ("scale", "hemisphere", "structure")
        }
        return pd.DataFrame({"label": table.read_text(column), **texts}).set_axis(
            table.read_numbers(table.key).astype(int)
        )


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
