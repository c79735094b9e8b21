from dataclasses import replace

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import minmax_scale

from nigra.progression.subtyping.subtype_model import fit_subtype_model
from tests.unit.progression.cohorts import draw_cohort


@pytest.mark.filterwarnings("ignore:Maximum number of iterations")
@pytest.mark.parametrize("kind", ["gaussian", "skewed", "clusters"])
def test_fit_subtype_model_equals_scikit_learn_reference(kind):
    dataset = draw_cohort(0, kind)[0]
    pooled = dataset.values.reshape(-1, 30)
    scaled = minmax_scale(pooled.clip(*np.percentile(pooled, [2, 98], axis=0))).reshape(200, -1)
    nmf = NMF(2, init="nndsvd", random_state=42)
    scores, loadings = nmf.fit_transform(scaled), nmf.components_.reshape(2, 6, 30)
    groups = KMeans(2, n_init=10, random_state=0).fit_predict(minmax_scale(loadings[:, -1]).T)
    weights = [loadings[..., groups == g].mean(axis=(1, 2)) for g in (groups[0], 1 - groups[0])]
    points = np.column_stack([scores @ w / w.sum() for w in weights])[dataset.is_patient]
    mixture = GaussianMixture(3, covariance_type="tied", random_state=42).fit(points)
    expected = mixture.means_.sum(axis=1).argsort().argsort()[mixture.predict(points)]

    subtype_model, interpolated = (
        fit_subtype_model(dataset, ["NHY"]),
        dataset.interpolated[dataset.is_patient],
    )
    assert subtype_model.transform(interpolated) == pytest.approx(points, abs=2e-3)
    assert (subtype_model.predict(interpolated) == expected).mean() > 0.99


def test_fit_subtype_model_orders_subtypes_by_severity_not_coordinate_sum():
    rng, planted = np.random.default_rng(0), np.repeat([0, 1, 2], 30)
    # The last subtype is the most severe over all 24 items, and the second on the first 4.
    levels = np.array([[0.1, 0.1], [0.9, 0.35], [0.1, 0.6]])[planted].repeat([4, 20], axis=1)
    values = (levels[:, None] + rng.normal(0, 0.03, (90, 6, 24))).clip(0, 1)
    dataset = replace(
        draw_cohort(0, patient_count=90, control_count=0, items_per_domain=8)[0],
        values=values,
        has_custom_items=False,
    )
    dataset = replace(dataset, items=np.array([f"item{index}" for index in range(24)]))
    subtype_model = fit_subtype_model(dataset)
    assert subtype_model.mixture.means.sum(axis=1).argmax() == 1
    assert subtype_model.predict(dataset.interpolated).tolist() == planted.tolist()
