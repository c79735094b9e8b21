"""Synthetic cohorts with planted risks and trajectories, as a user's tables."""

import numpy as np
import pandas as pd

SETTINGS = {"scores": ["motor"], "landmarks": [0, 12], "horizons": [12, 36], "folds": 5}


def draw_tables(participant_count=150, seed=0, effect=1.0):
    """Return a wide visits table and an events table.

    The log hazard of `fall` is `effect` times the standardized logarithm of the skewed `marker`,
    and death competes with it. `motor` rises linearly at a personal rate, up to a ceiling of 60.
    """
    rng = np.random.default_rng(seed)
    names = np.array([f"p{index:04}" for index in range(participant_count)])
    severity, level, rate = rng.normal(size=(3, participant_count))
    times = np.column_stack(
        [
            rng.uniform(10, 150, participant_count).clip(max=72),
            rng.exponential(60 * np.exp(-effect * severity)),
            rng.exponential(250, participant_count),
        ]
    )
    events = pd.DataFrame(
        {
            "participant": names,
            "event": "fall",
            "month": times.min(axis=1).round(2),
            "status": times.argmin(axis=1),
        }
    )
    rows, visit_indices = np.divmod(np.arange(participant_count * 11), 11)
    months = (6 * visit_indices + rng.uniform(-2, 2, len(rows)) * (visit_indices > 0)).round(1)
    noise = rng.normal(size=(3, len(rows)))
    motor = 22 + 7 * level[rows] + (0.3 + 0.15 * rate[rows]) * months + 3 * noise[0]
    visits = pd.DataFrame(
        {
            "participant": names[rows],
            "month": months,
            "age": (rng.uniform(50, 80, participant_count)[rows] + months / 12).round(2),
            "sex": rng.choice(["male", "female"], participant_count)[rows],
            "site": rng.choice(["north", "south"], participant_count)[rows],
            "motor": motor.round().clip(0, 60),
            "marker": np.exp(1 + 1.2 * (severity[rows] + 0.3 * noise[1])).round(3),
            "unrelated": (50 + 10 * noise[2]).round(1),
        }
    )
    is_followed = months <= times[:, [0, 2]].min(axis=1)[rows]
    return visits[is_followed].reset_index(drop=True), events
