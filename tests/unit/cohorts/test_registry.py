import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from nigra.cohorts.registry import COHORT_TABLES, COHORTS, list_feature_tables
from nigra.resources import ROOT
from nigra.tables.schemas import FEATURE_SCHEMAS
from nigra.tables.source import Source


@pytest.mark.parametrize("spec", COHORTS.values(), ids=COHORTS)
def test_cohort_has_config_key_and_valid_tables(spec):
    config, schema = (
        yaml.safe_load((ROOT / name).read_bytes())
        for name in ("config/config.yaml", "workflow/schemas/config.schema.yaml")
    )
    assert config["data"][spec.name] is None
    assert spec.name in schema["properties"]["data"]["properties"]
    assert {"participants"} <= set(spec.tables) <= set(COHORT_TABLES) <= set(FEATURE_SCHEMAS)
    assert spec.config_key == f"data.{spec.name}"


@pytest.mark.parametrize(
    ("cohort_names", "has_custom_scores", "expected"),
    [
        ([], False, ["participants"]),
        ([], True, ["participants", "items", "scores"]),
        (["pdbp"], False, ["participants", "items", "scores"]),
        (["pdbp", "ppmi"], True, list(COHORT_TABLES)),
    ],
)
def test_list_feature_tables_returns_union_in_order(cohort_names, has_custom_scores, expected):
    assert list_feature_tables(cohort_names, has_custom_scores) == expected


@pytest.mark.parametrize(
    ("name", "selected", "ignored"),
    [
        ("ppmi", ["Participant_Status_23Jul2025.csv"], ["DaTscan_Imaging.csv"]),
        ("pdbp", ["renamed export.csv"], ["forms.csv.gz"]),
        ("pdbp", ["amp_pd_participants.csv", "MOCA.csv"], ["wgs_samples.csv"]),
    ],
)
def test_select_files_returns_files_that_reader_may_open(name, selected, ignored):
    sources = [Source(Path(file_name)) for file_name in selected + ignored]
    assert [source.name for source in COHORTS[name].select_files(sources)] == selected


@pytest.mark.slow
def test_registry_imports_no_numerical_library():
    code = "import sys, nigra.cohorts.registry; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT / "workflow", check=True)
