"""The import of instruments' exports, against planted studies and the cells of real files."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nigra.cohorts.lipids.inspection import inspect_lipid_export
from nigra.cohorts.lipids.loader import LipidImportSettings, import_lipids
from nigra.exceptions import InputError
from nigra.lipids.inputs.clinical import ClinicalTable
from nigra.lipids.inputs.dataset import build_dataset
from nigra.tables.parsing.lipid_names import classify_species
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from tests.unit.cohorts import lipid_exports
from tests.unit.cohorts.lipid_exports import WRITERS, draw_study
from tests.unit.tables.suggestions import get_suggested_settings

MSDIAL_HEADER = "Alignment ID,Metabolite name,Adduct type"
MWTAB_BLOCK = "MS_METABOLITE_DATA_START\nSamples\ta\tb\nPC 34:1\t1\t2\nMS_METABOLITE_DATA_END\n"


@pytest.fixture
def load(tmp_path):
    def import_export(content, samples=None, table_settings=DEFAULT_SETTINGS, **options):
        """`content` is the file's text, or a writer of `draw_study(0)`."""
        path = tmp_path / "export"
        path.write_text(content) if isinstance(content, str) else content(path, draw_study(0))
        if samples:
            options["samples"] = tmp_path / "samples.csv"
            options["samples"].write_text(samples)
        return import_lipids(LipidImportSettings(path, **options), table_settings=table_settings)

    return import_export


def pivot_lipids(imported):
    return imported.lipids.pivot(index="sample", columns="species", values="value")


def get_values(imported):
    return pivot_lipids(imported).fillna(0).to_dict("list")


def assert_values_equal(imported, expected):
    pd.testing.assert_frame_equal(
        pivot_lipids(imported), expected, check_like=True, check_names=False, rtol=1e-12
    )


@pytest.mark.parametrize("write", WRITERS)
def test_import_lipids_recovers_planted_study(load, write):
    study, imported = draw_study(0), load(write)
    assert study.values.isna().any(axis=None)
    assert_values_equal(imported, study.values)
    assert (imported.summary["format"], imported.summary["people"]) == (WRITERS[write], 4)
    if write not in (lipid_exports.write_lipidsearch5, lipid_exports.write_long_table):
        assert imported.summary["samples_left_out"] == {"a QC or blank": 1}
    if WRITERS[write] != "LipidSearch":
        clinical = ClinicalTable(imported.samples, study.values.index)
        assert (
            clinical.get_numeric_column("updrs3").tolist() == study.clinical["UPDRS III"].tolist()
        )
        assert clinical.get_groups().tolist() == ["pd", "pd", "pd", "control"]
    # The summary is shown in the report, which must name no sample.
    assert "002" not in str(imported.summary)


@pytest.mark.slow
@settings(max_examples=12)
@given(st.sampled_from(list(WRITERS)), st.integers(1, 99), st.integers(3, 7), st.integers(3, 9))
def test_import_lipids_recovers_any_study(
    tmp_path_factory, write, seed, sample_count, species_count
):
    study, path = draw_study(seed, sample_count, species_count), tmp_path_factory.mktemp("x") / "x"
    write(path, study)
    actual = pivot_lipids(import_lipids(LipidImportSettings(path))).dropna(axis=1, how="all")
    expected = study.values.dropna(axis=1, how="all")
    pd.testing.assert_frame_equal(actual, expected, check_like=True, check_names=False)


def test_import_lipids_lists_every_excluded_feature(load):
    assert load(lipid_exports.write_msdial).summary["species_left_out"] == {
        "a weaker adduct of another species": ["PC 20:0 [M+Na]+"],
        "an internal standard": ["PC 33:1(d7)|PC 15:0_18:1(d7)"],
        "not a recognized lipid name": ["Caffeine"],
        "not identified": ["Unknown"],
    }
    species = load(lipid_exports.write_lipidsearch4).import_log["species"].set_index("species")
    assert species.loc["PC 20:0", "peaks"] == 2
    assert species["reason"].dropna().to_dict() == {
        "PC 20:0 (excluded peaks)": "rejected in LipidSearch"
    }


def test_import_lipids_sums_isomers_of_strongest_adduct_and_counts_duplicates_once(load):
    rows = ["[M+Na]+,5,5", "[M+H]+,3,4", "[M+H]+,3,4", "[M+H]+,4,0"]
    table = f"{MSDIAL_HEADER},a,b\n" + "".join(f"1,PC 34:1,{row}\n" for row in rows)
    assert get_values(load(table)) == {"PC 34:1": [7, 4]}


@pytest.mark.parametrize(
    ("write", "quantity", "factor"),
    [
        (lipid_exports.write_metidq, "analyte intensity", 2),
        (lipid_exports.write_metabolon_sheets, "Peak Area Data", 2),
    ],
)
def test_import_lipids_reads_requested_quantity(load, write, quantity, factor):
    assert_values_equal(load(write, quantity=quantity), draw_study(0).values * factor)
    with pytest.raises(InputError, match=f"(?i)no Volume, which lipids.quantity .*{quantity}"):
        load(write, quantity="Volume")


def test_import_lipids_averages_replicates_but_not_visits(load):
    table = "Sample Identification,Well Position,Visit,PC 34:1,PC 34:2\n"
    table += "a,1,BL,1,< LOD\na,2,BL,3,4\nb,3,BL,5,> ULOQ\nb,4,V04,7,6\n"
    imported = load(table)
    assert pivot_lipids(imported).index.tolist() == ["a BL", "b BL", "b V04"]
    assert get_values(imported) == {"PC 34:1": [2, 5, 7], "PC 34:2": [4, 6, 6]}
    assert imported.import_log["samples"][["participant", "replicates"]].values.tolist() == [
        ["a", 2], ["b", 1], ["b", 1]
    ]  # fmt: skip


def test_import_lipids_applies_detection_limit_of_each_plate(load):
    table = "Plate Bar Code,Sample Identification,Measurement Time,PC 34:1\n"
    table += (
        ",,LOD (calc.) 10/1 [uM],1\n,,LOD (calc.) 20/1 [uM],3\n10-1,a,,2\n20-1,b,,2\n20-1,c,,4\n"
    )
    assert get_values(load(table)) == {"PC 34:1": [2, 0, 4]}


@pytest.mark.parametrize(
    "content",
    [
        f',,Class,"two\nlines",x,\n{MSDIAL_HEADER},a,b,remark\n1,PC 34:1,,1,2,checked\n',
        "Molecule,Replicate,Sample Type,Peak Area\nPC\u00a034:1,a,Unknown,1\nPC 34:1,b,Unknown,2\n"
        "Glycine,a,UNKNOWN,1\n",
        "Sample Identification;Time;PC 34:1\n;Class;lipids\n;CV [%];9,5\na;;1,0\nb;;2,0\n",
        "Molecule,a Area,b Area,c Area,c Sample Type\nPC 34:1,1,2,3,Solvent\nGly,1,1,1,Solvent\n"
        "Ala,1,1,1,Solvent\nTotal,3,4,5,\n",
        "Rej,LipidMolec,Area[a],Area[b]\n0.0,PC 34:1,1,2\n1.0,PC 34:1,5,5\n",
        MWTAB_BLOCK.replace("\t", ",").replace("\n", ",,\n"),
    ],
)
def test_import_lipids_reads_edited_exports(load, content):
    assert get_values(load(content)) == {"PC 34:1": [1, 2]}


def test_import_lipids_takes_vendor_class_of_trivial_name(load):
    rows = [
        "PC 34:1,Lipid,Phosphatidylcholine (PC)", "glycocholate,Lipid,Bile Acid",
        "linoleamide (18:2n6),Lipid,Amide", "glucose,Carbohydrate,Glycolysis",
    ]  # fmt: skip
    table = "BIOCHEMICAL,SUPER PATHWAY,SUB PATHWAY,a,b\n" + "".join(f"{r},1,2\n" for r in rows)
    summary = load(table).summary
    assert summary["classes"] == {"Amide": 1, "Bile Acid": 1, "PC": 1}
    assert summary["species_left_out"] == {"not a lipid": ["glucose"]}


def test_import_lipids_matches_clinical_table_by_alias(load):
    imported = load(lipid_exports.write_lipidsearch4, "sample,moca\ns1-1,20\ns1-2,30\n")
    expected = draw_study(0).values.head(2).set_axis(["s1-1", "s1-2"])
    assert_values_equal(imported, expected)


@pytest.mark.parametrize(
    "content",
    [
        "SUBJECT_SAMPLE_FACTORS\tP1\ta\tx:1\nSUBJECT_SAMPLE_FACTORS\tP1\tb\tx:2\n"
        "SUBJECT_SAMPLE_FACTORS\t-\tc\tx:2\n"
        + MWTAB_BLOCK.replace("\tb\n", "\tb\tc\n").replace("2\n", "2\t3\n"),
        "MTD\tmzTab-version\t2.0.0-M\n"
        + "".join(f"MTD\tassay[{a}]-sample_ref\tsample[{s}]\n" for a, s in ["11", "21", "32"])
        + "SMH\tchemical_name\tabundance_assay[1]\tabundance_assay[2]\tabundance_assay[3]\n"
        "SML\tPC 34:1\t1\t2\t3\n",
        "participant,visit,analyte,value\nP1,1,PC 34:1,1\nP1,2,PC 34:1,2\nP2,1,PC 34:1,3\n",
    ],
)  # fmt: skip
def test_import_lipids_keeps_samples_of_one_participant_together(load, content):
    imported = load(content)
    assert get_values(imported) == {"PC 34:1": [1, 2, 3]}
    assert pd.factorize(imported.lipids["participant"])[0].tolist() == [0, 0, 1]


def test_build_dataset_rejects_unknown_classes_of_export(load, tmp_path):
    study = draw_study(1, sample_count=30)
    study.clinical["Diagnosis"] = ["A"] * 27 + ["B"] * 3
    requested = {"outcomes": ["updrs3"], "covariates": []}

    def prepare(table_settings=DEFAULT_SETTINGS):
        imported = load(
            lambda path, _: lipid_exports.write_msdial(path, study), None, table_settings
        )
        assert imported.summary["samples"] == 30
        return build_dataset(imported.lipids, imported.samples, requested)[1]["samples"]

    coded, ignored = get_suggested_settings(prepare, "sample 000, field Class: 'A' is not a known")
    assert (prepare(coded), prepare(ignored)) == (27, 30)


def test_import_lipids_reads_clinical_rows_and_missing_codes_of_long_table(load):
    table = "sample,analyte,value\na,PC 34:1,999\na,MoCA,25\nb,PC 34:1,2\nb,MoCA,28\n"
    imported = load(table, table_settings=TableSettings(missing_codes={"PC 34:1": [999]}))
    assert get_values(imported) == {"PC 34:1": [0, 2]}
    assert imported.samples.query("name == 'MoCA'")["value"].tolist() == [25, 28]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{MSDIAL_HEADER},a,b\n1,PC 34:1,,1,oops\n", "column b, row 2: 'oops' is neither"),
        (f"{MSDIAL_HEADER},a,b\n1,PC 34:1,,1,2\n2,PC 34:2,,1", "row 3: the header has 5 cells"),
        (f"{MSDIAL_HEADER},a,b\n1,Caffeine,,1,2\n", "read as MS-DIAL, but none of its 1 features"),
        (f"{MSDIAL_HEADER},a,b\n", "export with 2 samples and 0 features"),
        ("Sample Identification,PC 34:1\na,1\n,2\n", "row 3 belongs to a sample without a name"),
        ("LipidMolec,Grade[s1]\nPC 34:1,A\n", "no known abundances. Set lipids.quantity"),
        ("sample,lipid,value,unit\na,FC,1,uM\na,FC,2,%\n", "FC has the units %, um"),
        (
            "sample,dx,lipid,value\na,PD,FC,1\na,HC,PC 34:1,1\nb,PD,FC,1\nb,PD,PC 34:1,1\n",
            "column dx, row 3: 'HC' differs from this sample's earlier rows",
        ),
        ("LipidMolec,Class,Area[s1]\n,PC,1\n", "none of its 1 features"),
        (MWTAB_BLOCK.removesuffix("_END\n"), "row 1: MS_METABOLITE_DATA_START has no"),
        (f"MS_METABOLITE_DATA:UNITS\tlog2(area)\n{MWTAB_BLOCK}", "suggests logarithms"),
        ("#METABOLOMICS WORKBENCH\nMS:MS_RESULTS_FILE\tx.txt\n", "separate results file"),
        ('{"SUBJECT_SAMPLE_FACTORS": [\n', "line 2: invalid JSON"),
        ("MTD\tmzTab-version\t1.0.0\nPRH\taccession\n", "without small molecules"),
    ],
)
def test_import_lipids_rejects_invalid_exports(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_classify_species_recognizes_vendors_standards_and_ions():
    standards = ["15:0-18:1(d7) PE", "PC(15:0_18:1)+D7", "LPC(18:1D7)+H", "PC 25:0_ISTD"]
    weaker_ions = ["PE 34:1 NEG", "Cer(d34:1)+H-H2O"]
    used = ["PE 34:1", "Cer(d34:1)+H", "GD3 d18:1/16:0", "So1P d 18:1"]
    status = classify_species(pd.Series(range(10), [*standards, *weaker_ions, *used]), {}, False)
    assert status.index[status["reason"] == "an internal standard"].tolist() == standards
    assert status["lipid_class"][status["reason"].isna()].tolist() == ["PE", "Cer", "GD3", "So1P"]


def test_inspect_lipid_export_summarizes_only_lipid_tables(tmp_path):
    lipid_exports.write_msdial(path := tmp_path / "table.txt", draw_study(0))
    summary = inspect_lipid_export(path)
    assert (summary.format_name, summary.sample_count, summary.species_count) == ("MS-DIAL", 4, 5)
    assert (summary.excluded_sample_count, summary.excluded_species_count) == (1, 4)
    assert "UPDRS III" in summary.numeric_fields
    assert "Class" in summary.text_fields
    for content in [
        b"participant,moca,updrs3,age,cholesterol\na,20,30,60,5\n",
        b"participant,item,value\na,moca,20\na,cholesterol,5\n",
        b"id,name,height\n1,a,170\n,b,180\n",
        bytes(range(256)),
        b"PK\x03\x04",
        b"",
    ]:
        path.write_bytes(content)
        assert inspect_lipid_export(path) is None


def import_real_export(open_data, name):
    return import_lipids(LipidImportSettings(open_data / "exports" / name))


def test_import_lipids_matches_real_biocrates_cells(open_data, tmp_path):
    with (open_data / "exports/biocrates_fia.txt").open() as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:21]
    cells = pd.DataFrame(rows[1:], columns=rows[0]).set_index("Sample Identification")
    cells = cells[cells["Sample Type"].eq("Sample") & cells["Sex"].ne("Pool")]
    names = [name for name in rows[0][19::2] if name != "H1"]
    is_detected = cells[[f"{name} Status" for name in names]].to_numpy() != "< LOD"
    expected = cells[names].replace("NA", "0").astype(float).where(is_detected)
    assert expected.shape == (8, 523)
    assert_values_equal(import_real_export(open_data, "biocrates_fia.txt"), expected[expected > 0])


def test_import_lipids_matches_real_lipidsearch_cells(open_data):
    rows = pd.read_csv(open_data / "exports/lipidsearch.csv").query("Rej == 0")
    areas = (
        rows.filter(regex="^(LipidMolec|MainArea)").drop_duplicates().groupby("LipidMolec").sum()
    )
    expected = areas.rename(columns=lambda name: name[len("MainArea[") : -1]).T.replace(0, np.nan)
    assert_values_equal(import_real_export(open_data, "lipidsearch.csv"), expected)


def test_import_lipids_matches_real_skyline_cells(open_data):
    rows = pd.read_csv(open_data / "exports/skyline_long.csv")
    rows = rows[rows["Replicate"].str.startswith("S") & ~rows["Peptide"].str.contains("d7|NEG")]
    expected = rows.pivot_table("Area", "Replicate", "Peptide", "sum").replace(0, np.nan)
    assert_values_equal(import_real_export(open_data, "skyline_long.csv"), expected)


def test_import_lipids_matches_real_metabolon_and_mztab_cells(open_data):
    path = open_data / "exports/metabolon.xlsx"
    rows = pd.read_excel(path, "OrigScale", header=6, index_col=0, engine="calamine")
    expected = rows[rows["pathway"] == "lipid"].filter(like="ind").T
    assert_values_equal(import_real_export(open_data, "metabolon.xlsx"), expected)
    molecules = pivot_lipids(import_real_export(open_data, "lipidomics.mzTab"))
    assert molecules.to_dict() == {"Cer(d18:1/24:0)": {"QEx-1273-prm-sp1": 4.448784e-05}}


def test_import_lipids_uses_one_adduct_of_each_msdial_composition(load):
    imported = load(
        f"{MSDIAL_HEADER},a,b\n"
        "0,TG 52:2|TG 16:0_18:1_18:1,[M+NH4]+,30,31\n1,TG 52:2|TG 16:0_18:0_18:2,[M+NH4]+,20,21\n"
        "2,no MS2: TG 52:2,[M+Na]+,40,41\n3,low score: TG 52:3,[M+Na]+,5,6\n"
        "4,w/o MS2:Cholesterol,[M+H-H2O]+,7,8\n5,w/o MS2:RIKEN P-VS1 ID-10,[M+H]+,1,2\n"
    )
    totals = imported.lipids.groupby(["lipid_class", "sample"])["value"].sum()
    assert totals.unstack().T.to_dict("list") == {"Cholesterol": [7, 8], "TG": [55, 58]}
    assert imported.summary["species_left_out"] == {
        "a weaker adduct of another species": ["no MS2: TG 52:2 [M+Na]+"],
        "not identified": ["w/o MS2:RIKEN P-VS1 ID-10"],
    }


def test_import_lipids_removes_database_prefix_of_mztab_identifier(load):
    imported = load(
        "MTD\tmzTab-version\t2.0.0-M\nSMH\tdatabase_identifier\tchemical_name\tabundance_assay[1]\n"
        "SML\tlipidblast:TG 52:2\tnull\t1\nSML\thmdb:HMDB1\tTG 52:3\t2\n"
    )
    assert imported.summary["classes"] == {"TG": 2}


def test_import_lipids_reads_long_table_of_trivial_names(load):
    rows = [f"{sample},{name},1" for sample in "ab" for name in ["12-HETE", "PGE2", "alanine"]]
    imported = load("\n".join(["sample,compound,concentration", *rows]))
    assert imported.summary["classes"] == {"Oxylipins": 2}


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ("LPC", ["PC(16:0/0:0)", "PC(0:0/18:1)", "1-oleoylglycerophosphocholine (18:1)"]),
        ("PC", ["PC(16:0/20:0)", "PC(10:0/10:0)", "Phosphatidylcholine diacyl C34:1"]),
        ("PEp", ["PE O-38:5|PE P-18:0_20:4", "PE P- 36:4"]),
        ("DG", ["DG(16:0/18:1/0:0)", "diacylglycerol (14:0/18:1, 16:0/16:1) [1]*"]),
        ("Cer", ["N-(2-hydroxypalmitoyl)-sphingosine (d18:1/16:0(2OH))", "Cer 18:1;O2/24:0;O"]),
        ("dhCer", ["Cer 42:1;O2|Cer 18:0;O2/24:1", "Cer 18:0;2O/16:0"]),
        ("AHexCer", ["AHexCer (O-16:0)42:1;O3", "AHexCer 60:2;O4"]),
        ("FA", ["FA 16:0", "FFA 18:0", "Arachidonic acid", "docosahexaenoate"]),
        ("Oxylipins", ["15(S)-HETE", "9,10-DiHOME", "6-keto-PGF1a", "Resolvin D3"]),
        ("Bile acids", ["Glycocholic acid", "taurochenodeoxycholate", "TUDCA"]),
        ("Oxysterols", ["24S-hydroxycholesterol", "7-ketocholesterol"]),
    ],
)
def test_classify_species_merges_dialects_of_one_class(expected, names):
    status = classify_species(pd.Series(1.0, names), {}, True)
    assert status["lipid_class"].tolist() == [expected] * len(names)
    assert status["reason"].isna().all()


def test_classify_species_excludes_standards_adducts_and_ambiguous_abbreviations():
    standards = ["PC(d7-15:0_18:1)+H", "Cer(d18:1-d7/15:0)", "PC(33:1)+[2]H7+H"]
    non_lipids = ["PGI2", "PGA1", "TCA", "CA", "citric acid", "lactate"]
    names = ["TG(48:0)+NH4", "TG(48:0)+C2H8N", *standards, *non_lipids]
    status = classify_species(pd.Series(1.0, names), {}, False)
    assert status.index[status["reason"].isna()].tolist() == ["TG(48:0)+NH4"]
