from nigra.report.sections.progression.rate_tables import build_tables
from tests.unit.report.rendering import build_estimate


def test_build_tables_shows_only_the_models_that_were_fitted():
    axis = {
        "axis": "motor",
        "rate": build_estimate(0.2),
        "rate_sd": 0.1,
        "typical_rate_se": 0.05,
        "level_rate_correlation": None,
        "states": {},
        "years_on_treatment": None,
        "sensitivity": {"untreated_only": build_estimate(0.3)},
        "prediction": None,
    }
    tables = build_tables([axis])
    assert tables["rates"].headings == ["Axis", "Mean annual rate", "Untreated visits only"]
    assert tables["rates"].rows == [["motor", "0.200 (0.100 to 0.300)", "0.300 (0.200 to 0.400)"]]
    assert tables["rate_variation"].rows == [["motor", "0.100", "0.050", "–"]]
    assert tables["rate_prediction"].rows == tables["medication_states"].rows == []
