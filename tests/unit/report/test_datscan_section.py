import pytest

from nigra.report.sections.datscan import section
from nigra.stats.verdicts import Verdict
from tests.unit.report.rendering import ESCAPED_MARKUP, MARKUP, build_estimate, render_section


def build_result(scan_count, verdict=Verdict.NO_GAIN):
    return {
        "scans": scan_count,
        "people": scan_count,
        "intervals": {"r2": build_estimate(0.3)},
        "baseline": "pca",
        "r2_pca": 0.27,
        "baseline_gain": build_estimate(0.03),
        "detectable_gain": 0.16,
        "rmse": 8.0,
        "outcome_count": 1,
        "verdict": verdict.value,
    }


def build_results(patient_result, has_learned=True):
    record = {
        "active": 2,
        "reconstruction_error": 10.0,
        "mean_scan_error": 20.0,
        "model": "striatum",
        "device": "cpu",
        "losses": [{}],
        "beta": 1,
    }
    return {
        "summary": {MARKUP: build_result(90) | {"patients": patient_result}},
        "details": {"explained": MARKUP, "outcomes": {}},
        "training": {"3": record | {"second": record, "learned": has_learned}},
    }


@pytest.mark.parametrize(
    ("patient_result", "expected"),
    [(None, [90]), (build_result(60), [60, 90]), (build_result(90), [90])],
)
def test_build_outcome_table_adds_all_groups_only_if_they_add_scans(patient_result, expected):
    rows = section.build_outcome_table(build_results(patient_result)["summary"]).rows
    assert [row[2] for row in rows] == expected
    assert sum(bool(row[-1]) for row in rows) == bool(patient_result)


def test_build_regressor_table_matches_paper_protocol_by_configuration():
    def build_errors(has_kmeans, error):
        config = {"inputs": "latents8", "learner": "tree", "kmeans": has_kmeans}
        return config | {"mae": error, "rmse": error, "r2": 0.5}

    details = {
        "recipes": [build_errors(False, 1), build_errors(True, 2)],
        "paper_recipes": [build_errors(True, 3)],
    }
    assert section.build_regressor_table({"moca": details}).rows == [
        ["MoCA", "8", "Decision tree", "1.00", "1.00", "0.50", "", "", ""],
        ["MoCA", "8", "Decision tree with k-means", "2.00", "2.00", "0.50", "3.00", "3.00", "0.50"],
    ]


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        (Verdict.BEATS_BINDING_RATIOS, "binding ratios and the other baselines"),
        (Verdict.NO_GAIN, "no gain"),
        (Verdict.NO_SIGNAL, "no signal"),
    ],
)
def test_verdict_template_states_baseline_and_power_unless_positive(verdict, expected):
    text = render_section(section, build_results(build_result(60, verdict)), "verdict")
    assert expected in text
    assert "0.27" in text
    assert ("0.16" in text) == (verdict != Verdict.BEATS_BINDING_RATIOS)
    assert ESCAPED_MARKUP in text


@pytest.mark.parametrize("has_learned", [False, True])
def test_verdict_template_names_remedy_if_no_autoencoder_is_usable(has_learned):
    text = render_section(section, build_results(None, has_learned), "verdict")
    assert ("datscan.epochs" in text) != has_learned
