"""The BIDS directory: file names for the usable series, and their incremental conversion."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from nigra.core.data_origin import SIMULATION_MARKER
from nigra.core.files import write_atomically
from nigra.core.progress import track_progress
from nigra.imaging.conversion.converter import convert_series, get_sidecar_path
from nigra.imaging.conversion.nifti_series import has_bids_name
from nigra.imaging.conversion.ranking import get_sort_key
from nigra.imaging.conversion.series import Series, SeriesStatus

_DATATYPE_AND_SUFFIX = {"t1": ("anat", "T1w"), "dat": ("spect", "spect")}
_DESCRIPTION = {"Name": "Scans converted by Nigra", "BIDSVersion": "1.9.0"}
# Starting a worker takes longer than converting this many series.
_SERIES_PER_WORKER = 20
SERIES_COLUMNS = """series participant session date visit modality description kind fate reason
analysed file files source""".split()


@dataclass(frozen=True)
class BIDSWriter:
    """Converts series into the BIDS directory `root`.

    `cache_directory` has a JSON entry for each converted series, written after its image. Its
    siblings hold the entries of other versions of the code. `assumed_axes` is as in `read_volume`.
    """

    root: Path
    cache_directory: Path
    assumed_axes: str | None

    def synchronize_series(self, series_list: list[Series], thread_count: int) -> pd.DataFrame:
        """Convert what is new in `series_list`, and delete the images of any other series.

        Uses up to `thread_count` processes. Returns one row per series, with `SERIES_COLUMNS`, the
        image's digest and the reason_code.
        """
        for directory in (self.root, self.cache_directory):
            directory.mkdir(parents=True, exist_ok=True)
        usable = list(_assign_file_names([series for series in series_list if not series.status]))
        entry_paths = [self._get_entry_path(series, file) for series, _, file in usable]
        self._remove_stale_images(set(entry_paths))
        tasks = [
            (series, file, entry_path)
            for (series, _, file), entry_path in zip(usable, entry_paths, strict=True)
            if not (entry_path.exists() and self._has_image(file))
        ]
        worker_count = min(thread_count, 1 + len(tasks) // _SERIES_PER_WORKER)
        workers = Parallel(worker_count, return_as="generator")
        results = workers(delayed(self._convert_and_cache)(*task) for task in tasks)
        results = list(track_progress(results, len(tasks), "new series"))
        outcomes = dict(zip([entry_path for *_, entry_path in tasks], results, strict=True))
        (self.root / "dataset_description.json").write_text(json.dumps(_DESCRIPTION) + "\n")
        (self.root / ".bidsignore").write_text(f"series.tsv\n{SIMULATION_MARKER}\n**/spect\n")
        rows = [_build_row(series) for series in series_list if series.status]
        for (series, session, _), entry_path in zip(usable, entry_paths, strict=True):
            outcome = outcomes.get(entry_path) or json.loads(entry_path.read_bytes())
            rows.append(_build_row(series) | {"session": session} | outcome)
        return _build_table(rows)

    def _get_entry_path(self, series: Series, file: str) -> Path:
        key = json.dumps([series.digest, series.sidecar, file, self.assumed_axes])
        return self.cache_directory / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def _has_image(self, file: str) -> bool:
        return (self.root / file).exists() and get_sidecar_path(self.root / file).exists()

    def _convert_and_cache(self, series: Series, file: str, entry_path: Path) -> dict[str, str]:
        outcome = convert_series(series, self.root / file, self.assumed_axes)
        # A failure is not cached, since its cause may be temporary, such as a full disk.
        if outcome["fate"] == SeriesStatus.CONVERTED:
            outcome["file"] = file
            with write_atomically(entry_path) as temporary_path:
                temporary_path.write_text(json.dumps(outcome))
        return outcome

    def _remove_stale_images(self, current_entry_paths: set[Path]) -> None:
        """Delete the other cache entries and their images, but no file that lacks an entry."""
        # A hidden file is a write that was killed, and may be incomplete.
        entry_paths = set(self.cache_directory.parent.glob("*/[!.]*.json"))
        for entry_path in entry_paths - current_entry_paths:
            image_path = self.root / json.loads(entry_path.read_bytes())["file"]
            for path in (image_path, get_sidecar_path(image_path), entry_path):
                path.unlink(missing_ok=True)
            with suppress(OSError):
                for directory in image_path.parents[:3]:
                    directory.rmdir()


def _assign_file_names(series_list: list[Series]) -> Iterator[tuple[Series, str, str]]:
    """Yield each series with its session and relative path. The last run is the preferred one."""
    labels = _assign_subject_labels({series.participant for series in series_list})
    sessions: dict[tuple[str, str, str], list[Series]] = defaultdict(list)
    for series in series_list:
        sessions[series.participant, _get_session_label(series), series.kind].append(series)
    for (participant, session, kind), runs in sorted(sessions.items()):
        subject, (datatype, suffix) = f"sub-{labels[participant]}", _DATATYPE_AND_SUFFIX[kind]
        for run, series in enumerate(sorted(runs, key=get_sort_key), 1):
            run_entity = f"_run-{run}" if len(runs) > 1 else ""
            name = f"{subject}_ses-{session}{run_entity}_{suffix}.nii.gz"
            yield series, session, f"{subject}/ses-{session}/{datatype}/{name}"


def _get_session_label(series: Series) -> str:
    """Return the BIDS session, else the date, else the visit label, else a hash of the study."""
    if has_bids_name(series):
        return _sanitize_label(series.visit or series.date) or "1"
    # The IDA's NIfTI files have no study UID, so each is a session by itself.
    study = series.header["StudyInstanceUID"] or series.identifier
    study_label = f"x{hashlib.sha256(study.encode()).hexdigest()[:6]}"
    return _sanitize_label(series.date or series.visit) or study_label


def _sanitize_label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text)[:60]


def _assign_subject_labels(participants: set[str]) -> dict[str, str]:
    """BIDS allows only letters and digits, so labels that would collide get a hash suffix."""
    labels = {name: _sanitize_label(name.removeprefix("sub-")) for name in participants}
    label_counts = Counter(label.lower() for label in labels.values())
    return {
        participant: label
        if label and label_counts[label.lower()] == 1
        else f"{label}x{hashlib.sha256(ascii(participant).encode()).hexdigest()[:8]}"
        for participant, label in labels.items()
    }


def _build_row(series: Series) -> dict[str, Any]:
    return {
        "series": series.identifier,
        "participant": series.participant,
        "date": series.date,
        "visit": series.visit,
        "description": series.description,
        "kind": series.kind,
        "fate": series.status or "",
        "reason": series.reason,
        "reason_code": series.reason_code or "",
        "modality": series.header.get("Modality", ""),
        "files": len(series.files),
        "source": str(series.files[0]).encode(errors="replace").decode(),
    }


def _build_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    columns = [*SERIES_COLUMNS, "digest", "reason_code"]
    table = pd.DataFrame(rows, columns=columns, dtype="str").fillna("")
    converted = table[table["fate"] == SeriesStatus.CONVERTED]
    is_superseded = converted.duplicated(["participant", "session", "kind"], keep="last")
    table["analysed"] = table.index.isin(converted.index[~is_superseded])
    superseded_rows = converted.index[is_superseded]
    table.loc[superseded_rows, "reason"] = (
        "not analysed: another series of the session ranks higher"
    )
    return table.sort_values(["participant", "date", "session", "series", "source"], kind="stable")
