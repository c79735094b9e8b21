import numpy as np
import pandas as pd
from sklearn.cluster import spectral_clustering
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics.pairwise import cosine_similarity

from nigra.fusion.evaluation.baselines import apply_clinical_criteria, cluster_concatenated_features
from tests.helpers import oracles


def test_cluster_concatenated_features_matches_scikit_learn():
    values = np.hstack(oracles.draw_planted_views(120, 4, 0.5)[0])
    expected = spectral_clustering(cosine_similarity(values) + 1, n_clusters=3, random_state=0)
    assert ari(cluster_concatenated_features(pd.DataFrame(values), 3, 0), expected) > 0.97


def test_apply_clinical_criteria_labels_subtypes_and_requires_all_domains():
    scores = pd.DataFrame(0.0, range(20), ["updrs3", "moca", "rbdsq", "scopa_aut"])
    scores.iloc[:4] = [[1, -1, 0, 0], [0, -1, 1, 1], [1, 0, 0, 0], [0, 1, 0, 0]]
    labels = apply_clinical_criteria(pd.concat({"clinical": scores}, axis="columns"))
    assert labels[:4].tolist() == ["diffuse malignant"] * 2 + ["intermediate", "mild"]
    assert (
        apply_clinical_criteria(pd.concat({"clinical": scores.iloc[:, :3]}, axis="columns")) is None
    )
