"""Compare two runs of the same code byte for byte: python -m tests.helpers.results DIR DIR"""

import re
import sys
from pathlib import Path

from tests.golden.comparison import read_content

# These files record the run itself: its clock, paths and settings.
_RUN_SPECIFIC_PATHS = re.compile(
    r"logs/|report/|tables/overview|\w+/work/figures|"
    r".*(run|changes)\.json|.*/\.snakemake_t|(features|imaging)/work/"
)


def list_reproducible_files(directory):
    """Return the relative paths of the results, including most intermediate files."""
    names = (str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file())
    return {name for name in names if not _RUN_SPECIFIC_PATHS.match(name)}


def list_differing_files(expected_directory, actual_directory):
    """Return the files that only one directory has, or whose content differs."""
    expected, actual = map(list_reproducible_files, [expected_directory, actual_directory])
    assert expected, f"{expected_directory} holds no results"
    changed = {
        name
        for name in expected & actual
        if read_content(expected_directory / name) != read_content(actual_directory / name)
    }
    return sorted(expected ^ actual | changed)


if __name__ == "__main__":
    first, second = map(Path, sys.argv[1:])
    differing = list_differing_files(first, second)
    print(f"{len(differing)} of {len(list_reproducible_files(first))} files differ.")
    print(*differing, sep="\n")
    sys.exit(bool(differing))
