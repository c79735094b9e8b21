"""The files in a subject's directories, through which the morphometry stages pass results."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# A scan's session, file and digest; "problem", its failure reason or ""; and its measures so far.
ScanRecord = dict[str, Any]

_RECORDS_FILE_NAME = "scans.json"


def read_scan_records(directory: Path) -> list[ScanRecord]:
    """Return the record of each scan in the subject's `directory`."""
    return json.loads((directory / _RECORDS_FILE_NAME).read_bytes())


def write_scan_records(records: Sequence[ScanRecord], directory: Path) -> None:
    """Write `records` to the subject's `directory`."""
    (directory / _RECORDS_FILE_NAME).write_text(json.dumps(records))


def get_thickness_method(record: ScanRecord) -> str:
    """Return the morphometry.thickness of `record`. One that names none was measured by DiReCT."""
    return record.get("thickness_method", "direct")


def get_registration_path(directory: Path, session: str) -> Path:
    """Return the path in the subject's `directory` of the `RegisteredScan` of `session`."""
    return directory / f"{session}.npz"


def get_map_path(directory: Path, session: str, suffix: str) -> Path:
    """Return the path of the NIfTI map `suffix` of `session`. `directory` is named sub-LABEL."""
    return directory / f"{directory.name}_ses-{session}_{suffix}.nii.gz"
