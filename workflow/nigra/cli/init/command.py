"""`nigra init PATH...`: inspect files and directories, and write a commented configuration."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from nigra.cli.config_names import DEFAULT_CONFIG_NAME, describe_review_marks
from nigra.cli.console import format_table, print_lines
from nigra.cli.init.document import ConfigDocument
from nigra.core.files import write_atomically
from nigra.exceptions import InputError

_ACCEPTED_INPUTS = (
    "a table of visits or participants (CSV, TSV, xlsx, SPSS, Stata, SAS), a REDCap export and its "
    "dictionary, a PPMI or PDBP download, a DICOM or BIDS tree, a lipid export, or an earlier "
    "run's results/models"
)


def run_command(arguments: list[str]) -> int:
    """Write the configuration for the paths in `arguments`, and return the exit status."""
    options = _parse_options(arguments)
    config_path = options.output or options.directory / DEFAULT_CONFIG_NAME
    if config_path.exists() and not options.force:
        raise InputError(
            f"{config_path} exists. Add --force to replace it, --output FILE to write another, "
            "or --directory DIR to keep another cohort's results apart."
        )
    if options.output and config_path.suffix not in (".yaml", ".yml"):
        raise InputError(f"--output {config_path} must end in .yaml.")

    from nigra.cli.init.proposal import format_path, propose_config

    paths = [Path(os.path.abspath(path)) for path in options.paths]  # noqa: PTH100 (keeps links)
    working_directory = Path(os.path.abspath(options.directory))  # noqa: PTH100
    document, skipped = propose_config(paths, working_directory)
    print_lines(
        f"Not used: {format_path(path, Path.cwd())}. {text}" for path, text in skipped.items()
    )
    if not document.entries:
        raise InputError(
            f"No input was recognized, so nothing was written. Give {_ACCEPTED_INPUTS}."
        )
    try:
        options.directory.mkdir(parents=True, exist_ok=True)
        with write_atomically(config_path) as temporary_path:
            temporary_path.write_text(document.format_yaml(), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{config_path} cannot be written ({error.strerror}).") from None
    print_lines(_describe_config(document, config_path, options))
    return 0


def _parse_options(arguments: list[str]) -> Namespace:
    parser = ArgumentParser(
        prog="nigra init",
        description="Inspect files and directories, and write a commented configuration. "
        "Whatever is assumed about columns and codes is marked REVIEW.",
    )
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help=_ACCEPTED_INPUTS)
    parser.add_argument(
        "-d",
        "--directory",
        metavar="DIR",
        type=Path,
        default=Path(),
        help="the working directory of the run (default: the current one)",
    )
    parser.add_argument(
        "-o",
        "--output",
        "--configfile",
        metavar="FILE",
        type=Path,
        help=f"the file to write (default: DIR/{DEFAULT_CONFIG_NAME})",
    )
    parser.add_argument("-f", "--force", action="store_true", help="replace that file if it exists")
    return parser.parse_intermixed_args(arguments)


def _describe_config(document: ConfigDocument, path: Path, options: Namespace) -> Iterator[str]:
    yield f"Wrote {path}:"
    yield from format_table(
        [
            [".".join(entry.key_path), str(entry.value), entry.comment]
            for entry in document.entries
            if not entry.needs_review
        ]
    )
    yield from describe_review_marks([path])
    location = ["--directory", str(options.directory)] if options.directory != Path() else []
    location += ["--configfile", str(path)] if options.output else []
    target = ["validate"] if document.get_value("predict.models") else []
    yield f"Next: {shlex.join(['nigra', 'check', *location])}"
    yield f"Then: {shlex.join(['nigra', *target, *location])}"
