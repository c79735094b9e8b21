import numpy as np
import pandas as pd
import pytest

from nigra.progression.rates.rate_model import fit_rates
from nigra.progression.rates.treatment import (
    compute_years_on_treatment,
    fit_with_within_patient_effects,
)
from tests.unit.progression.rates.scenarios import MEAN_RATE, draw_courses


def test_compute_years_on_treatment_starts_between_visits():
    metadata = pd.DataFrame({"participant": list("aaabbcc"), "years": [0, 1, 2, 0, 1, 0, 1]})
    state = pd.Series(["untreated", "off", "on", "on", "on", "untreated", "untreated"])
    assert compute_years_on_treatment(metadata, state).tolist() == [0, 0.5, 1.5, 0, 1, 0, 0]


def test_fit_with_within_patient_effects_equals_least_squares_with_individual_trends():
    metadata, positions, _ = draw_courses("and informative dropout", 0, patient_count=60)
    trend = pd.DataFrame({"level": 1.0, "rate": metadata["years"]})
    covariates = pd.DataFrame(
        {
            "on": metadata["state"] == "on",
            "years": compute_years_on_treatment(metadata, metadata["state"]),
            "constant": metadata["participant"] % 2,
        }
    )
    fit = fit_with_within_patient_effects(
        positions["motor"], trend, covariates, metadata["participant"]
    )
    indicators = pd.get_dummies(metadata["participant"]).to_numpy(float)
    design = np.column_stack(
        [covariates[["on", "years"]], indicators, indicators * trend[["rate"]].to_numpy()]
    )
    expected = np.linalg.lstsq(design.astype(float), positions["motor"])[0][:2]
    assert fit.effects[2:].to_dict() == pytest.approx({"on": expected[0], "years": expected[1]})


@pytest.mark.slow
def test_fit_rates_recovers_decline_that_dose_escalation_masks():
    metadata, positions, _ = draw_courses("and dose escalation", 0, patient_count=800)
    (summary,) = fit_rates(metadata, positions).summary
    assert summary["rate"]["value"] == pytest.approx(MEAN_RATE, abs=0.5)
    assert summary["years_on_treatment"]["high"] < -1
    assert set(summary["sensitivity"]) == {"joint", "states_only", "untreated_only"}
    assert all(estimate["high"] < MEAN_RATE - 1 for estimate in summary["sensitivity"].values())


def test_fit_rates_omits_time_on_treatment_if_everyone_is_treated():
    metadata, positions, _ = draw_courses("random start", 0)
    (summary,) = fit_rates(metadata.assign(state="on"), positions).summary
    assert (summary["years_on_treatment"], summary["sensitivity"]) == (None, {})


def test_fit_rates_reports_correlation_of_level_and_rate():
    metadata, positions, rates = draw_courses("random start", 0)
    # The level has an SD of 6 and the rate of 2, so the correlation becomes 6 / sqrt(72).
    positions["motor"] += 3 * rates[metadata["participant"]]
    (summary,) = fit_rates(metadata, positions).summary
    assert summary["level_rate_correlation"] == pytest.approx(0.5**0.5, abs=0.08)
