"""Recovery of training rows from the splits of a saved forest."""

from collections import defaultdict

import numpy as np


def draw_cohort(row_count, seed):
    rng = np.random.default_rng(seed)
    severity = rng.normal(size=row_count)
    inputs = np.exp(0.4 * (0.6 * severity[:, None] + rng.normal(size=(row_count, 6))))
    return inputs, np.round(30 + 12 * severity)


def list_leaves(forest, column_count):
    """Yield each leaf's value, with the lower and upper limits of its inputs."""
    unbounded = np.full(column_count, np.inf)
    pending = [(root, -unbounded, unbounded) for root in forest.roots]
    while pending:
        node, lower, upper = pending.pop()
        if forest.feature[node] < 0:
            yield round(forest.value[node, 0], 9), lower, upper
            continue
        is_split = np.arange(column_count) == forest.feature[node]
        pending.append(
            (forest.left_child[node], lower, np.where(is_split, forest.threshold[node], upper))
        )
        pending.append(
            (forest.left_child[node] + 1, np.where(is_split, forest.threshold[node], lower), upper)
        )


def estimate_rows(forest, column_count):
    """For each frequent leaf value, yield the point that lies inside most of the leaves with it."""
    limits_by_value = defaultdict(list)
    for value, lower, upper in list_leaves(forest, column_count):
        limits_by_value[value].append((lower, upper))
    cuts = [np.unique(forest.threshold[forest.feature == column]) for column in range(column_count)]
    candidates = [np.convolve(np.pad(values, 1, "edge"), [0.5, 0.5], "valid") for values in cuts]
    for limits in (group for group in limits_by_value.values() if len(group) >= 10):
        (lower, upper), row = np.array(limits).transpose(1, 2, 0), np.empty(column_count)
        weights = np.ones(len(limits))
        for _ in range(4):
            for column, points in enumerate(candidates):
                is_inside = (lower[column] < points[:, None]) & (points[:, None] <= upper[column])
                votes = is_inside @ weights
                row[column] = np.median(points[votes == votes.max()])
            weights = 0.1 ** ((row[:, None] <= lower) | (row[:, None] > upper)).sum(axis=0)
        yield row


def measure_advantage(forest, members, nonmembers):
    """Return the fraction of members minus that of non-members recovered within 0.1 SD."""
    estimates, deviations = (
        np.array([*estimate_rows(forest, members.shape[1])]),
        members.std(axis=0),
    )
    fractions = []
    for rows in (members, nonmembers):
        errors = np.median(abs(rows[:, None] - estimates) / deviations, axis=2)
        fractions.append((errors.min(axis=1) < 0.1).mean())
    return fractions[0] - fractions[1]
