"""Views (one table of participants by features for each modality), and their table layouts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from nigra.tables.parsing.field_strength import parse_field_strength

SCANNER_COLUMNS = ["manufacturer", "scanner", "field_strength"]
_VIEW_DTYPES = {
    "month": float,
    "date": "datetime64[ms]",
    "scanner": "str",
    "field_strength": float,
    "reason": "str",
}


@dataclass(frozen=True)
class View:
    """The raw measurements of one modality. Every frame and series is indexed by participant.

    Attributes
    ----------
    name : the name in settings, results and saved models.
    values : one column for each feature.
    is_mri : whether the view is harmonized across sites.
    age : age in years at the measurement, where it differs from the age at enrollment.
    intracranial_volume : the head size covariate of an MRI view.
    methods : how a download's features were measured, where several methods exist.
    month, date : when the view was measured. A date that can be related to baseline takes
        precedence over the month.
    scanners : the `SCANNER_COLUMNS` of an MRI view from T1 scans.
    field_strength : that of an MRI view from a table, in tesla or gauss.
    absence_reasons : why a participant who has a scan lacks the view.
    """

    name: str
    values: pd.DataFrame
    is_mri: bool = False
    age: pd.Series | None = None
    intracranial_volume: pd.Series | None = None
    methods: dict[str, str] = field(default_factory=dict)
    month: pd.Series | None = None
    date: pd.Series | None = None
    scanners: pd.DataFrame | None = None
    field_strength: pd.Series | None = None
    absence_reasons: pd.Series = field(default_factory=lambda: pd.Series(dtype="str"))

    @cached_property
    def participant_ids(self) -> pd.Index:
        """The participants with at least one value."""
        return self.values.index[self.values.notna().any(axis="columns")]

    def get_covariates(self, participants: pd.DataFrame) -> pd.DataFrame:
        """Return age, sex and intracranial_volume for the rows of `participants`.

        The view's `age` takes precedence over the column age of `participants`.
        """
        covariates = participants[["age", "sex"]].assign(intracranial_volume=np.nan)
        if self.age is not None:
            covariates["age"] = self.age.reindex(participants.index).fillna(participants["age"])
        if self.intracranial_volume is not None:
            covariates["intracranial_volume"] = self.intracranial_volume
        return covariates

    def get_batch_factors(self, participants: pd.DataFrame) -> pd.DataFrame:
        """Return site and `SCANNER_COLUMNS` for the rows of `participants`.

        A table's field strength completes those of `scanners`. Without any `scanners`, it is used
        only where `participants` has no sites, since the paper harmonizes by site alone.
        """
        listed = participants.reindex(columns=["site", "field_strength"])
        factors = pd.DataFrame(self.scanners).reindex(participants.index, columns=SCANNER_COLUMNS)
        if factors.notna().any(axis=None) or listed["site"].isna().all():
            tesla = listed["field_strength"]
            if self.field_strength is not None:
                tesla = self.field_strength.reindex(tesla.index).fillna(tesla)
            tesla = tesla.map(parse_field_strength).astype(float)
            factors["field_strength"] = factors["field_strength"].astype(float).fillna(tesla)
        return factors.assign(site=listed["site"])


def tabulate_views(presence: pd.DataFrame, views: Sequence[View]) -> pd.DataFrame:
    """Return the rows of views.parquet: participant, view, present and `_VIEW_DTYPES`.

    `presence` is a mask of participants by the names of some of `views`.
    """
    views_by_name, parts = {view.name: view for view in views}, []
    for name, is_present in presence.items():
        view, rows = views_by_name[name], pd.DataFrame({"view": name, "present": is_present})
        rows = rows.assign(month=view.month, date=view.date, reason=view.absence_reasons)
        parts.append(rows if view.scanners is None else rows.join(view.scanners))
    table = pd.concat(parts) if parts else pd.DataFrame(index=presence.index[:0])
    table = table.reindex(columns=["view", "present", *_VIEW_DTYPES])
    return table.astype(_VIEW_DTYPES).reset_index()


def to_long(views: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return `views`, each indexed by participant, as rows of participant, view, feature, value."""
    parts = [
        pd.DataFrame(
            {
                "participant": values.index.repeat(values.shape[1]),
                "view": name,
                "feature": np.tile(values.columns, len(values)),
                "value": values.to_numpy().ravel(),
            }
        )
        for name, values in views.items()
    ]
    return (
        pd.concat(parts)
        if parts
        else pd.DataFrame(columns=["participant", "view", "feature"], dtype="str").assign(value=0.0)
    )


def to_wide(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the `rows` of `to_long` with (view, feature) columns, sorted along both axes."""
    wide = rows.pivot(index="participant", columns=["view", "feature"], values="value")
    return wide.sort_index().sort_index(axis="columns", key=lambda names: names.str.casefold())


def save_wide(features: pd.DataFrame, path: str) -> None:
    """Write `features`, a result of `to_wide`, to the npz file `path`."""
    np.savez(
        path,
        participant_ids=np.array(features.index, str),
        names=np.array(features.columns.tolist(), str),
        values=features.to_numpy(),
    )


def load_wide(path: str) -> pd.DataFrame:
    """Return the table that `save_wide` wrote to `path`."""
    with np.load(path) as stored:
        columns = pd.MultiIndex.from_arrays(stored["names"].T, names=["view", "feature"])
        index = pd.Index(stored["participant_ids"], name="participant")
        return pd.DataFrame(stored["values"], index, columns)


def split_views(features: pd.DataFrame) -> list[np.ndarray]:
    """Return one (n_participants, n_features) array for each view of the wide table `features`."""
    return [features[view].to_numpy() for view in features.columns.unique("view")]
