"""Degenerate cohorts give finite predictions, a loadable model and a report section."""

import numpy as np
import pytest

from nigra.datasets import load_visits
from nigra.prognosis.fitting import fit_prognosis
from nigra.prognosis.inference import predict_participants
from nigra.prognosis.inputs.preparation import prepare_cohort
from nigra.prognosis.model import SavedPrognosis
from nigra.report.loader import ReportInputs
from nigra.report.sections.prognosis import accuracy_tables, section
from nigra.report.sections.prognosis.tripod import build_tripod_table
from nigra.tables.frames import read_frame
from nigra.tables.store import read_json, write_json
from tests.unit.prognosis.cohorts import SETTINGS, draw_tables
from tests.unit.report.rendering import ESCAPED_MARKUP, MARKUP, render_section

pytestmark = pytest.mark.slow

CHANGES = {
    "no predictor": lambda visits, events: (visits[["participant", "month"]].assign(x=1), events),
    "no covariate": lambda visits, events: (visits[["participant", "month", "motor"]], events),
    "no event": lambda visits, events: (visits, events.assign(status=0)),
    "no censoring": lambda visits, events: (visits, events.assign(status=1, month=6)),
    "perfect predictor": lambda visits, events: (
        visits.assign(
            motor=visits["participant"].map(events.set_index("participant")["month"])
            + visits["month"]
        ),
        events,
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_degenerate_cohort_gives_finite_results(change, tmp_path):
    visits, events = CHANGES[change](*draw_tables(36))
    features, events_table = load_visits(visits).tables, read_frame(events, "events")
    preparation = prepare_cohort(features, events_table, SETTINGS | {"groups": ["pd"]})
    result = fit_prognosis(preparation.cohort, preparation.summary, 3, False)
    assert len(result.risks) + len(result.forecasts) > 0
    assert result.risks["risk"].between(0, 1).all()
    assert np.isfinite(result.forecasts[["value", "low", "high"]]).all(axis=None)

    result.model.save(tmp_path)
    prediction = predict_participants(SavedPrognosis.load(tmp_path), features, events_table, False)
    assert prediction.scored_count + len(prediction.exclusions) == 36
    write_json(result.summary, tmp_path / "summary.json")
    summary = read_json(tmp_path / "summary.json")
    tables = accuracy_tables.build_tables(summary)
    assert len(tables["forecast_accuracy"].rows) == len(summary["forecasts"])
    assert "All 36 eligible" in str(build_tripod_table(preparation.summary, summary, "Clinic").rows)


def test_skipped_section_gives_escaped_reason():
    results = {"preparation": {"obstacle": MARKUP}}
    assert not section.build_context(ReportInputs(steps={"prognosis": results})).has_results
    assert f"skipped.</strong> {ESCAPED_MARKUP}" in render_section(section, results, "verdict")
