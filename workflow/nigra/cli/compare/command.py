"""`nigra compare DIR1 DIR2`: read two results directories, and print their differences."""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nigra.cli.compare.headlines import read_headlines
from nigra.cli.compare.records import (
    ABSENT,
    Records,
    compare_records,
    find_results_directory,
    list_changed_code,
    read_records,
)
from nigra.cli.console import format_count, format_table, print_lines
from nigra.exceptions import InputError

if TYPE_CHECKING:
    from nigra.cli.compare.groups import GroupComparison

# By label column, the file that has it.
_GROUP_FILES = {"biotype": "fusion/biotypes.parquet", "subtype": "progression/subtypes.parquet"}
_MAX_LISTED_PARTICIPANTS = 20
_DIGEST_LENGTH = 12


def run_command(arguments: list[str]) -> int:
    """Compare the two runs that `arguments` name, and return the exit status."""
    parser = ArgumentParser(
        prog="nigra compare",
        description="Show two runs side by side: settings, inputs, versions, headline figures, "
        "and the participants who changed biotype or subtype. The output has identifiers.",
    )
    parser.add_argument("first", metavar="DIR1", type=Path, help="a working or results directory")
    parser.add_argument("second", metavar="DIR2", type=Path, help="another")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        help="write everyone's groups to a new TSV file",
    )
    options = parser.parse_args(arguments)
    directories = [find_results_directory(path) for path in (options.first, options.second)]
    if options.output and options.output.exists():
        raise InputError(f"--output {options.output} exists. Delete it, or give another name.")

    comparisons = _compare_group_files(directories)
    lines = [f"Run {number}: {path}" for number, path in enumerate(directories, 1)]
    lines += _describe_records(*map(read_records, directories))
    lines += _describe_headlines(directories)
    for column, comparison in comparisons.items():
        lines += _describe_groups(column, comparison)
    print_lines(lines)
    if options.output:
        _write_groups(comparisons, options.output)
    return 0


def _describe_records(first: Records, second: Records) -> Iterator[str]:
    for number, steps in enumerate([first.keys() - second.keys(), second.keys() - first.keys()], 1):
        if steps:
            yield f"Only in run {number}: {', '.join(sorted(steps))}"
    if not first.keys() & second.keys():
        yield "The runs have no step in common, so their settings are not compared."
        return
    titles = {"settings": "Settings", "inputs": "Inputs (content digests)", "versions": "Versions"}
    for section, title in titles.items():
        length = _DIGEST_LENGTH if section == "inputs" else None
        differences = compare_records(first, second, section)
        rows = [
            [f"  {name}", *(value[:length] for value in values)] for name, *values in differences
        ]
        yield ""
        yield from (
            format_table([[title, "Run 1", "Run 2"], *rows], 0) if rows else [f"{title}: same"]
        )
    if steps_with_new_code := list_changed_code(first, second):
        yield f"The code differs in: {', '.join(steps_with_new_code)}"


def _describe_headlines(directories: Sequence[Path]) -> Iterator[str]:
    headlines = list(map(read_headlines, directories))
    keys = list(headlines[0] | headlines[1])
    for analysis in dict.fromkeys(analysis for analysis, _ in keys):
        rows = [[analysis, "Run 1", "Run 2", ""]]
        for key in (key for key in keys if key[0] == analysis):
            question, is_detail, detail = key[1].partition("\n")
            first, second = (run.get(key, ABSENT) for run in headlines)
            label = f"    {detail}" if is_detail else f"  {question}"
            rows.append([label, first, second, "" if first == second else "*"])
        yield ""
        yield from format_table(rows, 0, max_padded_width=90)


def _compare_group_files(directories: Sequence[Path]) -> dict[str, GroupComparison]:
    import pandas as pd

    from nigra.cli.compare.groups import compare_groups

    def read_labels(path: Path, column: str) -> pd.Series:
        try:
            table = pd.read_parquet(path, columns=["participant", column])
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path} cannot be read ({error}). Delete it, and run again."
            ) from None
        return table.astype("str").set_index("participant")[column]

    return {
        column: compare_groups(*(read_labels(path / name, column) for path in directories))
        for column, name in _GROUP_FILES.items()
        if all((path / name).is_file() for path in directories)
    }


def _describe_groups(column: str, comparison: GroupComparison) -> Iterator[str]:
    participants, counts = comparison.participants, comparison.counts
    status_counts = participants["status"].value_counts()
    changed = participants[participants["status"] == "changed"]
    yield ""
    if counts.empty:
        yield f"No participant has a {column} in both runs."
        return
    shared_count = format_count(int(counts.to_numpy().sum()), "participant")
    yield (
        f"{len(changed)} of {shared_count} changed {column} "
        f"(adjusted Rand index {comparison.ari:.2f})."
    )
    for number, status in enumerate(["first_only", "second_only"], 1):
        if status in status_counts:
            yield f"  Only in run {number}: {format_count(status_counts[status], 'participant')}"
    for label in counts.columns:
        if (match := comparison.matches.get(label)) != label:
            counterpart = f"is matched to {match}" if match else "has no match"
            yield f"  Run 2's {column} {label} {counterpart} in run 1."
    if changed.empty:
        return
    rows = [[label, *map(str, row)] for label, row in counts.iterrows()]
    yield from format_table([["Run 1 \\ Run 2", *counts.columns], *rows])
    yield ""
    listed = changed[["first", "second"]].head(_MAX_LISTED_PARTICIPANTS)
    yield from format_table([("Participant", "Run 1", "Run 2"), *listed.itertuples(name=None)])
    if len(changed) > len(listed):
        yield f"  and {len(changed) - len(listed)} more; --output FILE lists everyone."


def _write_groups(comparisons: dict[str, GroupComparison], path: Path) -> None:
    import pandas as pd

    from nigra.tables.store import write_tsv

    if not comparisons:
        raise InputError(f"--output {path}: the runs share neither biotypes nor subtypes.")
    tables = {column: comparison.participants for column, comparison in comparisons.items()}
    try:
        write_tsv(pd.concat(tables, names=["grouping", "participant"]).reset_index(), path)
    except OSError as error:
        raise InputError(f"--output {path} cannot be written ({error}).") from None
