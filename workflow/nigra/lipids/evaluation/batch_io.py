"""Files with the results of a batch of splits or permutations, and their merging in order."""

from collections.abc import Mapping, Sequence

import numpy as np

# Named results of one run; or of several, with the run as the first axis.
RunArrays = dict[str, np.ndarray]


def save_batch(results: Mapping[str, RunArrays], run_indices: Sequence[int], path: str) -> None:
    """Write each outcome's `results` for the runs `run_indices` to the npz file `path`."""
    arrays = {
        f"{outcome_index} {name}": values
        for outcome_index, runs in enumerate(results.values())
        for name, values in runs.items()
    }
    np.savez(path, run_indices=run_indices, allow_pickle=False, **arrays)


def load_batches(paths: Sequence[str], outcomes: Sequence[str]) -> dict[str, RunArrays]:
    """Return the results in the files `paths`, sorted by run index, for each of `outcomes`."""
    batches = []
    for path in paths:
        with np.load(path) as arrays:
            batches.append(dict(arrays))
    order = np.concatenate([batch.pop("run_indices") for batch in batches]).argsort()
    results: dict[str, RunArrays] = {outcome: {} for outcome in outcomes}
    for key in batches[0]:
        outcome_index, name = key.split()
        values = np.concatenate([batch[key] for batch in batches])
        results[outcomes[int(outcome_index)]][name] = values[order]
    return results
