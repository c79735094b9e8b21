import numpy as np

from nigra.cli import main
from nigra.simulate.workbooks import draw_export


def test_export_has_enrolment_fields_at_baseline_only_and_a_planted_shift():
    first, second = (draw_export(200, "S", years, np.random.default_rng(0)) for years in (0, 2))
    is_baseline = first["redcap_event_name"] == "baseline_arm_1"
    assert is_baseline.sum() == first["record_id"].nunique() == 200
    assert first["sex"].notna().equals(is_baseline)
    shift = (second["mds_updrs_3"] - first["mds_updrs_3"]).groupby(first["diagnosis"]).mean()
    assert 3.5 < shift[1] < 6
    assert shift[2] == 0


def test_example_does_not_mark_a_directory_of_other_files_as_simulated(tmp_path, capsys):
    (tmp_path / "real.csv").touch()
    assert main(["example", str(tmp_path)]) == 1
    assert "not empty" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["real.csv"]
