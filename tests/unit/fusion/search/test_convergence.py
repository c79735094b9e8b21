import logging

import numpy as np
import pandas as pd
import pytest

from nigra.fusion.clustering.biotypes import compute_biotypes
from nigra.fusion.search.batch import LatticeBatch
from nigra.fusion.search.convergence import assess_convergence, is_search_finished
from nigra.fusion.snf.parameter_grid import ParameterGrid

GRID = ParameterGrid(list(range(5, 38)), np.geomspace(0.3, 10, 33).tolist())
PARTICIPANT_COUNT = 60


def draw_batch(size, has_random_labels=False, has_random_axes=False):
    """Return a lattice with the same results at every point unless random, and the features."""
    rng, points = np.random.default_rng(0), np.array(GRID.list_lattice_points(size))
    axes = rng.normal(size=(PARTICIPANT_COUNT, 3)) * [4, 2, 1]
    labels = np.tile(np.arange(PARTICIPANT_COUNT, dtype=np.int8) % 3, (len(points), 1, 1))
    embeddings = np.tile(axes, (len(points), 1, 1))
    batch = LatticeBatch(
        points,
        rng.normal(size=embeddings.shape) if has_random_axes else embeddings,
        np.zeros(len(points), bool),
        rng.permuted(labels, axis=-1) if has_random_labels else labels,
    )
    return batch, pd.DataFrame(axes, columns=pd.MultiIndex.from_product([["a"], list("xyz")]))


def test_assess_convergence_stops_at_first_agreement_and_keeps_that_lattice():
    batch, features = draw_batch(9)
    _, search = assess_convergence([batch], GRID, 9, None, features, 0)
    assert (search["converged"], search["ari"]) == (True, 1)
    assert search["axes_r"] == pytest.approx(1)
    assert [level["points"] for level in search["levels"]] == [25, 81]
    result, later_search = assess_convergence([batch], GRID, 17, search, features, 0)
    assert later_search == search
    np.testing.assert_array_equal(result.labels, batch.labels)


@pytest.mark.parametrize(
    ("option", "failed_measure"), [("has_random_labels", "ari"), ("has_random_axes", "axes_r")]
)
def test_assess_convergence_needs_both_biotypes_and_axes(option, failed_measure, caplog):
    batch, features = draw_batch(9, **{option: True})
    result, search = assess_convergence([batch], GRID, 9, None, features, 0)
    assert search["converged"] is False
    assert not is_search_finished(search)
    assert [name for name in ("ari", "axes_r") if search[name] < 0.9] == [failed_measure]
    with caplog.at_level(logging.WARNING):
        consensus = compute_biotypes([result.labels], features.index, GRID, [3], 0, search=search)
    assert "did not converge within 81 of 1089" in caplog.text
    np.testing.assert_array_equal(consensus.biotypes["biotype"], result.biotypes)
    assert consensus.summary["k"] == GRID.k_values[::4]
