"""The public loaders, against the files that the import rules write."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nigra import datasets
from nigra.cohorts.feature_tables import import_cohorts
from nigra.datasets import load_features, load_lipids, load_pdbp, load_ppmi, simulate_cohort
from nigra.exceptions import InputError
from nigra.simulate.download import write_ppmi_download
from nigra.simulate.lipids import write_cohort_lipids
from nigra.simulate.pdbp import write_pdbp_download
from nigra.tables.store import write_features, write_json, write_tsv
from tests.helpers.project import Project

PPMI_FILES = {
    "Participant_Status": "PATNO,COHORT,ENROLL_DATE\n"
    "3001,1,02/2011\n3002,2,02/2011\n3003,1,02/2020\n",
    "Symbol_Digit_Modalities_Test": "PATNO,EVENT_ID,SDMTOTAL\n3001,BL,40\n3002,BL,400\n=007,BL,1\n",
}
PDBP_MOCA = (
    "MoCA.Required Fields.GUID,MoCA.Required Fields.VisitTypPDBP,MoCA.MoCA.MOCA_Total\n"
    "PDAA1,Baseline,25\n"
)


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """A working directory with small downloads and lipid tables."""
    files = {f"ppmi/{name}.csv": text for name, text in PPMI_FILES.items()} | {
        "pdbp/query_result_MoCA.csv": PDBP_MOCA,
        "lipids.csv": "sample,PC 34:1,SM d18:0/16:0\na,1,2\nb,3,<LOD\nQC,1,1\n",
        "samples.csv": "sample,donor,dx,motor\na,P1,1,999\nb,P2,0,20\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


def write_results(download_paths):
    """Write results/ as the rule import_cohorts does."""
    features, import_log = import_cohorts(download_paths)
    for directory in ("results/features", "results/qc/import"):
        Path(directory).mkdir(parents=True, exist_ok=True)
    for name, table in features.items():
        write_features(name, table, f"results/features/{name}.parquet")
    for name, table in import_log.build_tables().items():
        write_tsv(table, f"results/qc/import/{name}.tsv")
    write_json(import_log.build_summary(), "results/features/import.json")


def assert_tables_equal(actual, expected):
    assert actual.keys() == expected.keys()
    for name in expected:
        pd.testing.assert_frame_equal(actual[name], expected[name], check_exact=True, obj=name)


def test_all_lists_existing_names():
    assert all(hasattr(datasets, name) for name in datasets.__all__)


@pytest.mark.parametrize(("name", "load"), [("ppmi", load_ppmi), ("pdbp", load_pdbp)])
@pytest.mark.slow
def test_loader_equals_load_features(inputs, name, load):
    write_results({name: name})
    actual, expected = load(Path(name)), load_features("results")
    assert_tables_equal(actual.tables, expected.tables)
    assert_tables_equal(actual.import_log, expected.import_log)
    assert (actual.is_simulated, expected.is_simulated) == (False, False)
    assert actual.assays.empty
    assert "analyte" in actual.assays


def test_load_ppmi_logs_exclusions(inputs):
    import_log = load_ppmi("ppmi").import_log
    assert import_log["left_out"]["participant"].tolist() == ["3003"]
    assert import_log["set_aside"]["row"].tolist() == [3]
    assert import_log["unmatched"]["participant"].tolist() == ["=007"]


def test_load_ppmi_applies_table_options_to_cohort_table(inputs):
    Path("selection.csv").write_text("Kennung\n3003\n")
    actual = load_ppmi("ppmi", cohort=Path("selection.csv"), columns={"participant": "Kennung"})
    assert actual.participants["participant"].tolist() == ["3003"]


@pytest.mark.slow
def test_load_features_selects_cohort_and_ignores_stale_tables(inputs):
    write_results({"ppmi": "ppmi", "pdbp": "pdbp"})
    assert load_features("results").participants["cohort"].tolist() == ["ppmi", "ppmi", "pdbp"]
    actual = load_features("results", cohort_name="pdbp")
    assert_tables_equal(actual.tables, load_pdbp("pdbp").tables)
    with pytest.raises(InputError, match=r"cohort_name is 'own'.*\['ppmi', 'pdbp'\]"):
        load_features("results", cohort_name="own")
    write_results({"pdbp": "pdbp"})
    Path("results/features/assays.parquet").write_text("from an earlier run")
    assert load_features("results").assays.empty


def test_load_lipids_applies_settings(inputs):
    actual = load_lipids(
        "lipids.csv",
        samples=Path("samples.csv"),
        participant_column="donor",
        split_dihydro=True,
        columns={"updrs3": "motor"},
        codes={"dx": {1: "pd", 0: "control"}},
        missing_codes=(np.int64(999),),
    )
    assert actual.lipids["participant"].tolist() == ["P1", "P1", "P2", "P2"]
    assert actual.summary["classes"] == {"PC": 1, "dhSM": 1}
    assert actual.samples.query("name == 'updrs3'")["value"].tolist() == [20]
    assert actual.import_log["samples"]["reason"].notna().tolist() == [False, False, True]
    assert not actual.is_simulated


@pytest.mark.parametrize(
    ("load", "path", "arguments", "error", "message"),
    [
        (load_ppmi, "absent", {}, InputError, "data.ppmi.*absent does not exist"),
        (load_ppmi, None, {}, TypeError, "path must be a str or a Path, not NoneType"),
        (load_ppmi, "", {}, ValueError, "path must not be an empty string"),
        (load_ppmi, "pdbp", {}, InputError, "no PPMI table"),
        (load_ppmi, "ppmi", {"cohort": "denovo"}, InputError, "denovo does not exist"),
        (load_ppmi, "ppmi", {"thread_count": 0}, ValueError, "thread_count .* not 0"),
        (load_ppmi, "ppmi", {"column": {}}, TypeError, "'column'.*columns, codes"),
        (load_ppmi, "ppmi", {"columns": {"dat": "x"}}, InputError, "data.columns"),
        (load_pdbp, "absent", {}, InputError, "data.pdbp.*absent does not exist"),
        (load_lipids, pd.DataFrame(), {}, TypeError, "table must be .* not DataFrame"),
        (load_lipids, "ppmi", {}, InputError, "lipids.table"),
        (load_lipids, "lipids.csv", {"samples": "absent"}, InputError, "lipids.samples"),
        (load_lipids, "lipids.csv", {"missing_codes": 999}, InputError, "missing_codes"),
        (load_lipids, "lipids.csv", {"ppmi": "ppmi"}, TypeError, "ppmi must be the CohortData"),
        (load_lipids, "lipids.csv", {"ppmi": "", "samples": ""}, ValueError, "both set"),
        (load_features, "ppmi", {}, InputError, r"import\.json does not exist"),
    ],
)
def test_loader_rejects_invalid_argument(inputs, load, path, arguments, error, message):
    with pytest.raises(error, match=message):
        load(path, **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"participant_count": 0}, "simulation.people"), ({"seed": 1.5}, "seed")],
)
def test_simulate_cohort_rejects_invalid_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        simulate_cohort(**arguments)


@pytest.mark.slow
def test_loaders_equal_workflow(inputs, tmp_path):
    directory = tmp_path / "project"
    truth = write_ppmi_download(directory / "ppmi", 40, "current", seed=7)
    write_pdbp_download(directory / "pdbp", 20, "dmr", seed=7)
    write_cohort_lipids(directory / "lipids", 40, seed=7)
    data = {"ppmi": "ppmi", "pdbp": "pdbp"}
    Project(directory, data=data, lipids={"table": "lipids/lipids.csv"}).run("features")
    results = directory / "results"

    ppmi, actual_truth = simulate_cohort(participant_count=np.int64(40), seed=7)
    assert_tables_equal(ppmi.tables, load_features(results, cohort_name="ppmi").tables)
    assert_tables_equal(
        load_pdbp(directory / "pdbp").tables, load_features(results, cohort_name="pdbp").tables
    )
    expected_truth = truth[truth["arm"].isin(["de_novo", "control"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(actual_truth, expected_truth)
    assert not ppmi.import_log["files"]["file"].str.contains("/").any()

    lipids = load_lipids(directory / "lipids/lipids.csv", ppmi=ppmi)
    assert_tables_equal(
        {"lipids": lipids.lipids, "lipid_samples": lipids.samples},
        {
            name: pd.read_parquet(results / f"features/{name}.parquet")
            for name in ("lipids", "lipid_samples")
        },
    )
    assert lipids.summary == json.loads((results / "features/lipids.json").read_text())
    assert ppmi.is_simulated
    assert lipids.is_simulated
    with pytest.raises(InputError, match=r"data\.ppmi is simulated"):
        load_lipids("lipids.csv", ppmi=ppmi)
    with pytest.raises(ValueError, match="ppmi has no PPMI participant"):
        load_lipids("lipids.csv", ppmi=load_pdbp("pdbp"))
