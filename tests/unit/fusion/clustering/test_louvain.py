import networkx as nx
import numpy as np

from nigra.fusion.clustering.louvain import detect_communities


def test_detect_communities_reaches_networkx_modularity():
    graph = nx.planted_partition_graph(5, 20, 0.4, 0.1, seed=0)
    actual, expected = [], []
    for seed in range(10):
        labels = detect_communities(nx.to_numpy_array(graph), np.random.default_rng(seed))
        groups = [np.flatnonzero(labels == label) for label in set(labels)]
        actual.append(nx.community.modularity(graph, groups))
        expected.append(
            nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=seed))
        )
    assert np.mean(actual) > np.mean(expected) - 0.005
