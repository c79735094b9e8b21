import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score as ari

from nigra.fusion.snf.distances import compute_distances, compute_view_distances
from tests.helpers import oracles
from tests.unit.fusion.cohorts import cluster_views, mask_random_views


@given(st.integers(0, 999))
def test_compute_view_distances_imputes_valid_distances_and_preserves_observed(seed):
    views, _ = mask_random_views(oracles.draw_planted_views(25, 2, 1, seed, (3, 2, 4))[0], seed)
    for view, imputed in zip(views, compute_view_distances(views, "cityblock"), strict=True):
        is_present = np.isfinite(view[:, 0])
        observed = compute_distances(view[is_present], "cityblock")
        assert (imputed[np.ix_(is_present, is_present)] == observed).all()
        assert (imputed == imputed.T).all()
        assert ((imputed > 0) != np.eye(25)).all()
        assert imputed.max() <= observed.max()


@pytest.mark.slow
def test_compute_view_distances_recovers_digits_with_missing_views():
    views, labels = oracles.load_digits()
    views = [zscore(view[::2]) for view in views.values()]
    complete_score, partial_score = (
        ari(cluster_views(v, 4), labels[::2]) for v in (views, mask_random_views(views, 0)[0])
    )
    assert partial_score > complete_score - 0.1 > 0.75


def test_compute_view_distances_forms_no_biotype_from_missing_views():
    views = oracles.draw_planted_views(150, 0, 0)[0]
    lacks_views = np.arange(150) < 50
    views[0][lacks_views] = views[1][lacks_views] = np.nan
    assert abs(ari(cluster_views(views), lacks_views)) < 0.05


def test_compute_view_distances_does_not_separate_disjoint_view_patterns():
    views, is_first_half = (
        oracles.draw_planted_views(150, 0, 0, widths=(10, 10))[0],
        np.arange(150) < 75,
    )
    views[0][:60] = views[1][90:] = np.nan
    assert abs(ari(cluster_views(views), is_first_half)) < 0.1
