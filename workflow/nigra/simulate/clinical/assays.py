"""Simulate PPMI's assay and genetics tables."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from nigra.simulate.cohort import SimulatedCohort, select_attended_visits


class _AssayModel(NamedTuple):
    """A log-normal assay with median `level`, censored outside `limits`.

    `axis1`, `axis2` and `per_year_at_pace` are effects on the log scale. `coverage` is the fraction
    of samples that are measured.
    """

    specimen: str
    project: int
    level: float
    axis1: float
    axis2: float
    limits: tuple[float, float] = (0, np.inf)
    coverage: float = 0.97
    per_year_at_pace: float = 0.0


_CSF = "Cerebrospinal Fluid"
_ASSAYS = {
    "ABeta 1-42": _AssayModel(_CSF, 125, 850, -0.10, -0.28, (200, 1700)),
    "tTau": _AssayModel(_CSF, 125, 160, -0.15, 0.20, (80, np.inf)),
    "pTau": _AssayModel(_CSF, 125, 14, -0.15, 0.20, (8, np.inf)),
    "CSF Alpha-synuclein": _AssayModel(_CSF, 124, 1400, -0.28, 0.05),
    "Serum IGF-1": _AssayModel("Serum", 130, 130, -0.10, -0.10),
    "MTDNA_DELETION": _AssayModel(_CSF, 131, 20, 0.15, 0.0),
    "MTDNA_ND1_CN": _AssayModel(_CSF, 131, 30, -0.15, -0.10),
    "MTDNA_ND4_CN": _AssayModel(_CSF, 131, 25, -0.15, -0.10),
    "NfL": _AssayModel("Serum", 144, 12, 0.15, 0.15, per_year_at_pace=0.08),
    "total di-22:6-BMP": _AssayModel("Urine", 145, 11, 0, 0),
    "CSF Hemoglobin": _AssayModel(_CSF, 102, 40, 0, 0, (30, 12500)),
    # Older assays of the same analytes, on another scale, for fewer participants.
    "Abeta 42": _AssayModel(_CSF, 101, 370, -0.10, -0.28, coverage=0.2),
    "Total tau": _AssayModel(_CSF, 101, 45, -0.15, 0.20, coverage=0.2),
}
_SAA_POSITIVE_FRACTIONS = {
    "de_novo": 0.93,
    "later": 0.93,
    "genetic": 0.68,
    "prodromal": 0.86,
    "swedd": 0.09,
    "control": 0.04,
}
_SPELLED_OUT_VISITS = {"BL": "Baseline Collection", "V04": "Visit 04", "V06": "Visit 06"}


def draw_laboratory_tables(
    cohort: SimulatedCohort, other_test_count: int, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Draw the assay and genetics tables of `cohort` from `rng`, by table name.

    Each sample also gets `other_test_count` irrelevant assays, as in a real table.
    """
    visits = cohort.scheduled_visits
    samples = visits[visits["visit"].isin(list(_SPELLED_OUT_VISITS))]
    samples = samples.assign(is_attended=samples.index.isin(select_attended_visits(visits).index))
    columns = "participant visit sex group axis1 axis2 pace years is_attended".split()
    samples = samples.loc[rng.random(len(samples)) > 0.03, columns]
    other_assays = {
        f"Analyte {i + 1}": _AssayModel("Plasma", 190, 50, 0, 0) for i in range(other_test_count)
    }
    results = [
        _draw_results(samples, test, assay, rng) for test, assay in (_ASSAYS | other_assays).items()
    ]
    reruns = results[0].iloc[::50].assign(RUNDATE="2016-03-01", TESTVALUE="999.9")

    participants = cohort.participants
    alleles = rng.choice(["e2", "e3", "e4"], (2, len(participants)), p=[0.08, 0.78, 0.14])
    apoe = pd.Series(alleles[0]) + "/" + alleles[1]
    risk = rng.normal(0.4 * participants["has_disease"], 1).round(4)
    dna = _build_sample_columns(participants.assign(visit="SC")).assign(
        TYPE="DNA", PROJECTID=104, RUNDATE="2014-01-15"
    )
    genotypes = [
        dna.assign(TESTNAME="ApoE Genotype", TESTVALUE=apoe, UNITS="NA"),
        dna.assign(TESTNAME="GRS", TESTVALUE=risk.astype(str), UNITS="NA"),
    ]
    baseline = participants[participants["last_month"] >= 0]
    is_saa_positive = rng.random(len(baseline)) < baseline["arm"].map(_SAA_POSITIVE_FRACTIONS)
    # One positive sample in a hundred has the pattern of multiple system atrophy.
    saa_type = np.where(is_saa_positive.cumsum() % 100 == 0, "Type2", "Type1")
    return {
        "biospecimen": pd.concat([*results, reruns, *genotypes], ignore_index=True),
        "saa": _build_sample_columns(baseline.assign(visit="BL")).assign(
            TYPE=_CSF,
            PROJECTID=237,
            SAA_Status=np.where(is_saa_positive, "Positive", "Negative"),
            SAA_Type=np.where(is_saa_positive, saa_type, ""),
        ),
        "genetic_consensus": dna.assign(
            APOE=apoe.str.upper(),
            LRRK2=np.where(participants["arm"] == "genetic", "G2019S", "0"),
            # Every fifteenth patient carries a GBA variant, which has no effect.
            GBA=np.where(
                participants["has_disease"] & (participants.index % 15 == 0), "N409S", "0"
            ),
            SNCA="0",
        ),
        # Neither ancestry nor these variants have any effect.
        "ancestry": dna[["PATNO"]].assign(
            **{f"Genetic_PRS_PC{i + 1}": rng.normal(0, 0.01, len(dna)).round(5) for i in range(10)},
            **{f"rs{i + 1}": rng.binomial(2, 0.3, len(dna)) for i in range(12)},
        ),
        "risk_scores": dna.assign(META5_PGS=risk),
    }


def _build_sample_columns(visits: pd.DataFrame) -> pd.DataFrame:
    sex, group = visits["sex"].str.title(), visits["group"].str.upper()
    return pd.DataFrame(
        {"PATNO": visits["participant"], "CLINICAL_EVENT": visits["visit"], "SEX": sex}
    ).assign(GENDER=sex, COHORT=group, DIAGNOSIS=group, update_stamp="2020-06-01 12:00:00.0")


def _draw_results(
    samples: pd.DataFrame, test: str, assay: _AssayModel, rng: np.random.Generator
) -> pd.DataFrame:
    samples = samples[rng.random(len(samples)) < assay.coverage]
    shift = assay.axis1 * samples["axis1"] + assay.axis2 * samples["axis2"]
    shift += assay.per_year_at_pace * samples["pace"] * samples["years"]
    values = pd.Series(assay.level * np.exp(rng.normal(shift, 0.22)), samples.index).round(2)
    low, high = assay.limits
    below_limit_text = "below detection limit" if test == "CSF Hemoglobin" else f"<{low}"
    rows = _build_sample_columns(samples).assign(
        TYPE=assay.specimen,
        TESTNAME=test,
        TESTVALUE=values.astype(str)
        .mask(values < low, below_limit_text)
        .mask(values > high, f">{high}"),
        UNITS="pg/ml",
        RUNDATE="2017-09-14",
        PROJECTID=assay.project,
        PI_NAME="Simulated",
        PI_INSTITUTION="Laboratoire simulé",
    )[samples["is_attended"]]
    return rows.replace({"CLINICAL_EVENT": _SPELLED_OUT_VISITS}) if assay.project < 104 else rows
