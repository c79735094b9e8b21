"""One printable page for each participant whom a prognosis model scored. They are private."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nigra.core.modeling.prediction import PredictionResult
from nigra.prognosis.inputs.cohort import SCORE_NAMES
from nigra.prognosis.inputs.plan import Target
from nigra.prognosis.labels import get_event_label, select_main_events
from nigra.prognosis.model import SavedPrognosis
from nigra.report.labels import get_label
from nigra.report.renderer import create_environment

type Record = dict[str, Any]

# Only pages with this comment, which the template writes, are ever deleted.
PAGE_MARKER = "<!-- nigra participant page -->"
_SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")
_WINDOWS_DEVICE_NAME = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_MAX_MISSING_LABELS = 15
# The plot area of a chart, in the units of its SVG view box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 38, 228, 8, 108


@dataclass(frozen=True)
class Chart:
    """The coordinates of one score's chart.

    `observed` holds (x, y) points, `forecasts` (x, y, y of low, y of high), and the ticks a
    coordinate and its value.
    """

    observed: list[tuple[float, float]]
    forecasts: list[tuple[float, float, float, float]]
    landmark_x: float
    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]


def build_file_names(participants: Sequence[str]) -> dict[str, str]:
    """Return a distinct HTML file name, valid on every platform, for each of `participants`.

    An identifier with other characters than letters, digits, - and _, or one that differs from
    another only in case, is reduced to those characters and followed by a dot and its digest.
    """
    counts = Counter(name.casefold() for name in participants)
    names = {}
    for name in participants:
        stem = name
        is_safe = _SAFE_NAME.fullmatch(name) and not _WINDOWS_DEVICE_NAME.fullmatch(name)
        if not is_safe or counts[name.casefold()] > 1:
            slug = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40]
            stem = f"id_{slug}.{hashlib.sha256(name.encode()).hexdigest()[:12]}"
        names[name] = f"{stem}.html"
    return names


def write_participant_pages(
    result: PredictionResult, model: SavedPrognosis, index_path: Path, template_directory: Path
) -> None:
    """Write the pages of `result`, which `model` gave, and at `index_path` a list of them.

    The pages go to the directory with the stem of `index_path`. Earlier pages in it are deleted.
    `template_directory` is workflow/report.
    """
    directory = index_path.with_suffix("")
    directory.mkdir(parents=True, exist_ok=True)
    for path in directory.glob("*.html"):
        if path.is_file() and PAGE_MARKER.encode() in path.read_bytes():
            path.unlink()
    environment = create_environment(template_directory, model.simulated)
    template = environment.get_template("participants/page.html.j2")
    participants = result.tables["participants"]
    file_names = build_file_names(participants["participant"].tolist())
    risks, forecasts, observed = (
        _group_records(result.tables[name]) for name in ("risks", "forecasts", "observed")
    )
    references = {
        kind: {reference.target: reference for reference in entries}
        for kind, entries in {"event": model.risks, "score": model.forecasts}.items()
    }

    def select_rows(rows: list[Record], kind: str, landmark: float) -> list[Record]:
        """Return the `rows` at `landmark`, with their `horizon`, `accuracy` and `coverage`."""
        rows = [row for row in rows if row["landmark"] == landmark]
        for row in rows:
            row["horizon"] = row.get("horizon") or round(row["month"] - landmark, 9)
            reference = references[kind].get(Target(row[kind], landmark, row["horizon"]))
            row["accuracy"] = reference.accuracy if reference else None
            row["coverage"] = reference.coverage if reference else None
        return rows

    for name, (record,) in _group_records(participants).items():
        landmark = record["landmark"]
        risk_rows = select_rows(risks.get(name, []), "event", landmark)
        forecast_rows = select_rows(forecasts.get(name, []), "score", landmark)
        # Scores and covariates come before single items.
        missing = sorted(
            record["missing"], key=lambda column: column.isupper() and column not in SCORE_NAMES
        )
        html = template.render(
            record,
            marker=PAGE_MARKER,
            horizons=sorted({row["horizon"] for row in risk_rows}),
            risks=[
                (
                    get_event_label(event),
                    {r["horizon"]: r for r in risk_rows if r["event"] == event},
                )
                for event in select_main_events(row["event"] for row in risk_rows)
            ],
            reached=list(map(get_event_label, select_main_events(record["reached"]))),
            forecasts=forecast_rows,
            charts={
                score: _build_chart(
                    [row for row in observed.get(name, []) if row["score"] == score],
                    [row for row in forecast_rows if row["score"] == score],
                )
                for score in dict.fromkeys(row["score"] for row in forecast_rows)
            },
            missing_labels=list(map(get_label, missing[:_MAX_MISSING_LABELS])),
            input_count=len(model.columns) + len(model.predictor.encoder.covariates),
            training_count=model.reference.cohort.participant_count if model.reference else None,
        )
        (directory / file_names[name]).write_text(html, encoding="utf-8")
    index = environment.get_template("participants/index.html.j2")
    index_path.write_text(
        index.render(directory=directory.name, file_names=file_names), encoding="utf-8"
    )


def _group_records(table: pd.DataFrame) -> dict[str, list[Record]]:
    """Return the rows of `table` by participant, with None for missing values."""
    groups: dict[str, list[Record]] = {}
    for record in table.astype(object).where(table.notna(), None).to_dict("records"):
        groups.setdefault(record["participant"], []).append(record)
    return groups


def _build_chart(observed: list[Record], forecasts: list[Record]) -> Chart:
    landmark = forecasts[0]["landmark"]
    months = [0, *(row["month"] for row in observed + forecasts)]
    values = [row["value"] for row in observed]
    values += [row[key] for row in forecasts for key in ("low", "high")]
    low, high = min(values), max(values)

    def scale_x(month: float) -> float:
        return round(
            _LEFT + (_RIGHT - _LEFT) * (month - min(months)) / (max(months) - min(months)), 1
        )

    def scale_y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - low) / (high - low or 1), 1)

    return Chart(
        [(scale_x(row["month"]), scale_y(row["value"])) for row in observed],
        [
            (
                scale_x(row["month"]),
                scale_y(row["value"]),
                scale_y(row["low"]),
                scale_y(row["high"]),
            )
            for row in forecasts
        ],
        scale_x(landmark),
        [
            (scale_x(month), month)
            for month in sorted({0, landmark, *(r["month"] for r in forecasts)})
        ],
        [(scale_y(value), value) for value in sorted({low, (low + high) / 2, high})],
    )
