"""The table settings as params of the rules."""

import subprocess

import numpy as np
import pytest

from nigra.exceptions import InputError
from nigra.tables.participants import read_participants
from nigra.tables.reader import read_table
from tests.helpers.project import Project
from tests.unit.tables.suggestions import extract_yaml_blocks


def test_suggested_yaml_resolves_error_and_is_recorded(tmp_path):
    rows = [f"{index:05},{int(index < 12)},x" for index in range(16)]
    (tmp_path / "people.csv").write_text("\n".join(["participant,dx,comment", *rows]))
    project = Project(tmp_path, data={"participants": "people.csv"})
    project.write_views({"a": np.random.default_rng(0).normal(size=(16, 3))})
    targets = ["results/fusion/flow.tsv", "results/features/run.json"]
    with pytest.raises(InputError) as raised:
        read_participants(read_table(tmp_path / "people.csv"))
    command = project.build_command(*targets, cores=1)
    with (tmp_path / "my.yaml").open("a") as config_file:
        config_file.write(extract_yaml_blocks(str(raised.value))[0])
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    assert project.read_summary("fusion/preparation")["people"] == 12
    assert "comment" in (project.results / "qc/import/unused_columns.tsv").read_text()
    codes = project.read_summary("features/run")["settings"]["data"]["codes"]
    assert codes == {"dx": {"0": "control", "1": "pd"}}
    project.settings["data"] |= {"codes": codes, "missing_codes": [999]}
    assert project.list_jobs(*targets, "-n") == {"import_cohorts", "fusion_prepare"}
