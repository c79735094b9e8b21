"""Merge the steps' run records, without the paths and names that a shared page must not hold."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from nigra.report.context import Row, Table
from nigra.report.loader import Summary
from nigra.runtime.digests import UNREAD_DIGEST, combine_digests

# The keys of these mappings may be image identifiers, or the text of a table's cells.
_PRIVATE_SETTINGS = ("images.override", "data.codes")


@dataclass(frozen=True)
class Provenance:
    """The settings, package versions and digests behind a page.

    `settings` maps dotted keys to unredacted values, for the methods text to select from. Only
    `versions` and `tables` may be printed in full.
    """

    settings: dict[str, Any]
    versions: dict[str, str]
    tables: dict[str, Table]


def redact_run_records(
    run_records: Mapping[str, Summary], cohort_names: Iterable[str]
) -> Provenance:
    """Merge `run_records`, the run.json of each step on the page, into shareable tables.

    File names are shown only for the downloads of `cohort_names`, where the portal chose them.
    """
    download_settings = {f"data.{name}" for name in cohort_names}
    settings: dict[str, Any] = {}
    input_digests: dict[str, dict[str, str]] = {}
    package_versions: dict[str, list[str]] = {}
    for record in run_records.values():
        settings |= _flatten_settings(record["settings"])
        input_digests |= record["inputs"]
        for package, version in record["versions"].items():
            package_versions.setdefault(package, []).append(version)
    versions = {
        package: " and ".join(dict.fromkeys(values)) for package, values in package_versions.items()
    }
    setting_rows = [
        [key, _redact_setting(key, value, is_input=key in input_digests)]
        for key, value in settings.items()
    ]
    input_rows = [
        row
        for key, digests in input_digests.items()
        for row in _redact_digests(key, digests, is_download=key in download_settings)
    ]
    code_rows = [
        [step, combine_digests(record["code"].values())] for step, record in run_records.items()
    ]
    tables = {
        "settings": Table(["Setting", "Value"], setting_rows),
        "software_versions": Table(["Package", "Version"], list(versions.items())),
        "input_digests": Table(["Input", "File", "Digest"], input_rows),
        "code_digests": Table(["Step", "Code digest"], code_rows),
    }
    return Provenance(settings, versions, tables)


def _flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flattened: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping) and value and prefix + key not in _PRIVATE_SETTINGS:
            flattened |= _flatten_settings(value, f"{prefix}{key}.")
        else:
            flattened[prefix + key] = value
    return flattened


def _redact_setting(key: str, value: Any, is_input: bool) -> str:
    if value and key in _PRIVATE_SETTINGS:
        return f"{len(value)} set, not shown"
    is_path = is_input or key.startswith(("data.", "fusion.scales."))
    return (
        "set, not shown"
        if value and is_path
        else json.dumps(value, ensure_ascii=False).replace('"', "")
    )


def _redact_digests(setting: str, digests: Mapping[str, str], is_download: bool) -> Iterator[Row]:
    """Yield rows for the files of `setting` that were read. `digests` is keyed by path."""
    digests = {path: digest for path, digest in digests.items() if digest != UNREAD_DIGEST}
    if setting == "data.images":
        yield [setting, "File names, sizes and dates", *digests.values()]
    elif is_download:
        yield from ([setting, _redact_file_name(path), digest] for path, digest in digests.items())
    elif len(digests) == 1:
        yield [setting, "", *digests.values()]
    else:
        yield [setting, f"{len(digests)} files combined", combine_digests(sorted(digests.values()))]


def _redact_file_name(path: str) -> str:
    """A download's tables have the portal's file names, but the user may have named its zip."""
    return "Zip archive" if path.lower().endswith(".zip") else PurePath(path).name
