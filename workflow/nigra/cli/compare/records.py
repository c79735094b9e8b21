"""Locate a run's results, and compare the run records of two."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nigra.exceptions import InputError

type Records = dict[str, dict[str, Any]]

ABSENT = "-"


class Difference(NamedTuple):
    """The entry `name` has the value `first` in one run and `second` in the other, as text."""

    name: str
    first: str
    second: str


def find_results_directory(path: Path) -> Path:
    """Return `path`, or the results directory under it; the demo's only if there is no other."""
    if not path.is_dir():
        raise InputError(f"{path} is not a directory. Give a run's working or results directory.")
    for candidate in (path / "results", path, path / "results/demo", path / "demo"):
        if any(candidate.glob("*/run.json")):
            return candidate
    raise InputError(
        f"{path} has no finished step (results/*/run.json). Give a run's working or results "
        "directory, or finish that run."
    )


def read_result_json(path: Path) -> Any:
    """Return the content of the JSON file at `path`, or an empty dict if there is no such file."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read ({error}). Delete it, and run again.") from None


def read_records(results_directory: Path) -> Records:
    """Return the run record of each finished step in `results_directory`, by step."""
    paths = sorted(results_directory.glob("*/run.json"))
    return {path.parent.name: read_result_json(path) for path in paths}


def compare_records(first: Records, second: Records, section: str) -> list[Difference]:
    """Return the distinct differences in the record's `section`, over the steps of both runs.

    An entry that is null or empty equals one that is absent, as a newer version's setting is.
    """
    differences = set()
    for step in first.keys() & second.keys():
        contents = [run[step].get(section, {}) for run in (first, second)]
        if section == "inputs":
            contents = [_omit_single_paths(*pair) for pair in (contents, contents[::-1])]
        values = [dict(_flatten_values(content)) for content in contents]
        for name in values[0].keys() | values[1].keys():
            if values[0].get(name) != values[1].get(name):
                differences.add(Difference(name, *(_format_value(v.get(name)) for v in values)))
    return sorted(differences)


def list_changed_code(first: Records, second: Records) -> list[str]:
    """Return the steps in which a script that both runs used has different code."""
    return [
        step
        for step in sorted(first.keys() & second.keys())
        if any(
            digest != second[step].get("code", {}).get(script, digest)
            for script, digest in first[step].get("code", {}).items()
        )
    ]


def _omit_single_paths(inputs: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    """Return `inputs`, with only the digest for a setting that has one file, in `other` too.

    The content is then compared wherever the file is. The settings show a change of its path.
    """
    result = dict(inputs)
    for setting, files in inputs.items():
        if all(isinstance(f, Mapping) and len(f) == 1 for f in (files, other.get(setting))):
            (result[setting],) = files.values()
    return result


def _flatten_values(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        if isinstance(value, Mapping):
            yield from _flatten_values(value, f"{prefix}{key}.")
        elif value != []:
            yield f"{prefix}{key}", value


def _format_value(value: Any) -> str:
    if value is None:
        return ABSENT
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
