"""Quick checks of level and power. `make bench ONLY=unimodality` measures them."""

import numpy as np
import pytest
from scipy.stats import zscore

from nigra.stats.cluster_tests.dequantization import dequantize_columns
from nigra.stats.cluster_tests.summary import summarize_cluster_tests
from nigra.stats.cluster_tests.unimodality import (
    compute_unimodality_p,
    estimate_power,
    get_leading_components,
)
from tests.unit.stats.planes import CONTINUOUS_FAMILIES, SCALES, draw_clusters, draw_unimodal

# One size for most tests, here and in the analyses', because its null distribution is cached.
SAMPLE_SIZE = 150


def has_clusters(values, seed=0):
    values = dequantize_columns(values, np.random.default_rng(seed))
    return compute_unimodality_p(get_leading_components(values), seed) <= 0.05


@pytest.mark.parametrize("family", [*CONTINUOUS_FAMILIES, *SCALES])
def test_compute_unimodality_p_rarely_rejects_unimodal_data(family):
    rng = np.random.default_rng(100)
    assert (
        sum(has_clusters(draw_unimodal(family, SAMPLE_SIZE, rng), seed) for seed in range(12)) <= 2
    )


@pytest.mark.parametrize("layout", ["triangle", "row", "two"])
def test_compute_unimodality_p_usually_detects_clusters_four_sds_apart(layout):
    rng = np.random.default_rng(0)
    assert sum(has_clusters(draw_clusters(layout, 4, SAMPLE_SIZE, rng)) for _ in range(12)) >= 9


@pytest.mark.parametrize("size", [40, SAMPLE_SIZE])
@pytest.mark.parametrize("separation", [15, 1000])
@pytest.mark.parametrize("layout", ["row", "two"])
def test_compute_unimodality_p_detects_distant_clusters(layout, separation, size):
    assert has_clusters(draw_clusters(layout, separation, size, np.random.default_rng(1)))


def test_estimate_power_equals_detection_rate():
    rng = np.random.default_rng(2)
    detections = [has_clusters(draw_clusters("triangle", 3.5, SAMPLE_SIZE, rng)) for _ in range(60)]
    assert estimate_power((2, SAMPLE_SIZE), 3.5, 0) == pytest.approx(np.mean(detections), abs=0.17)


def test_summarize_cluster_tests_reports_uniform_as_non_gaussian_continuum():
    summary = summarize_cluster_tests(
        zscore(np.random.default_rng(3).random((1, SAMPLE_SIZE)), 1), 0
    )
    assert (summary["verdict"], summary["not_gaussian"]) == ("no_evidence", True)
    assert summary["overlap_power"] < 0.5 < summary["power"]


@pytest.mark.parametrize("values", [np.ones((20, 3)), np.eye(4)], ids=["constant", "four rows"])
def test_summarize_cluster_tests_reports_no_power_for_insufficient_data(values):
    summary = summarize_cluster_tests(get_leading_components(values), 0)
    assert (summary["verdict"], summary["clusters_p"], summary["power"]) == ("no_evidence", 1, 0)


def test_compute_unimodality_p_follows_latent_trait_after_dequantization():
    rng = np.random.default_rng(5)
    trait, noise = rng.normal(size=(SAMPLE_SIZE, 1)), rng.normal(0, 0.3, (SAMPLE_SIZE, 20))
    items = (trait + noise > 0).astype(float)
    assert compute_unimodality_p(get_leading_components(items), 0) <= 0.05
    assert not has_clusters(items)
    assert has_clusters((0.3 * np.sign(trait) + noise > 0).astype(float))
