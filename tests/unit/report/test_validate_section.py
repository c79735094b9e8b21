"""The answers of external validation in the summary table."""

import numpy as np
import pytest

from nigra.core.validation.outcomes import skip_outcome, validate_values
from nigra.core.validation.results import ModelValidation
from nigra.core.validation.summary import summarize_validations
from nigra.report.loader import ReportInputs
from nigra.report.sections.validate import section
from tests.unit.report.rendering import build_estimate, render_section


def list_findings(validation):
    results = {"summary": summarize_validations({"lipids": validation.build_summary()}, {})}
    assert "The lipid model" in render_section(section, results, "body")
    return section.build_context(ReportInputs(steps={"validate": results})).findings


def get_answer(validation):
    return list_findings(validation)[0].answer


def draw_outcomes(count, baseline_noise):
    rng = np.random.default_rng(0)
    return [
        validate_values(
            "x",
            "x",
            observed,
            observed + noise,
            baseline=observed + baseline_noise * other_noise,
            baseline_name="last values",
        )
        for observed, noise, other_noise in rng.normal(size=(count, 3, 100))
    ]


def test_marginal_gain_is_not_claimed_among_many_outcomes():
    outcomes = draw_outcomes(20, baseline_noise=0.5)
    outcomes[0] |= {"gain": build_estimate(0.12, margin=0.1), "verdict": "gain"}
    assert get_answer(ModelValidation(100, outcomes[:1])) == "Yes, for 1 of 1 outcomes"
    expected = "No gain shown after correction for 20 outcomes"
    assert get_answer(ModelValidation(100, outcomes)) == expected


def test_large_gains_are_claimed():
    assert get_answer(ModelValidation(100, draw_outcomes(3, 2))) == "Yes, for 3 of 3 outcomes"


def test_examples_are_outcomes_that_the_answers_count():
    first, improved, biased = (draw_outcomes(1, noise)[0] for noise in (0.5, 2, 0.5))
    first["calibration_slope"] = improved["calibration_slope"] = build_estimate(1)
    improved["label"] = "Improved"
    biased |= {"label": "Biased", "calibration_in_the_large": build_estimate(3)}
    gain, calibration = list_findings(ModelValidation(100, [first, improved, biased]))
    assert gain.measure == "Example: Improved, RMSE"
    assert calibration.measure == "Example: Biased, observed minus predicted"


@pytest.mark.parametrize(
    ("validation", "expected"),
    [
        (ModelValidation(skip_reason="No patient has a baseline."), "No patient has a baseline."),
        (
            ModelValidation(9, [skip_outcome("x", "x", text) for text in ("A.", "B.", "B.")]),
            "Not validated. B.",
        ),
        (ModelValidation(skip_reason="p001 has 999", is_input_error=True), "units, features"),
    ],
)
def test_answer_says_why_model_was_not_validated(validation, expected):
    answer = get_answer(validation)
    assert answer.startswith("Not validated. ")
    assert expected in answer
    assert "p001" not in answer
