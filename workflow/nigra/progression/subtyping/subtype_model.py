"""The subtype definition of Dadu et al.: scaling, rank-2 NMF and a Gaussian mixture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from cattrs import override

from nigra.array_types import FloatArray, IntArray
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.preprocessing.scaling import ItemScaler, fit_scaler
from nigra.progression.subtyping.factorization import NMFEmbedding, fit_embedding
from nigra.progression.subtyping.mixture import SubtypeMixture, fit_mixture
from nigra.tables.visits.item_names import match_item_names

# What replaces a default anchor in a cohort that lacks it.
_ANCHOR_TOTALS = {"NHY": ("updrs3",), "delayed_recall": ("moca",)}


@dataclass(frozen=True)
class SubtypeModel:
    """The pipeline from raw items to subtypes. `plane` is the NMF embedding of rank 2."""

    scaler: Annotated[ItemScaler, override(rename="scaling")]
    plane: NMFEmbedding
    mixture: SubtypeMixture

    def transform(self, interpolated: FloatArray) -> FloatArray:
        """Map raw `interpolated` values (n_participants, n_months, n_items) to the plane."""
        return self.plane.transform(self.scaler.transform_and_impute(interpolated))

    def predict(self, interpolated: FloatArray) -> IntArray:
        """Return indices into `SUBTYPES` for `interpolated`, which is as for `transform`."""
        return self.mixture.predict(self.transform(interpolated))


def fit_subtype_model(dataset: LongitudinalDataset, anchors: Sequence[str] = ()) -> SubtypeModel:
    """Fit the scaler and the NMF to all of `dataset`, and the mixture to its patients only.

    `anchors` are item names that order the axes. They do not affect the subtypes.
    """
    scaler = fit_scaler(dataset)
    imputed = scaler.transform_and_impute(dataset.interpolated)
    plane = fit_embedding(imputed, 2, find_anchor_indices(dataset, scaler, anchors))
    points = plane.transform(imputed[dataset.is_patient])
    severity = compute_severity(imputed[dataset.is_patient])
    return SubtypeModel(scaler, plane, fit_mixture(points)[0].sort_components(points, severity))


def compute_severity(scaled: FloatArray) -> FloatArray:
    """Return each participant's mean of `scaled`, of shape (n_participants, n_months, n_items).

    The subtypes are named in the order of their patients' mean severity.
    """
    return scaled.mean(axis=(1, 2))


def find_anchor_indices(
    dataset: LongitudinalDataset, scaler: ItemScaler, anchors: Sequence[str]
) -> list[int | None]:
    """Return the index of each of `anchors` among the items of `dataset` that `scaler` retains.

    The index is None for an item that is absent or constant.
    """
    items = dataset.items[scaler.item_indices].tolist()
    return [find_anchor_index(anchor, items) for anchor in anchors]


def find_anchor_index(anchor: str, items: list[str]) -> int | None:
    """Return the index in `items` of `anchor` in any spelling, or else of its total; or None."""
    for name in (anchor, *_ANCHOR_TOTALS.get(anchor, ())):
        if matches := match_item_names([name], items):
            return items.index(matches[name])
    return None
