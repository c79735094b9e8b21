"""The measurements in the feature tables, as they were known at a landmark."""

from collections.abc import Mapping

import pandas as pd

from nigra.core.assay_methods import ASSAY_METHOD_COLUMNS, select_best_covered_method
from nigra.core.clinical_subtypes import assign_clinical_subtypes
from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.landmarks import get_last_values
from nigra.stats.added_value.dataset import Measurement
from nigra.tables.parsing.text import normalize_name
from nigra.tables.store import get_features_or_empty

_CATEGORY_LABELS = {"tremor_dominant": "tremor dominant", "pigd": "PIGD", "not_nsd": "not NSD"}
_NFL = "nfl"
_APOE_MARKER, _RISK_SCORE_MARKER = "apoe", "GRS"


def extract_measurements(
    cohort: PrognosisCohort, features: Mapping[str, pd.DataFrame], landmark: float
) -> tuple[list[Measurement], list[str]]:
    """Return the measurements of `cohort` at the month `landmark`, and the names of absent ones.

    `features` has its rows of scores, stages, assays, genetics, dat and freesurfer, if imported.
    """
    participant_ids = cohort.participants.index

    def select_known_rows(name: str) -> pd.DataFrame:
        rows = get_features_or_empty(name, features.get(name))
        rows = rows[rows["participant"].isin(participant_ids)]
        if "month" not in rows:
            return rows
        return rows[rows["month"] <= landmark].sort_values("month", kind="stable")

    last_values = get_last_values(cohort.visits, landmark)
    stages = select_known_rows("stages").groupby("participant").last()
    saa = stages["saa_positive_prospective"].map({True: "positive", False: "negative"})
    genotype = _extract_genotype(stages["genotype"], select_known_rows("genetics"))
    dat = _extract_dat(select_known_rows("dat"), stages)
    motor_subtypes = select_known_rows("scores").groupby("participant")["motor_subtype"].last()
    tables = {
        "TD/PIGD": motor_subtypes.replace(_CATEGORY_LABELS),
        "Fereshtehnejad subtype": assign_clinical_subtypes(
            (last_values - last_values.mean()) / last_values.std()
        ),
        "NSD-ISS stage": stages["nsd_stage_prospective"].replace(_CATEGORY_LABELS),
        "SAA": saa,
        "Genotype": genotype,
        "NfL": _extract_nfl(select_known_rows("assays"), last_values),
        "DaT binding": dat,
        "MRI (FreeSurfer)": _extract_freesurfer(select_known_rows("freesurfer")),
    }
    groups = {"Genotype": _group_genotypes(genotype), "DaT binding": dat.bfill(axis=1).iloc[:, 0]}
    measurements = [
        Measurement(name, "features", pd.DataFrame(values), groups=groups.get(name))
        for name, values in tables.items()
        if values.notna().any(axis=None)
    ]
    present_names = {measurement.name for measurement in measurements}
    return measurements, [name for name in tables if name not in present_names]


def _extract_genotype(variants: pd.Series, genetics: pd.DataFrame) -> pd.DataFrame:
    """Return the genes with a pathogenic variant, the APOE e4 count and the genetic risk score."""

    def get_marker(marker: str, column: str) -> pd.Series:
        return genetics[genetics["marker"] == marker].groupby("participant")[column].first()

    return pd.DataFrame(
        {
            "variants": variants,
            "e4_count": get_marker(_APOE_MARKER, "text").astype("str").str.count("4").astype(float),
            "risk_score": get_marker(_RISK_SCORE_MARKER, "value"),
        }
    )


def _group_genotypes(genotype: pd.DataFrame) -> pd.Series:
    """Return the gene with a variant, or else whether the participant carries APOE e4."""
    carriers = genotype["e4_count"].clip(upper=1).map({0: "No APOE e4", 1: "APOE e4"})
    variants = genotype["variants"].astype("str").replace("none", None).str.upper()
    return variants.fillna(carriers.astype("str")).fillna(genotype["variants"].astype("str"))


def _extract_nfl(assays: pd.DataFrame, last_values: pd.DataFrame) -> pd.Series:
    """Return NfL by the method that covers most participants, or else a sheet's column."""
    rows = assays[assays["analyte"] == _NFL].dropna(subset="value")
    rows = select_best_covered_method(rows, ASSAY_METHOD_COLUMNS, pd.Index(rows["participant"]))
    columns = [name for name in last_values if normalize_name(name) == _NFL]
    if rows.empty and columns:
        return last_values[columns[0]]
    return rows.sort_values(["month", "run_date"]).groupby("participant")["value"].last()


def _extract_dat(scans: pd.DataFrame, stages: pd.DataFrame) -> pd.DataFrame:
    """Return the putamen and caudate ratios of one reference region, or else what a sheet has."""
    scans = select_best_covered_method(scans, ["reference"], pd.Index(scans["participant"]))
    if scans.empty:
        name = "putamen_ratio" if stages["putamen_ratio"].notna().any() else "dat_deficit"
        return stages[[name]].astype(float)
    ratios = scans.groupby("participant").last()
    return pd.DataFrame(
        {
            region: ratios[[f"{region}_left", f"{region}_right"]].mean(axis="columns")
            for region in ("putamen", "caudate")
        }
    )


def _extract_freesurfer(rows: pd.DataFrame) -> pd.DataFrame:
    """Return regional thickness, and regional volume as a fraction of intracranial volume."""

    def pivot_regions(measure: str) -> pd.DataFrame:
        regions = rows[rows["measure"] == measure].groupby(["participant", "region"])["value"]
        return regions.last().unstack().add_prefix(f"{measure}_")

    volumes = pivot_regions("volume")
    head_sizes = pivot_regions("intracranial_volume").mean(axis="columns").reindex(volumes.index)
    if head_sizes.notna().any():
        volumes = volumes.div(head_sizes, axis="index")
    return pivot_regions("thickness").join(volumes, how="outer")
