import numpy as np

from nigra.fusion.embedding.batch import select_embedding_points


def test_select_embedding_points_subsamples_large_stable_set():
    assert len(set(select_embedding_points(np.ones((100, 100), bool)))) == 500
    assert select_embedding_points(np.eye(2, dtype=bool)) == [(0, 0), (1, 1)]
