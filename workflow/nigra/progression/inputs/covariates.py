"""Covariates of the participants: demographics, vital signs, assays and genetics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nigra.core.assay_methods import ASSAY_METHOD_COLUMNS, select_best_covered_method
from nigra.progression.inputs.visits import merge_visits
from nigra.progression.preprocessing.dataset import LongitudinalDataset, align_to_months
from nigra.tables.schemas import FEATURE_SCHEMAS
from nigra.tables.store import read_features

_VITALS = {
    "WGTKG": "Weight, kg",
    "HTCM": "Height, cm",
    "TEMPC": "Temperature, C",
    "SYSSUP": "Systolic, lying",
    "SYSSTND": "Systolic, standing",
    "DIASUP": "Diastolic, lying",
    "DIASTND": "Diastolic, standing",
    "HRSUP": "Heart rate, lying",
    "HRSTND": "Heart rate, standing",
}
_ANALYTES = {
    "nfl": "Serum NfL",
    "abeta42": "CSF amyloid-beta 42",
    "alpha_synuclein": "CSF alpha-synuclein",
    "ptau": "CSF p-tau181",
    "ttau": "CSF total tau",
    "bmp_22_6_total": "Urine di-22:6-BMP",
}
NFL, HEIGHT, WEIGHT = _ANALYTES["nfl"], _VITALS["HTCM"], _VITALS["WGTKG"]


@dataclass(frozen=True)
class CovariateTables:
    """The covariates of a dataset's participants.

    Attributes
    ----------
    participants : demographics, indexed by participant.
    measures : vital signs and assays, with the columns participant, month (one of the dataset's),
        kind, measure and value.
    genetics : one column per marker, indexed by participant.
    """

    participants: pd.DataFrame
    measures: pd.DataFrame
    genetics: pd.DataFrame


def read_covariates(
    cohort: str,
    dataset: LongitudinalDataset,
    *,
    participants_path: str | None = None,
    items_path: str | None = None,
    assays_path: str | None = None,
    genetics_path: str | None = None,
) -> CovariateTables:
    """Read the covariates of the participants of `dataset`, who belong to `cohort`.

    `participants_path`, `items_path`, `assays_path` and `genetics_path` are the parquet files of
    those feature tables. A table whose path is None counts as empty.
    """

    def read_rows(name: str, path: str | None, **filters: list[str]) -> pd.DataFrame:
        if path is None:
            return FEATURE_SCHEMAS[name].empty_table().to_pandas()
        rows = read_features(path, cohort, **filters)
        return rows[rows["participant"].isin(dataset.participant_ids)]

    vitals = read_rows("items", items_path, item=list(_VITALS))
    assays = _select_assays(
        read_rows("assays", assays_path, analyte=list(_ANALYTES)),
        pd.Index(dataset.participant_ids[dataset.is_patient]),
    )
    measures = pd.concat(
        [
            vitals.assign(measure=vitals["item"].map(_VITALS)),
            assays.assign(measure=assays["analyte"].map(_ANALYTES)),
        ]
    )
    markers = read_rows("genetics", genetics_path).set_index("participant")
    genetics = {
        name: rows["value" if rows["value"].notna().any() else "text"]
        for name, rows in markers.groupby("marker")
    }
    return CovariateTables(
        participants=read_rows("participants", participants_path).set_index("participant"),
        measures=_align_measures(measures, dataset.months),
        genetics=pd.DataFrame(genetics),
    )


def _select_assays(assays: pd.DataFrame, patient_ids: pd.Index) -> pd.DataFrame:
    """Keep one method per analyte, with a sample's latest run first so that it takes precedence."""
    assays = assays.dropna(subset=["value", "month"])
    assays = assays.sort_values(["run_date", "value"], ascending=False)
    by_analyte = [
        select_best_covered_method(rows, ASSAY_METHOD_COLUMNS, patient_ids)
        for _, rows in assays.groupby("analyte")
    ]
    return pd.concat(by_analyte or [assays])


def _align_measures(rows: pd.DataFrame, months: np.ndarray) -> pd.DataFrame:
    """Return the long table `rows` at `months`, each from the nearest visit."""
    columns = ["participant", "month", "measure", "value"]
    if rows.dropna(subset="month").empty:
        return pd.DataFrame(columns=[*columns, "kind"]).astype({"month": float, "value": float})
    wide = rows.groupby(columns[:3])["value"].first().unstack()
    wide = wide.filter([*_VITALS.values(), *_ANALYTES.values()])
    metadata = wide.index.to_frame(index=False).assign(group="", state="", years=0.0)
    visits = merge_visits("", metadata, wide.reset_index(drop=True))
    index = pd.MultiIndex.from_product(
        [visits.groups.index, months, wide.columns], names=columns[:3]
    )
    values = pd.Series(align_to_months(visits, months).ravel(), index, name="value")
    long = values.dropna().reset_index()
    return long.assign(kind=np.where(long["measure"].isin(_VITALS.values()), "vitals", "assays"))
