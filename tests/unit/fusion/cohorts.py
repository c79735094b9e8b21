"""Synthetic cohorts of the paper's shape, unimodal or clustered."""

import numpy as np
import pandas as pd
from scipy.stats import zscore

from nigra.fusion.clustering.biotypes import compute_biotypes
from nigra.fusion.clustering.grid_clustering import cluster_grid_batch
from nigra.fusion.inputs.sources import MorphometryTables
from nigra.fusion.snf.distances import compute_view_distances
from nigra.fusion.snf.parameter_grid import plan_grid
from tests.helpers.oracles import draw_planted_views
from tests.unit.stats.planes import SCALES, draw_factors

WIDTHS = (68, 16, 4, 8, 22)


def draw_views(family, seed, count=186, widths=WIDTHS, separation=4, loading=0.8):
    """Return z-scored views of two factors, for a family of `tests.unit.stats.planes`.

    `separation` is the Mahalanobis distance between neighboring cluster means in all the features.
    One of `SCALES` is applied to every feature.
    """
    rng = np.random.default_rng(seed)
    loadings = loading * rng.normal(size=(2, sum(widths)))
    factors = draw_factors(family, separation, count, np.linalg.inv(loadings @ loadings.T), rng)
    values = zscore(factors @ loadings + rng.normal(size=(count, sum(widths))))
    values = SCALES[family](values) if family in SCALES else values
    return np.split(zscore(values, ddof=1), np.cumsum(widths)[:-1], axis=1)


def draw_beside_noise(family, seed, count=186, separation=4):
    """Return three narrow views of `family`, and a view of 1,000 columns of noise."""
    rng = np.random.default_rng(seed)
    views = draw_views(family, rng, count, (4, 8, 22), separation, loading=1.5)
    return [*views, rng.normal(size=(count, 1000))]


def draw_adjusted_views(family, seed, count=186, widths=(3, 1)):
    """Return views less a linear effect of age and sex, and the same views before that."""
    rng = np.random.default_rng(seed)
    unadjusted = draw_views(family, rng, count, widths)
    covariates = zscore(np.column_stack([rng.normal(size=count), rng.integers(2, size=count)]))
    views = [view - covariates @ rng.normal(0, 0.1, (2, view.shape[1])) for view in unadjusted]
    return views, unadjusted


def mask_random_views(views, seed, fraction=0.3):
    """Return `views` with one or two masked for a `fraction` of participants, and their counts."""
    rng, views = np.random.default_rng(seed), [view.copy() for view in views]
    missing_counts = np.where(
        rng.random(len(views[0])) < fraction, rng.integers(1, 3, len(views[0])), 0
    )
    for participant, count in enumerate(missing_counts):
        for view in rng.permutation(len(views))[:count]:
            views[view][participant] = np.nan
    return views, missing_counts


def cluster_views(views, points=6):
    """Return the workflow's biotypes for the arrays `views`, on a grid of `points` by `points`."""
    grid = plan_grid(
        len(views[0]),
        {"min": 5, "max": 104, "count": points},
        {"min": 0.3, "max": 10, "count": points},
    )
    distances = compute_view_distances(views, "sqeuclidean")
    labels = cluster_grid_batch(distances, grid, "additive", [2, 3, 4], seed=0)
    participant_ids = pd.RangeIndex(len(views[0]))
    result = compute_biotypes([labels], participant_ids, grid, [2, 3, 4], 0, is_main_grid=False)
    return result.biotypes["biotype"].to_numpy()


def draw_frames(participant_count, separation=8, widths=(6, 5), seed=0):
    """Return the views a, b and so on as DataFrames, and the planted cluster, by participant."""
    arrays, labels = draw_planted_views(participant_count, separation, 1.2, seed, widths)
    index = pd.Index([f"p{number:03}" for number in range(participant_count)], name="participant")
    frames = [pd.DataFrame(array, index).add_prefix("f") for array in arrays]
    return dict(zip("abcde", frames, strict=False)), pd.Series(labels, index)


def draw_morphometry(participant_ids):
    """Return one scan for each participant, with a fine and a coarse cortical atlas."""
    rng = np.random.default_rng(0)
    scans = pd.DataFrame({"participant": participant_ids, "session": "BL"})

    def draw_regions(prefix, region_count, value_column):
        regions = pd.DataFrame({"region": [f"{prefix}{index}" for index in range(region_count)]})
        rows = scans.merge(regions, how="cross")
        return rows.assign(**{value_column: rng.normal(2.5, 0.2, len(rows))})

    thickness = pd.concat(
        draw_regions(atlas, region_count, "thickness_mm").assign(atlas=atlas)
        for atlas, region_count in [("coarse", 3), ("fine", 6)]
    )
    volumes = draw_regions("nucleus", 2, "volume_mm3")
    scans = scans.assign(date=pd.NaT, intracranial_volume=1.5e6, pd_ica=rng.normal(size=len(scans)))
    methods = {"cortical_thickness": "direct", "subcortical_volume": "deterministic"}
    return MorphometryTables(scans, thickness, volumes, methods)
