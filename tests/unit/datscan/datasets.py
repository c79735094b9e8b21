"""Simulated inputs of the DaT regressions."""

import numpy as np
import pandas as pd

from nigra.datscan.inputs.cross_fitting import HALVES, assign_test_folds
from nigra.datscan.regression import regressors
from nigra.datscan.regression.cross_validation import RegressionDataset


def limit_boosting_rounds(monkeypatch):
    """Boosting takes most of the time, and its accuracy is not the subject of the callers."""
    learners = regressors._TREE_LEARNERS
    monkeypatch.setitem(learners, "xgboost", (2, learners["xgboost"][1]))


def draw_halves(effect_size, participant_count=70, scans_per_participant=4, baseline_noise=None):
    """Return a dataset for each half, whose first latent variable has `effect_size`.

    A participant's scans are nearly equal and have one score. The two halves have different latent
    spaces, as two trainings do. `baseline_noise` adds a noisy copy of the latents as a baseline.
    """
    rng = np.random.default_rng(0)
    groups = np.arange(participant_count).repeat(scans_per_participant)
    latents = rng.normal(size=(participant_count, 3))
    target = (effect_size * latents[:, 0] + rng.normal(size=participant_count))[groups]
    latents = latents[groups] + rng.normal(0, 0.01, (len(groups), 3))
    baselines = {"binding_ratios": rng.normal(size=(len(groups), 2))}
    if baseline_noise is not None:
        baselines["ratios_age_sex"] = latents + rng.normal(0, baseline_noise, latents.shape)
    participants = pd.Series(groups).astype(str)
    return [
        RegressionDataset(
            {"latents3": space, **baselines},
            target,
            groups,
            assign_test_folds(participants, half),
            0,
        )
        for half, space in zip(HALVES, [latents, -latents[:, ::-1]], strict=True)
    ]


def draw_volumes(uptakes, seed=0):
    """Return normalized volumes with noise, and a block of each of `uptakes` in the striatum."""
    volumes = np.ones((len(uptakes), 91, 109, 91), np.float16)
    noise = np.random.default_rng(seed).uniform(-0.1, 0.1, (len(uptakes), 40, 32, 24))
    volumes[:, 25:65, 49:81, 27:51] += noise
    volumes[:, 30:60, 58:72, 33:43] += np.reshape(uptakes, (-1, 1, 1, 1))
    return volumes
