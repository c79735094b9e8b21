import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.report.loader import load_report_inputs
from nigra.tables.store import write_json


def write_inputs(directory, **contents):
    for name, content in contents.items():
        write_json(content, directory / f"{name}.json")
    return {name: str(directory / f"{name}.json") for name in contents}


def test_load_report_inputs_groups_results_by_step(tmp_path):
    paths = write_inputs(tmp_path, fusion_course_means={"a": 1}, imported={"simulated": True})
    paths["scores"] = str(tmp_path / "scores.parquet")
    pd.DataFrame({"moca": [27]}).to_parquet(paths["scores"])
    inputs = load_report_inputs(paths)
    assert inputs.steps == {"fusion": {"course_means": {"a": 1}}}
    assert inputs.get_results("lipids") == {}
    assert inputs.scores["moca"].tolist() == [27]
    assert inputs.participants is None
    assert inputs.is_simulated


def test_load_report_inputs_rejects_name_without_step(tmp_path):
    with pytest.raises(ValueError, match="'summary' must be named <step>_<result>"):
        load_report_inputs(write_inputs(tmp_path, summary={}))


@pytest.mark.parametrize("name", ["converted", "lipids_imported"])
def test_load_report_inputs_rejects_mixed_simulated_and_real_data(tmp_path, name):
    paths = write_inputs(tmp_path, imported={"simulated": False}, **{name: {"simulated": True}})
    with pytest.raises(InputError, match="is simulated"):
        load_report_inputs(paths)
