"""Progression: CPU time against reference implementations, and statistical calibration."""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.stats import zscore
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from statsmodels.regression.mixed_linear_model import MixedLM
from xgboost import XGBClassifier

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.ppmi.loader import import_ppmi
from nigra.progression.evaluation.cluster_test import compute_plane_components
from nigra.progression.inputs.items import build_cohort_visits
from nigra.progression.model import fit_model
from nigra.progression.prediction import stacking
from nigra.progression.prediction.validation import cross_validate_ridge
from nigra.progression.preprocessing.inclusion import PreparationLog, build_dataset
from nigra.progression.rates.rate_prediction import predict_rates
from nigra.progression.subtyping.subtype_model import fit_subtype_model
from nigra.simulate.download import write_download
from nigra.stats.metrics import compute_held_out_auc
from nigra.stats.model_selection import assign_stratified_folds
from nigra.stats.models.mixed_effects import fit_mixed_model
from tests.benchmarks.calibration import (
    FAMILIES,
    PAPER_SIZES,
    print_achieved_power,
    print_verdict_counts,
)
from tests.unit.progression.cohorts import (
    ANCHORS,
    UNIMODAL_KINDS,
    draw_cohort,
    draw_from_plane,
    measure_interval_coverage,
)
from tests.unit.stats.test_mixed_effects import draw_longitudinal_data

# About 300 patients and 150 controls of these complete follow-up.
PAPER_PARTICIPANT_COUNT = 930


def simulate_dataset(output_directory, seed, separation, participant_count=PAPER_PARTICIPANT_COUNT):
    write_download(output_directory, participant_count, "legacy", seed, separation)
    features = import_ppmi(output_directory, "de_novo", ImportLog())
    visits = build_cohort_visits(features, "ppmi")
    return build_dataset(visits.groups, visits, None, PreparationLog())


def fit_predict_reference_stack(training, test_features):
    """Tune each learner once, then stack: the cheaper of the two usual ways to nest them."""
    boosting = {"max_depth": stacking.BOOSTING_DEPTHS, "n_estimators": stacking.BOOSTING_ROUNDS}
    shared = {
        "learning_rate": stacking.LEARNING_RATE,
        "colsample_bytree": stacking.FEATURE_FRACTION,
        "max_bin": stacking.MAX_BINS,
        "n_jobs": 1,
    }
    grids = [
        (
            RandomForestClassifier(stacking.FOREST_TREE_COUNT, random_state=0),
            {"max_depth": stacking.FOREST_DEPTHS},
        ),
        (
            LGBMClassifier(min_child_samples=stacking.MIN_LEAF_SIZE, verbosity=-1, **shared),
            boosting,
        ),
        (XGBClassifier(**shared), boosting),
    ]
    tuned = []
    for learner, grid in grids:
        search = GridSearchCV(learner, grid, scoring="roc_auc_ovr", cv=5, refit=False)
        best = search.fit(training.features, training.labels).best_params_
        tuned.append((type(learner).__name__, learner.set_params(**best)))
    stacked = StackingClassifier(tuned, LogisticRegression(max_iter=1000), cv=5)
    return stacked.fit(training.features, training.labels).predict_proba(test_features)


def compare_stacks(output_directory):
    """CPU time and AUC of 5 x 5 nested cross-validation, against GridSearchCV with stacking."""
    runners = {
        "nigra": lambda *arguments: stacking.fit_predict_stack(*arguments)[0],
        "reference": fit_predict_reference_stack,
    }
    for seed, separation, visit_count in [(1, 0, 1), (2, 0, 2), (3, 4, 1)]:
        dataset = simulate_dataset(output_directory / str(seed), seed, separation)
        subtype_model, interpolated = (
            fit_subtype_model(dataset),
            dataset.interpolated[dataset.is_patient],
        )
        features = subtype_model.scaler.transform_and_impute(interpolated)[:, :visit_count].reshape(
            len(interpolated), -1
        )
        training = stacking.ClassificationDataset(
            features, subtype_model.predict(interpolated), 3, seed
        )
        fold_ids = assign_stratified_folds(training.labels, 5, np.random.default_rng(seed))
        runners["nigra"](training, features[:1])
        seconds, aucs = {}, {}
        for name, run in runners.items():
            start_time, probabilities = time.process_time(), np.empty((len(features), 3))
            with warnings.catch_warnings(action="ignore"):
                for fold in range(5):
                    probabilities[fold_ids == fold] = run(
                        training.select_rows(fold_ids != fold), features[fold_ids == fold]
                    )
            seconds[name] = time.process_time() - start_time
            aucs[name] = compute_held_out_auc(training.labels, probabilities, fold_ids)
        macro_aucs = {name: auc.estimate_macro()["value"] for name, auc in aucs.items()}
        speedup = seconds["reference"] / seconds["nigra"]
        print(
            f"separation {separation}, {features.shape}: {speedup:.1f}x",
            *(f"{name} {seconds[name]:.1f} s, AUC {macro_aucs[name]:.3f};" for name in runners),
            "difference {value:.3f} ({low:.3f} to {high:.3f})".format_map(
                aucs["nigra"].estimate_gain(aucs["reference"])
            ),
            flush=True,
        )


def compare_mixed_models(output_directory):
    """CPU time of a random-slope model, against statsmodels."""
    for participant_count in (400, 4000):
        outcome, design, participant_ids, _ = draw_longitudinal_data(0, participant_count)
        start_time = time.process_time()
        fit_mixed_model(outcome, design, participant_ids, 2)
        end_time = time.process_time()
        MixedLM(outcome, design, participant_ids, design.iloc[:, :2]).fit()
        reference_seconds = time.process_time() - end_time
        print(
            f"{participant_count} participants: {end_time - start_time:.3f} s against "
            f"{reference_seconds:.2f} s"
        )


def count_false_clusters(output_directory):
    """Verdicts of `clusters` in 100 cohorts of each family, through the scaling and the NMF."""

    def print_family(title, draw_dataset, sizes=PAPER_SIZES):
        def compute_components(seed, size):
            dataset = draw_dataset([seed, size], size)
            return compute_plane_components(dataset, fit_subtype_model(dataset), seed)

        print_verdict_counts(title, compute_components, sizes)

    for family in FAMILIES:
        print_family(family, partial(draw_from_plane, family))
    for kind in UNIMODAL_KINDS:
        print_family(
            f"three domains, {kind}",
            lambda seed, size, k=kind: draw_cohort(seed, k, size, size // 2)[0],
        )
    print_family(
        "downloads, unimodal", lambda seed, _: simulate_dataset(output_directory, seed[0], 0), [300]
    )


def check_prediction_power(output_directory):
    """How often a gain over severity, and an R² for pace, are detected at the stated values."""

    def run_subtypes(effect, seed):
        dataset = draw_cohort(seed, patient_count=300, control_count=100, level_step=0.8)[0]
        # Distinct subtypes keep the true gain alike in all cohorts. Noise lowers baseline's AUC.
        dataset.values[:, 0] += np.random.default_rng([seed, 1]).normal(0, 0.4, (400, 1))
        # A contrast between baseline items predicts later severity, and does not change their mean.
        change = zscore((dataset.values[:, 1:] - dataset.values[:, :1]).mean(axis=(1, 2)))
        dataset.values[:, 0] += effect * np.outer(change, np.resize([1, -1], len(dataset.items)))
        summary = cross_validate_ridge(dataset, fit_subtype_model(dataset), seed, 2)[1]
        gain = summary["gain_over_severity"]
        return gain["value"], gain["low"] > 0, summary["detectable_gain"]

    def run_rates(effect, seed):
        patients = draw_cohort(seed, "gaussian", 300, 0)[0]
        noise = np.random.default_rng([seed, 1]).normal(size=300)
        slopes = effect * zscore(patients.values[:, 0].mean(axis=1)) + noise
        table = pd.DataFrame({"motor": slopes}, patients.participant_ids)
        scores = predict_rates(patients, table, seed)["motor"]
        return scores["r2"]["value"], scores["r2"]["low"] > 0, scores["detectable_r2"]

    print_achieved_power("pace, 300 patients", run_rates, [0, 0.25, 0.3, 0.35], 100)
    print_achieved_power("subtypes, 300 patients", run_subtypes, [0, 0.05, 0.06, 0.07, 0.08], 50)


def measure_forecast_coverage(output_directory):
    """Coverage of 90% intervals in a second simulated download, over five pairs of seeds."""
    for separation in (0, 4):
        coverages = []
        for seed in range(5):
            training, external = (
                simulate_dataset(output_directory, 2 * seed + n, separation) for n in (0, 1)
            )
            model, external = (
                fit_model(training, ANCHORS, True),
                external.select_participants(external.is_patient),
            )
            coverages.append(
                [
                    measure_interval_coverage(model, external, *case)
                    for case in [(1, 1), (1, 0.5), (1, 0.1), (3, 1)]
                ]
            )
        print(
            f"separation {separation}: all, half and a tenth of baseline; three visits:",
            *(
                f"{values.mean():.1%} ({values.min():.1%} to {values.max():.1%})"
                for values in np.transpose(coverages)
            ),
            flush=True,
        )
