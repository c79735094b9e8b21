import pytest

from nigra.cli.configuration import diagnose_settings, load_overrides
from nigra.exceptions import InputError


def test_diagnose_settings_lists_every_error_but_no_consequence(tmp_path):
    (tmp_path / "present.csv").touch()
    overrides = {
        "sed": 1,
        "data": {"scores": "present.csv"},
        "fusion": {"k": {"min": "a"}, "views": {"x.1": "a.csv", "y": "b.csv"}, "mri_views": ["y"]},
        "lipids": {"table": "c.csv", "samples": "present.csv", "splits": 1},
    }
    settings, errors = diagnose_settings(overrides, tmp_path)
    expected = ["sed", "fusion.k.min", "views.x.1", "views.y", "lipids.table", "lipids.splits"]
    assert len(errors) == len(expected)
    assert all(any(name in error for error in errors) for name in expected)
    assert settings["data"]["scores"] == "present.csv"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"data:\n\tscores: a.csv\n", "line 2, column 1"),
        (b'data: {scores: "C:\\users\\a.csv"}', "single quotes"),
        (b"participant,age\n1,60\n", "nigra init"),
        ("seed: 1".encode("utf-16"), "not UTF-8"),
        (None, "cannot be read"),
    ],
)
def test_load_overrides_explains_unreadable_files(tmp_path, content, message):
    path = tmp_path / "my.yaml"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_overrides([path], {})


def test_load_overrides_merges_files_appended_sections_and_options(tmp_path):
    paths = [tmp_path / "a.yaml", tmp_path / "b.yaml"]
    paths[0].write_text("\ufeffseed: 1\ndata: {scores: a.csv}\ndata: {missing_codes: [9]}\n")
    paths[1].write_text("seed: 2\ncohort: all\n")
    expected = {"seed": 3, "cohort": "all", "data": {"scores": "a.csv", "missing_codes": [9]}}
    assert load_overrides(paths, {"seed": 3}) == expected


def test_load_overrides_merges_any_repeated_section(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("fusion: {views: {a: a.csv}, clusters: [2]}\nfusion: {clusters: [3]}\n")
    assert load_overrides([path], {}) == {"fusion": {"views": {"a": "a.csv"}, "clusters": [3]}}
