"""Lipids: run time against scikit-learn and statsmodels, false positive rate, and power."""

import time
import warnings
from unittest.mock import patch

import numpy as np

from nigra.lipids.evaluation import permutations
from nigra.lipids.evaluation.cross_validation import draw_split, run_split, stack_runs
from nigra.lipids.evaluation.metrics import score_predictions
from nigra.lipids.selection.selector import SelectionMethod
from nigra.simulate.lipids import PLANTED_CLASSES, write_lipids
from tests.benchmarks.calibration import print_achieved_power
from tests.benchmarks.timing import measure_command
from tests.helpers.project import Project
from tests.unit.lipids.datasets import NO_COLUMNS, draw_dataset, run_analysis
from tests.unit.lipids.oracles import run_reference_split


def benchmark_nested_validation(output_directory):
    """CPU time and RMSE of nested splits at 149 x 517, against scikit-learn and statsmodels."""
    for explained_fraction in (0.5, 0):
        samples, rows = draw_dataset(7, explained_fraction).select_outcome("updrs3"), []
        # This also compiles the kernels.
        assert len(draw_split(samples, SelectionMethod(), 0, 0)[0].selected_columns)
        for split_index in range(8):
            start_time = time.process_time()
            selector, is_test = draw_split(samples, SelectionMethod(), 1, split_index)
            test_samples = samples.select_samples(is_test)
            forest = selector.selected_fit.forest
            actual = selector.predict(selector.selected_columns, test_samples, forest)
            reference_start_time = time.process_time()
            # statsmodels warns that age, age at onset and duration are collinear.
            with warnings.catch_warnings(action="ignore"):
                expected, importance = run_reference_split(selector, test_samples, split_index)
            times = np.diff([start_time, reference_start_time, time.process_time()])
            rmse = np.sqrt(np.mean((np.array([actual, expected]) - test_samples.outcome) ** 2, 1))
            r = np.corrcoef(importance, selector.voter.importance)[0, 1]
            rows.append([*times, *rmse, r, rmse[0] - rmse[1]])
        seconds, reference_seconds, *rmse, r, _ = np.mean(rows, axis=0)
        standard_error = np.std(rows, axis=0, ddof=1)[-1] / len(rows) ** 0.5
        print(
            f"  explained fraction {explained_fraction}: {seconds:.2f} s against "
            f"{reference_seconds:.1f} s per split, {reference_seconds / seconds:.0f}x; RMSE "
            f"{rmse[0]:.2f} against {rmse[1]:.2f} (SE of the difference {standard_error:.2f}); "
            f"importances r {r:.3f}",
            flush=True,
        )


def benchmark_lipid_analysis(output_directory):
    """Wall time on two cores at 149 x 517, with three outcomes and 200 splits."""
    write_lipids(output_directory, 1234)
    project = Project(output_directory, lipids={"table": "lipids.csv", "samples": "samples.csv"})
    for name, target in [
        ("scores", "results/lipids/summary.json"),
        ("permutations and page", "lipids"),
    ]:
        print(f"  {name}: {measure_command(project.build_command(target)).wall:.0f} s", flush=True)
    for outcome, scores in project.read_summary("lipids/summary").items():
        panel = project.read_summary("lipids/panels")[outcome]["classes"]
        print(
            f"  {outcome}: {scores['verdict']}, {scores['rmse']:.2f}, "
            f"paper {scores['rmse_paper_protocol']:.2f}; {panel}"
        )


def measure_false_positive_rate(output_directory):
    """One outcome and 20 splits, in 40 cohorts of noise and 10 with three planted classes."""
    planted = set(PLANTED_CLASSES)
    for explained_fraction, cohort_count in [(0, 40), (0.5, 10)]:
        # Species do not affect whether there is a panel, so one permutation of them suffices.
        with patch.object(permutations, "SPECIES_PERMUTATION_COUNT", 1):
            results = [
                run_analysis(draw_dataset(4000 + seed, explained_fraction), 20, seed)
                for seed in range(cohort_count)
            ]
        panels = [set(panel["classes"]) for _, panel in results]
        gain_count = sum(scores["verdict"] == "gain" for scores, _ in results)
        rmse_ratios = [scores["rmse_paper_protocol"] / scores["rmse"] for scores, _ in results]
        print(
            f"  explained fraction {explained_fraction}: gain in {gain_count}, "
            f"a panel in {sum(map(bool, panels))}; "
            f"planted classes recovered {sum(len(panel & planted) for panel in panels)}, "
            f"others {sum(len(panel - planted) for panel in panels)}; "
            f"paper protocol's RMSE over nested RMSE {np.mean(rmse_ratios):.2f}",
            flush=True,
        )


def check_lipid_power(output_directory):
    """How often a gain is detected at its stated detectable value: 149 x 173, with 20 splits."""

    def run_cohort(explained_fraction, seed):
        samples = draw_dataset(seed, explained_fraction, 3).select_outcome("updrs3")
        runs = stack_runs(
            run_split(samples, SelectionMethod(), NO_COLUMNS, NO_COLUMNS, seed, split_index)
            for split_index in range(20)
        )
        scores = score_predictions(samples.outcome, runs["predictions"])
        return scores["gain"]["value"], scores["verdict"] == "gain", scores["detectable_gain"]

    print_achieved_power("149 participants, gain in RMSE", run_cohort, [0, 0.45, 0.53], 30)
