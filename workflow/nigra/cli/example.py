"""`nigra example DIR`: write two simulated workbooks."""

import shlex
from argparse import ArgumentParser
from pathlib import Path

from nigra.cli.console import print_lines
from nigra.exceptions import InputError

_PARTICIPANT_COUNT, _SEED = 240, 1234


def run_command(arguments: list[str]) -> int:
    """Write the workbooks to the directory that `arguments` name, and return the exit status."""
    parser = ArgumentParser(
        prog="nigra example",
        description="Write two simulated cohorts, as REDCap workbooks with a data dictionary.",
    )
    parser.add_argument(
        "directory",
        metavar="DIR",
        nargs="?",
        type=Path,
        default=Path("example"),
        help="a new or empty directory (default: example)",
    )
    directory = parser.parse_args(arguments).directory

    from nigra.simulate.workbooks import write_workbooks

    try:
        # The marker would label any other table in the directory as simulated too.
        if directory.exists() and any(directory.iterdir()):
            raise InputError(f"{directory} is not empty. Give a new directory.")
        paths = write_workbooks(directory, _PARTICIPANT_COUNT, _SEED)
    except OSError as error:
        raise InputError(f"{directory} cannot be written ({error.strerror}).") from None
    lines = [f"Wrote {path}: {_PARTICIPANT_COUNT} simulated participants." for path in paths]
    print_lines([*lines, f"Next: nigra init {shlex.quote(str(paths[0]))}"])
    return 0
