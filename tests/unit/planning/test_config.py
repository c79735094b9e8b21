import pytest

from nigra.exceptions import InputError
from nigra.planning.config import is_demo, list_input_paths, resolve_settings
from tests.helpers.project import ROOT


def test_resolve_settings_merges_overrides_over_demo_and_defaults():
    settings = resolve_settings({"fusion": {"k": {"count": 3}, "views": None}, "data": None}, ROOT)
    assert is_demo(settings)
    assert settings["fusion"]["k"] == {"min": 5, "max": 104, "count": 3}
    assert resolve_settings({"simulation": {"people": 50}}, ROOT)["simulation"]["people"] == 50


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"fusoin": {}}, "Unknown setting fusoin. Did you mean fusion"),
        ({"fusion": {"k": {"step": 2}}}, r"fusion\.k\.step\. Valid keys: min, max, count"),
        ({"fusion": {"update": "sum"}}, r"fusion\.update: 'sum' is not one of"),
        ({"fusion": {"k": {"max": 4}}}, "min is 5 and max is 4"),
        ({"fusion": {"mri_views": ["x"]}}, "x is not in fusion.views"),
        ({"seed": 7.0}, "seed: 7.0 is not of type"),
        ({"fusion": False}, "Setting fusion"),
        ({"data": {"ppmi": "nowhere"}}, r"data\.ppmi: nowhere does not exist"),
        ({"data": {"participants": "."}}, "is a directory"),
        ({"data": {"columns": {"grop": "dx"}}}, r"data\.columns: grop .* Did you mean group"),
        ({"data": {"missing_codes": 999}}, r"data\.missing_codes: 999 is not of type"),
        ({"cohort": "denovo"}, "Give de_novo, all or"),
    ],
)
def test_resolve_settings_names_the_invalid_setting(overrides, message):
    with pytest.raises(InputError, match=message):
        resolve_settings(overrides, ROOT)


def test_resolve_settings_rejects_custom_visits_with_a_simulated_download(tmp_path):
    (tmp_path / "visits.csv").touch()
    overrides = {
        "data": {"pdbp": str(tmp_path)},
        "progression": {"visits": f"{tmp_path}/visits.csv"},
    }
    assert not is_demo(resolve_settings(overrides, ROOT))
    (tmp_path / "SIMULATED.txt").touch()
    with pytest.raises(InputError, match=r"data\.pdbp is simulated.*progression\.visits"):
        resolve_settings(overrides, ROOT)


def test_list_input_paths_names_nested_paths_and_expands_the_home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    fusion = {"views": {"gait": "~/a.csv"}, "scales": {"gait": ["~/b.csv"]}}
    settings = resolve_settings(
        {"cohort": "a.csv", "data": {"ppmi": "ppmi"}, "fusion": fusion}, ROOT
    )
    assert [(entry.name, entry.path) for entry in list_input_paths(settings)] == [
        ("data.ppmi", "ppmi"),
        ("fusion.views.gait", str(tmp_path / "a.csv")),
        ("fusion.scales.gait.0", str(tmp_path / "b.csv")),
        ("cohort", "a.csv"),
    ]
