"""Which search runs, and in how many jobs. Planning imports this, so it must stay light.

The lattice of size s has s evenly spaced values of K and of mu, or all that the grid has. Work is
measured in network entries, points times participants squared, and never in time.
"""

import math
from collections.abc import Mapping
from typing import Any

# Each size halves the spacing of the one before it, so the lattices are nested. The first is
# compared with the lattice of size 5, which it contains.
LATTICE_SIZES = (9, 17, 33)
COMPARISON_LATTICE_SIZE = LATTICE_SIZES[0]

# The work limit of one search: the paper's 100 x 100 grid for 300 participants.
_MAX_ENTRY_COUNT = 10_000 * 300**2
# The number of points that is allowed for any number of participants.
_MIN_POINT_LIMIT = 17 * 17
# Below this work, a job spends much of its time on imports.
_MIN_BATCH_ENTRY_COUNT = 20_000_000

type Settings = Mapping[str, Any]


def plan_lattice_sizes(participant_count: int, settings: Settings) -> list[int]:
    """Return the sizes of the lattices that the main search may reach, or [] for the full grid.

    `settings` has grid_search, k and mu, as the configuration's section fusion does.
    """
    point_limit = max(_MAX_ENTRY_COUNT // max(participant_count, 1) ** 2, _MIN_POINT_LIMIT)
    grid_point_count = settings["k"]["count"] * settings["mu"]["count"]
    method = settings["grid_search"]
    if method == "full" or (method == "auto" and grid_point_count <= point_limit):
        return []
    sizes = []
    for size in LATTICE_SIZES:
        if (point_count := count_lattice_points(size, settings)) <= point_limit:
            sizes.append(size)
        if point_count == grid_point_count:
            break
    return sizes


def get_coarser_size(size: int) -> int:
    """Return the size of the lattice with twice the spacing of the lattice of `size`."""
    return (size + 1) // 2


def count_lattice_points(size: int, settings: Settings) -> int:
    """Return the number of points in the lattice of `size`, for the k and mu of `settings`."""
    return int(min(size, settings["k"]["count"]) * min(size, settings["mu"]["count"]))


def count_batches(participant_count: int, point_count: int, max_batch_count: int) -> int:
    """Return the number of jobs, up to `max_batch_count`, among which to divide `point_count`."""
    batch_count = math.ceil(point_count * participant_count**2 / _MIN_BATCH_ENTRY_COUNT)
    return max(min(batch_count, point_count, max_batch_count), 1)
