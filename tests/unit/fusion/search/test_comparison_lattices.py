import pandas as pd
import pytest

from nigra.fusion.evaluation.comparison_plan import plan_comparisons
from nigra.fusion.evaluation.comparisons import (
    GridResults,
    compare_biotypes,
    split_lattice_results,
)
from nigra.fusion.inputs.views import to_long, to_wide
from nigra.fusion.search.comparison_lattices import run_comparison_batch
from nigra.fusion.snf.parameter_grid import plan_grid
from tests.unit.fusion.cohorts import draw_frames

SETTINGS = {
    "k": {"min": 5, "max": 16, "count": 12},
    "mu": {"min": 1, "max": 1, "count": 1},
    "clusters": [3],
    "update": "additive",
    "distance": "sqeuclidean",
}


@pytest.mark.slow
def test_comparisons_are_independent_of_batches_and_refer_to_same_lattice():
    view = draw_frames(30, widths=(6,))[0]["a"].rename(columns={"f0": "tremor"})
    z_scores = to_long({"clinical": view})
    preparation = {
        "obstacle": None,
        "views": [{"name": "clinical", "mri": False, "names": list(view)}],
        "scales": {},
        "control_views": [],
        "partial_views": False,
    }
    arguments = z_scores, z_scores[:0], preparation, SETTINGS, 0
    biotypes, components = split_lattice_results([run_comparison_batch(*arguments)])
    batched_biotypes, batched_components = split_lattice_results(
        run_comparison_batch(*arguments, index, 3) for index in range(3)
    )
    plan = plan_comparisons(preparation, SETTINGS["distance"])
    for comparison in plan:
        directory = comparison.directory
        assert batched_biotypes[directory].equals(biotypes[directory])
        assert batched_components[directory].equals(components[directory])
        assert components[directory].shape[1] == (10 if comparison.needs_axes else 0)

    unrelated_biotypes = pd.Series([1, 2] * 15, view.index)
    results = GridResults(
        to_wide(z_scores), z_scores[:0], unrelated_biotypes, biotypes, components, view.iloc[:, :0]
    )
    lattice = plan_grid(30, SETTINGS["k"], SETTINGS["mu"]).select_lattice(9)
    _, summary = compare_biotypes(plan, results, {}, 0, lattice)
    agreement = {row["title"]: row["ari"] for row in summary["partitions"]}
    assert agreement["clinical alone"] == agreement["Fusion"] == 1
    assert summary["lattice"]["ari"] < 0.2
    assert (summary["lattice"]["k_count"], summary["lattice"]["mu_count"]) == (9, 1)
