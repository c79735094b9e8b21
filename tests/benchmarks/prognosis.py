"""Prognosis: accuracy on real cohorts, speed beside leaspy, and the whole target's cost."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.prognosis.evaluation.accuracy import summarize_forecasts, summarize_risks
from nigra.prognosis.evaluation.cross_validation import cross_validate
from nigra.prognosis.inputs.plan import PredictionPlan, Target, plan_forecasts, plan_risks
from nigra.prognosis.learning.predictor import fit_predictor
from tests.benchmarks.prognosis_cohorts import build_cohort, list_studies
from tests.benchmarks.targets import create_ppmi_project, time_target
from tests.benchmarks.timing import measure_command

LEASPY_SCORES = ["MDS1_total", "MDS2_total", "MDS3_off_total"]


def measure_real_accuracy(output_directory):
    """Ten-fold AUC, RMSE and coverage in the open cohorts of prognosis_cohorts.py."""
    for name, load_study in list_studies().items():
        cohort, scores, landmarks, horizons = load_study()
        risks = plan_risks(cohort.events, landmarks, horizons)[0]
        forecasts = plan_forecasts(cohort, scores, landmarks, horizons)[0]
        plan = PredictionPlan(landmarks, horizons, scores, [], risks, forecasts)
        result = cross_validate(cohort, plan, 10)
        for entry in summarize_risks(result.risks, cohort.participants):
            if models := entry["models"]:
                aucs = ", ".join(
                    f"{key} {model['auc']['value']:.3f}" for key, model in models.items()
                )
                print(
                    f"  {name}, month {entry['landmark']:g} + {entry['horizon']:g}: "
                    f"{entry['events']} of {entry['at_risk']}; AUC {aucs}; interval "
                    "{low:.3f} to {high:.3f}; ".format_map(models["model"]["auc"])
                    + f"pooled {entry['pooled_auc']['value']:.3f}"
                )
        entries = [e["models"] for e in summarize_forecasts(result.forecasts, cohort.participants)]
        ratios = [
            e["model"]["rmse"]["value"] / e["score_history"]["rmse"]["value"] for e in entries
        ]
        coverages = [entry["model"]["coverage"]["value"] for entry in entries]
        print(
            f"  {name}, {len(entries)} forecasts: RMSE over ridge's {np.mean(ratios):.3f} "
            f"({min(ratios):.3f} to {max(ratios):.3f}), coverage {min(coverages):.1%} to "
            f"{max(coverages):.1%}"
        )


def compare_with_leaspy(output_directory):
    """CPU time and held-out error on leaspy's Parkinson example. LEASPY_PYTHON must have leaspy."""
    if not (python := os.getenv("LEASPY_PYTHON")):
        print("  skipped: LEASPY_PYTHON is not set")
        return
    results = {}
    for landmark, fold in [(12, 4), *((24, fold) for fold in range(5))]:
        script = Path(__file__).with_name("leaspy_peer.py")
        command = [python, "-I", script, output_directory, str(landmark), str(fold)]
        subprocess.run(command, check=True, cwd=output_directory, stdout=subprocess.DEVNULL)
        seconds, errors = forecast_example(pd.read_csv(output_directory / "visits.csv"), landmark)
        peer_seconds = float((output_directory / "seconds.txt").read_text())
        results[landmark, fold] = np.array([seconds, peer_seconds]), errors
    for label, keys in {
        "the example's test set, from month 12": [(12, 4)],
        "the example's test set, from month 24": [(24, 4)],
        "all five folds, from month 24": [(24, fold) for fold in range(5)],
    }.items():
        seconds = np.mean([results[key][0] for key in keys], axis=0)
        errors = np.hstack([results[key][1] for key in keys])
        rmse, mae = np.sqrt((errors**2).mean(axis=(1, 2))), abs(errors).mean(axis=(1, 2))
        print(
            f"  {label}, {errors.shape[1]} visits: {seconds[0]:.2f} s against {seconds[1]:.1f} s "
            f"({seconds[1] / seconds[0]:.0f}x); RMSE {rmse[0]:.4f} against {rmse[1]:.4f} "
            f"({rmse[0] / rmse[1]:.3f}); MAE {mae[0]:.4f} against {mae[1]:.4f}"
        )


def forecast_example(rows, landmark):
    """Return Nigra's CPU seconds, and its and leaspy's errors as (2, n_visits, n_scores)."""
    horizons = [6.0, 12.0, 24.0, 36.0]
    rows = rows.assign(participant=rows["ID"], age=rows["TIME"], time=0.0, status=0)
    is_future = rows["is_test"] & (rows["month"] > landmark)

    start_time = time.process_time()
    training = build_cohort(rows[~rows["is_test"]], LEASPY_SCORES)
    history = build_cohort(rows[rows["is_test"] & ~is_future], LEASPY_SCORES)
    targets = [Target(name, landmark, horizon) for name in LEASPY_SCORES for horizon in horizons]
    plan = PredictionPlan([landmark], horizons, LEASPY_SCORES, [], [], targets)
    predictor = fit_predictor(training, plan, [], [])
    features = predictor.encoder.encode_history(history, [landmark])
    forecasts = predictor.predict_forecasts(features, history.participants.index)
    seconds = time.process_time() - start_time

    # Each held-out visit up to the last horizon is compared with the interpolated forecast.
    curves = forecasts.pivot(index=["score", "participant"], columns="month", values="value")
    future = rows[is_future & (rows["month"] <= landmark + horizons[-1])]
    actual = [
        [np.interp(month, curves.columns, curves.loc[name, participant]) for name in LEASPY_SCORES]
        for participant, month in zip(future["participant"], future["month"], strict=True)
    ]
    peer = future[[f"leaspy_{name}" for name in LEASPY_SCORES]].to_numpy()
    return seconds, np.array([actual, peer]) - future[LEASPY_SCORES].to_numpy()


def benchmark_target(directory):
    """The target prognosis from a raw download with 1,500 patients, and then predict."""
    project = create_ppmi_project(directory, 2900)
    usage = measure_command(project.build_command("prognosis"))
    patient_count = project.read_summary("prognosis/preparation")["people"]
    print(
        f"  {patient_count} patients, prognosis: {usage.wall:.0f} s, {usage.cpu:.0f} CPU s, "
        f"{usage.peak_mb:.0f} MB",
        flush=True,
    )
    time_target(project, "predict")
