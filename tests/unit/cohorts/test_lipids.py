"""The import of lipid tables, in every layout and naming convention."""

import numpy as np
import pandas as pd
import pytest

from nigra.cohorts.lipids.loader import LipidImportSettings, import_lipids
from nigra.cohorts.lipids.ppmi_outcomes import PpmiTables
from nigra.exceptions import InputError
from nigra.lipids.inputs.clinical import ClinicalTable
from nigra.lipids.inputs.dataset import build_dataset, select_unused_columns
from nigra.simulate.lipids import draw_lipids
from nigra.tables.parsing.lipid_names import parse_lipid_class
from nigra.tables.settings import DEFAULT_SETTINGS
from tests.unit.tables.suggestions import get_suggested_settings, parse_settings

CLASSES = {
    "PC（36:4）": "PC",
    "dhSM(20:0)": "dhSM", "PEp (42:7)": "PEp", "GM3(16:0)": "GM3", "Hex2Cer d18:1/22:0": "Hex2Cer",
    "Cer.d18.1.16.0": "Cer", "TG.54.5.18.1": "TG", "dhGB3.16.0.": "dhGB3", "PE.P.38.4": "PEp",
    "PE P-18:0/20:4": "PEp", "PE O-16:0/16:0": "PEe", "PC(O-34:1)": "PCe", "PE 38:4": "PE",
    "TAG52:2-FA16:0": "TAG", "HCER(24:1)": "HCER", "Cer 32:0;O2": "Cer", "AcCa(16:0)+H": "AcCa",
    "BisMePA(10:0e_10:4)+NH4": "BisMePAe", "Cer[NS] d36:2": "Cer[NS]", "PI(18:0_20:4)": "PI",
    "S1P d18:1": "S1P", "Co Q10": None, "MZ100.08_RT586.24_pos": None, "UPDRS.3.1": None,
    "C34:1 PC-B": "PC", "16:0 LPC": "LPC", "C16:0 Ceramide (d18:1)": "Ceramide", "pe p-38:4": "pep",
    "1-deoxyCer 18:1": "1-deoxyCer",
}  # fmt: skip
WIDE_TABLE = "Sample ID,PC(34:1),PC(36:4),FC\n007,1.5,<LOD,3\n7,2,4,0\n"
CLINICAL = "sample,Score,Sex\n7,20,M\n007,10,F\n"


@pytest.fixture
def load(tmp_path):
    def import_tables(
        table,
        samples=None,
        ppmi=None,
        classes=None,
        participants_path=None,
        table_settings=DEFAULT_SETTINGS,
        **settings,
    ):
        for name, content in {"table": table, "samples": samples, "classes": classes}.items():
            if isinstance(content, str):
                (tmp_path / f"{name}.csv").write_text(content)
                content = tmp_path / f"{name}.csv"
            settings[name] = content
        return import_lipids(
            LipidImportSettings(**settings), ppmi, participants_path, table_settings
        )

    return import_tables


def pivot_lipids(actual):
    return actual.lipids.pivot(index="sample", columns="species", values="value")


def assert_reference_tables(actual):
    np.testing.assert_equal(pivot_lipids(actual).to_numpy(), [[3, 1.5, np.nan], [np.nan, 2, 4]])
    assert pivot_lipids(actual).index.tolist() == ["007", "7"]
    assert actual.samples.query("name == 'Score'").set_index("sample")["value"].to_dict() == {
        "007": 10,
        "7": 20,
    }


@pytest.mark.parametrize(("name", "expected"), CLASSES.items())
def test_parse_lipid_class_handles_naming_conventions(name, expected):
    assert parse_lipid_class(name) == expected


def test_parse_lipid_class_splits_dihydro_species():
    names = ["SM d18:0/16:0", "SM d18:1/16:0", "dhSM(d18:0/16:0)"]
    assert [parse_lipid_class(name, True) for name in names] == ["dhSM", "SM", "dhSM"]


@pytest.mark.parametrize(
    ("table", "samples"),
    [
        (WIDE_TABLE, CLINICAL),
        (WIDE_TABLE + "QC,1,1,1\nQC,2,2,2\n", CLINICAL),
        (",QC,007,7,QC\nPC(34:1),1,1.5,2,1\nPC(36:4),1,N/F,4,1\nFC,1,3,NQ,1\n", CLINICAL),
        ("feature,m/z,007,7\nScore,,10,20\nPC(34:1),760,1.5,2\nPC(36:4),782,,4\nFC,3,3,\n", None),
        (",007,7\nPC(34:1),1.5,2\nPC(36:4),ND,4\nFC,3,.\n", CLINICAL),
        (
            "Plasma\n\nwhat;007;7\nPC(34:1);1,5;2,0\nPC(36:4);<0,01;4,0\nFC;3,0;\n",
            CLINICAL.replace("sample", "code"),
        ),
        ("id,Score,PC(34:1),PC(36:4),FC\n007,10,1.5,NA,3\n7,20,2,4,0\n", None),
        ("feature,007,7\nScore,10,20\nPC(34:1),1.5,2\nPC(36:4),,4\nFC,3,BLQ\n", None),
        (
            ",,Class,a,b\nID,Rt,Metabolite name,007,7\n"
            "1,0.4,PC(34:1),1.5,2\n2,0.5,PC(36:4),0,4\n3,0.6,FC,3,0\n",
            CLINICAL,
        ),
    ],
)
def test_import_lipids_gives_equal_tables_for_every_layout(load, table, samples):
    assert_reference_tables(load(table, samples))


def test_import_lipids_selects_worksheets_by_name(load, tmp_path):
    rows = pd.DataFrame([row.split(",") for row in WIDE_TABLE.split("\n")[:-1]])
    worksheets = {
        "Contents": pd.DataFrame([["About this report"]]),
        "Lipid Species Composition": rows.replace("1.5", "99"),
        "Lipid Species Concentrations": rows,
        "Clinical": pd.DataFrame([row.split(",") for row in CLINICAL.split()]),
    }
    with pd.ExcelWriter(path := tmp_path / "export.xlsx") as workbook:
        for name, table in worksheets.items():
            table.to_excel(workbook, sheet_name=name, header=False, index=False)
    assert_reference_tables(load(path, path))


def test_import_lipids_logs_excluded_species_and_samples(load):
    table = (
        "sample,PC(34:1)+H,PC(34:1)+Na,PC,Total TG,PC(33:1)(d7),Co Q10,Mystery,Batch,Sex\n"
        + "".join(f"{name},5,1,6,9,1,2,3,1,1\n" for name in ["7", "QC 1", "unmatched"])
    )
    actual = load(table, CLINICAL, classes="species,class\nmystery,PC\n")
    assert actual.lipids[["species", "lipid_class"]].values.tolist() == [
        ["Co Q10", "Co Q10"], ["Mystery", "PC"], ["PC(34:1)+H", "PC"]
    ]  # fmt: skip
    assert actual.summary["species_left_out"] == {
        "a class total": ["PC", "Total TG"],
        "a weaker adduct of another species": ["PC(34:1)+Na"],
        "an internal standard": ["PC(33:1)(d7)"],
    }
    assert actual.import_log["samples"].dropna(subset="reason")["sample"].tolist() == [
        "QC 1",
        "unmatched",
        "007",
    ]
    assert actual.samples.query("name == 'Sex'")["text"].tolist() == ["M"]


@pytest.mark.parametrize(
    ("table", "samples", "settings"),
    [
        (
            "sample,PC 34:1\na,1\nb,2\n",
            "sample,donor\na,P1\nb,p1\n",
            {"participant_column": "donor"},
        ),
        ("sample,PC 34:1\na,1\nb,2\n", "sample,Patient ID\na,P1\nb,P1\n", {}),
        (
            "participant,visit,PC 34:1\nP1,1,1\nP1,2,2\n",
            "participant,visit,y\nP1,2,0\nP1,1,0\n",
            {},
        ),
        ("sample,PC 34:1\na,1\nb,2\nQC,3\n", "sample,Patient No\na,P1\nb,P1\nQC,\n", {}),
        ("participant,y,PC 34:1\nP1,1,1\nP1,2,2\n", None, {}),
    ],
)
def test_import_lipids_assigns_repeated_visits_to_one_participant(load, table, samples, settings):
    lipids = load(table, samples, **settings).lipids
    assert (lipids["sample"].nunique(), set(lipids["participant"])) == (2, {"P1"})


def test_import_lipids_never_reads_score_as_lipid(load):
    table = "sample,PC 34:1,PC(15:0/18:1-d7),PC 33:1 d7+H,UPDRS III,H&Y\n7,1,1,1,20,2\n"
    actual = load(table, "sample,updrs3\n7,20\n")
    assert actual.lipids["species"].tolist() == ["PC 34:1"]
    assert actual.summary["unknown"] == ["UPDRS III", "H&Y"]


def test_import_lipids_rejects_undeclared_repeating_identifier(load):
    table = "sample,Study ID,PC 34:1\n" + "".join(f"s{n},{n % 20}.0,1\n" for n in range(40))
    with pytest.raises(InputError, match="column Study ID: some samples share a value"):
        load(table)
    for column, participant_count in {"Study ID": 20, "sample": 40}.items():
        assert load(table, participant_column=column).summary["people"] == participant_count


def test_import_lipids_takes_outcomes_of_long_table_from_ppmi(load):
    rows = ["BL,PC(36:4),2", "V04,PC(36:4),3", "BL,MZ100.08_RT586.24_pos,9", "BL,Caffeine,9"]
    table = "PATNO,CLINICAL_EVENT,TESTNAME,TESTVALUE,UNITS\n3001,BL,PC(36:4),900,area\n"
    table += "".join(f"3001,{row},adjusted_area_ratio\n" for row in rows)
    scores = pd.DataFrame(
        {"visit": ["SC", "BL", "V04"], "moca": [28, None, 25], "age": [60, 60, 61.0]}
    )
    participant = {
        "group": ["pd"],
        "sex": "male",
        "onset_age": 57,
        "diagnosis_age": 58,
        "education": 12,
    }
    ppmi = {
        "scores": scores.assign(cohort="", date=0, month=0, height=170.0),
        "participants": pd.DataFrame(participant),
    }
    tables = {name: frame.assign(participant="3001") for name, frame in ppmi.items()}
    actual = load(table, ppmi=PpmiTables(**tables, is_simulated=False))
    assert pivot_lipids(actual).to_dict() == {"PC(36:4)": {"3001 BL": 2, "3001 V04": 3}}
    values = actual.samples.groupby("name")["value"].agg(list)
    assert (values["moca"], values["duration"]) == ([28, 25], [2, 3])


@pytest.mark.parametrize(
    ("table", "samples", "message"),
    [
        (
            WIDE_TABLE.replace("1.5", "1.5x"),
            CLINICAL,
            r"column PC\(34:1\), row 2: '1.5x' is neither",
        ),
        ("feature,007,7\nPC 34:1,1,oops\nPC 34:2,1,1\n", CLINICAL, "column 7, row 2: 'oops'"),
        (WIDE_TABLE, "sample,y\nS7,1\n", r"None of the 2 samples .*\['007', '7'\].*\['S7'\]"),
        ("feature,7\nPC 34:1,1\nPC 34:1,2\n", CLINICAL, "repeats the names of 1 rows: PC 34:1"),
        (WIDE_TABLE + "7,1,1,1\n", CLINICAL, "several rows for 1 samples: 7"),
        (WIDE_TABLE, CLINICAL + "7,1,F\n", "several rows for 7"),
        (WIDE_TABLE.replace("1.5", "-1.5"), CLINICAL, "negative values"),
        (WIDE_TABLE, "sample,patient\n7,P1\n007,\n", "column patient, row 3: '' is empty"),
        (CLINICAL, CLINICAL, "has no lipid names"),
    ],
)
def test_import_lipids_rejects_invalid_tables(load, table, samples, message):
    with pytest.raises(InputError, match=message):
        load(table, samples)


@pytest.mark.parametrize(
    ("samples", "controls"),
    [
        ("sample,participant\n007,p-1\n7,p-2\n", [False, True]),
        ("sample,participant,diagnosis\n007,p-3,HC\n7,p-1,PD\n", [True, False]),
        ("sample,score\n007,1\n7,2\n", [False, False]),
    ],
)
def test_import_lipids_takes_groups_by_participant_field(load, tmp_path, samples, controls):
    (tmp_path / "participants.csv").write_text("participant,group\nP1,PD\nP2,HC\n7,HC\n")
    actual = load(WIDE_TABLE, samples, participants_path=tmp_path / "participants.csv")
    groups = ClinicalTable(actual.samples, pd.Index(["007", "7"])).get_groups()
    assert (groups == "control").tolist() == controls


def test_import_lipids_takes_groups_by_sample_name_and_rejects_conflict(load, tmp_path):
    (tmp_path / "participants.csv").write_text("participant,group\n007,PD\n7,HC\n")
    imported = load(
        WIDE_TABLE, "sample,score\n007,1\n7,2\n", participants_path=tmp_path / "participants.csv"
    )
    groups = ClinicalTable(imported.samples, pd.Index(["007", "7"])).get_groups()
    assert groups.tolist() == ["pd", "control"]
    with pytest.raises(InputError, match=r"row 3: .*differs from data\.participants"):
        load(
            WIDE_TABLE,
            "sample,group\n007,patient\n7,patient\n",
            participants_path=tmp_path / "participants.csv",
        )


def test_import_lipids_prefers_clinical_table_in_any_spelling(load):
    imported = load("sample,updrs3,PC 34:1\na,1,1\n", "sample,UPDRS III\na,2\n")
    assert ClinicalTable(imported.samples, pd.Index(["a"])).get_numeric_column(
        "updrs3"
    ).tolist() == [2]


def get_groups(imported):
    samples = pd.Index(imported.lipids["sample"].unique())
    return ClinicalTable(imported.samples, samples).get_groups().fillna("?").tolist()


@pytest.mark.parametrize(
    ("table", "samples"),
    [
        ("sample,PC 34:1\na,1\nb,1\nc,1\nQC,1\n", "sample,dx\na,{}\nb,{}\nc,\nQC,mix\n"),
        ("sample,dx,PC 34:1\na,{},1\nb,{},1\nc,,1\n", None),
        ("species,a,b,c\ndx,{},{},\nPC 34:1,1,1,1\nPC 34:2,1,1,1\n", None),
        ("PATNO,COHORT,TESTNAME,TESTVALUE\n1,{},FC,1\n2,{},FC,1\n3,,FC,1\n", "PATNO\n1\n2\n3\n"),
    ],
)
def test_import_lipids_reads_groups_in_every_layout(load, table, samples):
    def load_labels(*labels, **settings):
        return load(table.format(*labels), samples and samples.format(*labels), **settings)

    assert get_groups(load_labels("PD", "CTL")) == ["pd", "control", "?"]
    coded, ignored = get_suggested_settings(lambda: load_labels(1, 0), r"row 2.*'1' is not a known")
    assert get_groups(load_labels(1, 0, table_settings=coded)) == ["pd", "control", "?"]
    assert get_groups(load_labels(1, 0, table_settings=ignored)) == ["pd", "pd", "pd"]


def test_import_lipids_passes_groups_and_unused_columns_to_analysis(load):
    species, clinical = draw_lipids(0, patient_count=40, control_count=0)
    clinical = clinical[["Age", "BMI"]].assign(
        motor=[999, *range(39)], Group=["PD"] * 34 + ["NC"] * 3 + ["MSA"] * 2 + [""], note="x"
    )
    settings = parse_settings(
        "data: {columns: {updrs3: motor}, missing_codes: {updrs3: [999]}, ignored_columns: [note]}"
    )
    imported = load(species.iloc[:, :4].to_csv(), clinical.to_csv(), table_settings=settings)
    requested = {"outcomes": ["updrs3"], "covariates": ["age"]}
    _, summary, left_out = build_dataset(imported.lipids, imported.samples, requested, settings)
    assert left_out["reason"].value_counts().to_dict() == {
        "Control": 3, "Neither patient nor control": 2,
        "Diagnostic group unknown": 1, "Outcome missing": 1,
    }  # fmt: skip
    unused = select_unused_columns(imported.summary, summary["used_columns"], settings)
    assert [row["column"] for row in unused] == ["note", "BMI"]


@pytest.mark.parametrize(
    "table",
    [
        "Name,PATHWAY,COMP_ID,a,b\nPC 34:1,Lipid,701,1,2\nSM 34:1,Lipid,702,3,4\n",
        "Name,kind,a,b\nPC 34:1,Polar,1,2\nSM 34:1,Lipid,3,4\n",
        "Name,Kind,PC 34:1,SM 34:1\na,Sample,1,3\nb,Sample,2,4\n",
    ],
)
def test_import_lipids_ignores_data_cell_named_like_key(load, table):
    assert pivot_lipids(load(table)).to_dict("index") == {
        "a": {"PC 34:1": 1, "SM 34:1": 3},
        "b": {"PC 34:1": 2, "SM 34:1": 4},
    }


@pytest.mark.parametrize(
    "classes",
    [
        {
            "CAR": "C2|C14|C16:1|C5-OH (C3-DC-M)|C8 (C6:1-DC)|AcCa(18:0)|stearoylcarnitine (C18)",
            "FA": "linoleate (18:2n6)|margarate (17:0)|eicosapentaenoate (EPA; 20:5n3)|FA 16:0",
            "PC": "1-myristoyl-2-oleoyl-GPC (14:0/18:1)|w/o MS2:PC 38:4|PC aa C32:1",
            "PCe": "PC ae C34:2|1-palmityl-2-oleoyl-GPC (O-16:0/18:1)",
            "PEp": "1-(1-enyl-stearoyl)-2-oleoyl-GPE (P-18:0/18:1)*",
            "LPC": "lysoPC a C18:0|1-oleoyl-GPC (18:1)",
            "SM": "SM C16:0|stearoyl sphingomyelin (d18:1/18:0)",
        },
        {"FA": "C16:0|C18:1|C20:4n6", "CE": "CE 18:1", None: "C3|C4|w/o MS2:9-Octadecenamide"},
    ],
)
def test_import_lipids_merges_class_synonyms(load, classes):
    expected = {name: key for key, names in classes.items() for name in names.split("|")}
    lipids = load("species,C1,C2\n" + "".join(f"{name},1,2\n" for name in expected)).lipids
    assert lipids["sample"].unique().tolist() == ["C1", "C2"]
    actual = lipids.set_index("species")["lipid_class"].to_dict()
    assert actual == {name: key for name, key in expected.items() if key}
