"""Measure speed and accuracy beside the peers. Arguments choose among the benchmarks."""

import os
import sys
import tempfile
from pathlib import Path

# Peers run in this process. One thread is their best case for CPU time.
os.environ["OMP_NUM_THREADS"] = os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = "1"

from tests.benchmarks import (
    accuracy,
    added_value,
    autoencoders,
    biotypes,
    calibration,
    commands,
    cvae,
    disclosure,
    grid,
    imaging,
    lipid_exports,
    lipids,
    pace,
    planning,
    ppmi,
    prognosis,
    progression,
    report,
    search,
    startup,
    t1_quality,
    targets,
    thickness,
    validation,
    visits,
    wide_tables,
)

BENCHMARKS = {
    "target-fusion": targets.benchmark_fusion,
    "target-clinical": targets.benchmark_clinical,
    "api": targets.benchmark_api,
    "wide-view": wide_tables.benchmark_wide_view,
    "target-lipids": targets.benchmark_lipids,
    "target-datscan": targets.benchmark_datscan,
    "target-morphometry": targets.benchmark_morphometry,
    "report": report.benchmark_report,
    "planning": planning.benchmark_dry_run,
    "startup": startup.benchmark_imports,
    "commands": commands.benchmark_commands,
    "import": ppmi.benchmark_import,
    "visits": visits.benchmark_import,
    "grid": grid.benchmark_full_grid,
    "scale": grid.benchmark_large_cohort,
    "progressive": search.compare_searches,
    "fusion-large": search.benchmark_large_target,
    "snfpy": accuracy.compare_with_snfpy,
    "planted": accuracy.measure_planted_recovery,
    "ties": accuracy.measure_tie_tolerance,
    "digits": accuracy.measure_digit_recovery,
    "comparisons": biotypes.benchmark_comparisons,
    "unimodality": calibration.calibrate_unimodality,
    "verdicts": biotypes.calibrate_cluster_verdicts,
    "partial": biotypes.measure_partial_view_accuracy,
    "placement": biotypes.measure_inference_accuracy,
    "stack": progression.compare_stacks,
    "mixed": progression.compare_mixed_models,
    "prognosis": prognosis.measure_real_accuracy,
    "leaspy": prognosis.compare_with_leaspy,
    "target-prognosis": prognosis.benchmark_target,
    "pace": pace.measure_rate_coverage,
    "rotation": progression.count_false_clusters,
    "coverage": progression.measure_forecast_coverage,
    "validation": validation.measure_verdict_rates,
    "cvae": cvae.compare_steps,
    "autoencoders": autoencoders.compare_models,
    "dat": imaging.benchmark_dat_alignment,
    "registration": imaging.benchmark_registration,
    "direct": imaging.benchmark_direct,
    "folds": thickness.benchmark_phantoms,
    "freesurfer": thickness.benchmark_freesurfer_head,
    "heads": imaging.benchmark_real_heads,
    "t1-qc": t1_quality.benchmark_quality_limits,
    "nested": lipids.benchmark_nested_validation,
    "lipid-exports": lipid_exports.benchmark_export_import,
    "lipids": lipids.benchmark_lipid_analysis,
    "disclosure": disclosure.compare_models,
    "gains": added_value.measure_false_gain_rate,
    "claims": lipids.measure_false_positive_rate,
    "power-fusion": biotypes.check_held_out_power,
    "power-progression": progression.check_prediction_power,
    "power-across": added_value.check_stated_power,
    "trials": added_value.check_trial_power,
    "power-lipids": lipids.check_lipid_power,
}

for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as directory:
        print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
        BENCHMARKS[name](Path(directory))
