"""The resource requests of the Slurm profile. tests/slurm/demo.sh runs it on a real Slurm."""

import re

import numpy as np
import pytest
import yaml
from snakemake.profiles import ProfileConfigFileParser
from snakemake.settings.enums import PersistenceBackend

from nigra.exceptions import InputError
from nigra.runtime.incomplete_outputs import require_file_persistence
from tests.helpers.project import ROOT, Project

PROFILE = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())


def test_profile_groups_only_existing_rules_and_no_checkpoint():
    text = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    assert set(PROFILE["groups"]) <= set(re.findall(r"^rule (\w+):", text, re.M))
    assert "group-components" not in PROFILE
    assert not re.search(r"(mem_mb|runtime)=\d", text)


def test_resources_grow_with_input_size_and_attempt(tmp_path):
    def get_requested_resources(project, *options):
        output = project.run("results/fusion/prepared.parquet", "-n", *options)
        return np.array(
            [re.search(rf"{name}=(\d+)", output)[1] for name in ("mem_mb", "runtime")], int
        )

    project = Project(tmp_path, fusion={"views": {"a": "a.csv"}})
    (tmp_path / "a.csv").write_text("participant")
    small_request = get_requested_resources(project)
    assert (get_requested_resources(project, "--attempt", "3") == 3 * small_request).all()
    with (tmp_path / "a.csv").open("ab") as file:
        file.truncate(10**8)
    assert (get_requested_resources(project) > 2 * small_request).all()


@pytest.mark.parametrize(("storage", "expected"), [("slurmdbd", "sacct"), ("none", "squeue")])
def test_profile_polls_with_sacct_only_with_accounting(tmp_path, monkeypatch, storage, expected):
    mock = tmp_path / "scontrol"
    mock.write_text(f"#!/bin/sh\necho AccountingStorageType = accounting_storage/{storage}\n")
    mock.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with (ROOT / "profiles/slurm/config.yaml").open() as stream:
        assert ProfileConfigFileParser().parse(stream)["slurm-status-command"] == expected


def test_require_file_persistence_rejects_database_backend():
    require_file_persistence(PersistenceBackend.FILE)
    with pytest.raises(InputError, match="--persistence-backend db is not supported"):
        require_file_persistence(PersistenceBackend.DB)
