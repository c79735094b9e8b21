"""External validation: fit on the items and months common to two cohorts, freeze, and apply."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from nigra.array_types import IntArray
from nigra.core.categories import SUBTYPES
from nigra.exceptions import InputError, InsufficientDataError
from nigra.progression.disclosure_audit import reduce_model
from nigra.progression.evaluation.cluster_test import compute_plane_components
from nigra.progression.evaluation.cohort_comparison import (
    compare_cohorts,
    compute_baseline_measures,
)
from nigra.progression.evaluation.replication_nulls import (
    compute_follow_up_labels,
    compute_refit_ari,
    simulate_continuum_aris,
    simulate_permuted_aucs,
)
from nigra.progression.external.reference import add_reference, predict_proba_from_severity
from nigra.progression.external.validation import validate_patients
from nigra.progression.inputs.loader import ProgressionCohort
from nigra.progression.inputs.visits import Visits
from nigra.progression.model import fit_model
from nigra.progression.model_description import build_probability_columns, build_subtype_table
from nigra.progression.prediction.classification_metrics import (
    compute_calibration,
    compute_roc_curves,
    summarize_auc,
)
from nigra.progression.prediction.cross_validation import Fold
from nigra.progression.prediction.validation import compare_with_severity
from nigra.progression.preprocessing.dataset import MIN_ITEMS, LongitudinalDataset
from nigra.progression.preprocessing.inclusion import (
    PreparationLog,
    build_dataset,
    require_patients,
    select_follow_up_months,
)
from nigra.progression.trajectory_prediction import predict_early_proba
from nigra.progression.unit_checks import check_units
from nigra.stats.cluster_tests.summary import summarize_cluster_tests
from nigra.stats.intervals import Estimate, compute_percentile_range
from nigra.stats.metrics import compute_held_out_auc
from nigra.tables.visits.item_names import match_item_names

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReplicationResult:
    """The external cohort's `subtypes` and `exclusions`, and the `summary` for replication.json."""

    subtypes: pd.DataFrame
    exclusions: pd.DataFrame
    summary: dict[str, Any]


def replicate_subtypes(
    discovery: Visits,
    external: ProgressionCohort,
    *,
    months: Sequence[float],
    main_subtypes: pd.Series,
    participants: pd.DataFrame,
    anchors: Mapping[str, str],
    seed: int,
    use_stack: bool,
) -> ReplicationResult:
    """Run the replication stage.

    Parameters
    ----------
    discovery, external : the main analysis's visits, and the cohort to validate on.
    months : the main analysis's months.
    main_subtypes, anchors, seed, use_stack : as for `evaluate_frozen_model`.
    participants : the participants feature table, with both cohorts.

    Returns
    -------
    The result. If the cohorts are incompatible or too small, it has no subtypes, and the summary's
    `obstacle` gives the reason.
    """
    log = PreparationLog()
    try:
        datasets = build_shared_datasets(discovery, external, months, log)
        subtypes, summary = evaluate_frozen_model(
            *datasets, main_subtypes, anchors, seed, use_stack, participants
        )
        summary["comparison"] = compare_cohorts(
            *(compute_baseline_measures(dataset, participants) for dataset in datasets)
        )
    except InputError as error:
        subtypes = pd.DataFrame(columns=["participant", "subtype"], dtype="str")
        summary = {"obstacle": str(error)}
        logger.info("no replication in PDBP. %s", error)
    return ReplicationResult(subtypes, log.to_frame(), summary | {"flow": log.flow})


def build_shared_datasets(
    discovery: Visits,
    external_cohort: ProgressionCohort,
    months: Sequence[float],
    log: PreparationLog,
) -> tuple[LongitudinalDataset, LongitudinalDataset]:
    """Return the datasets of `discovery` and `external_cohort`, on their common items and `months`.

    `log` receives the external cohort's exclusions.
    """
    external, external_groups = external_cohort.visits, external_cohort.groups
    items = list(match_item_names(discovery.values.columns, external.values.columns))
    if len(items) < MIN_ITEMS:
        raise InsufficientDataError(
            f"The cohorts have too few shared items: {len(items)}, and the minimum is {MIN_ITEMS}. "
            "PDBP's items are matched by their PPMI names, such as NP2WALK and NHY."
        )
    discovery, external = (visits.select_items(items) for visits in (discovery, external))
    require_patients(external_groups)
    shared_months = select_follow_up_months(external, months)
    # An item that one cohort rarely has must not decide who counts as complete in the other.
    common_items = [
        build_dataset(cohort_visits.groups, cohort_visits, shared_months, PreparationLog()).items
        for cohort_visits in (discovery, external)
    ]
    items = [name for name in items if all(name in names for names in common_items)]
    discovery, external = (visits.select_items(items) for visits in (discovery, external))
    return (
        build_dataset(discovery.groups, discovery, shared_months, PreparationLog()),
        build_dataset(external_groups, external, shared_months, log),
    )


def evaluate_frozen_model(
    discovery: LongitudinalDataset,
    external: LongitudinalDataset,
    main_subtypes: pd.Series,
    anchors: Mapping[str, str],
    seed: int,
    use_stack: bool,
    participants: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Fit a model to `discovery`, and evaluate it on `external`.

    Parameters
    ----------
    discovery, external : datasets with the same months and items.
    main_subtypes : the main analysis's subtypes, indexed by participant.
    anchors : as for `fit_model`.
    seed : the seed of the null distributions, the cluster tests and the stack.
    use_stack : whether to evaluate the stacked classifier too.
    participants : the participants feature table, with both cohorts, or None.

    Returns
    -------
    One row per external patient, and the replication's figures with their null distributions.
    """
    model = add_reference(fit_model(discovery, anchors, False), discovery, participants)
    patients = external.select_participants(external.is_patient)
    if discovery.has_custom_items:
        visits = patients.values.reshape(-1, len(model.items))
        check_units(visits, len(patients.participant_ids), model, "PDBP")
    discovery_table, table = (
        build_subtype_table(dataset, model.subtype_model) for dataset in (discovery, external)
    )
    labels = table["subtype"].map(SUBTYPES.index).to_numpy()
    paired = discovery_table.merge(main_subtypes.rename("main").reset_index())
    imputed = model.subtype_model.scaler.transform_and_impute(patients.interpolated)
    table[model.axes] = model.embedding.transform(imputed)
    probabilities = {
        month: predict_early_proba(model, patients.values[:, :visit_count])
        for visit_count, month in enumerate(discovery.months[:-1].tolist(), 1)
    }
    table = table.assign(
        **{
            f"baseline_{name}": values
            for name, values in build_probability_columns(probabilities[0]).items()
        }
    )
    severity_probabilities = predict_proba_from_severity(model, patients)
    if severity_probabilities is None:
        raise InsufficientDataError("The discovery cohort's patients do not vary at baseline.")
    from_baseline = probabilities[0], severity_probabilities
    from_latent_weights = predict_early_proba(
        reduce_model(model, discovery), patients.values[:, :1]
    )
    validation = validate_patients(model, patients, patients.is_patient, participants)
    follow_up_labels = compute_follow_up_labels(patients, model.subtype_model)
    permuted_aucs = simulate_permuted_aucs(patients, model.subtype_model, probabilities[0], seed)
    # The refit must reverse-score items by the same rule as the frozen model.
    external = replace(external, has_custom_items=discovery.has_custom_items)
    continuum_aris = simulate_continuum_aris(external, model.subtype_model, seed)
    return table, {
        "obstacle": None,
        "items": len(model.subtype_model.scaler.item_indices),
        "months": model.months,
        "axes": model.axes,
        "sizes": {
            name: [int((rows["subtype"] == subtype).sum()) for subtype in SUBTYPES]
            for name, rows in [("discovery", discovery_table), ("pdbp", table)]
        },
        "ari_with_main": adjusted_rand_score(paired["subtype"], paired["main"]),
        "ari_with_refit": compute_refit_ari(external, model.subtype_model),
        "ari_without_clusters": compute_percentile_range(continuum_aris),
        "clusters": summarize_cluster_tests(
            compute_plane_components(external, model.subtype_model, seed), seed
        ),
        "by_month": [
            {
                "month": month,
                **summarize_auc(compute_held_out_auc(labels, values)),
                "roc": compute_roc_curves(labels, values),
            }
            for month, values in probabilities.items()
        ],
        **compare_with_severity(labels, *from_baseline, None, seed),
        "auc_permuted_baseline": compute_percentile_range(permuted_aucs) if permuted_aucs else None,
        "follow_up_only": {
            "auc": compute_held_out_auc(follow_up_labels, probabilities[0]).estimate_macro(),
            **compare_with_severity(follow_up_labels, *from_baseline, None, seed),
        },
        "stack": _score_stack(Fold(discovery, patients), labels, seed) if use_stack else None,
        "calibration": compute_calibration(labels, probabilities[0]),
        "latent_weights": compute_held_out_auc(labels, from_latent_weights).estimate_macro(),
        "validation": validation.build_summary(),
    }


def _score_stack(fold: Fold, labels: IntArray, seed: int) -> Estimate | None:
    # LightGBM and XGBoost are slow to import, and unnecessary with progression.stack false.
    from nigra.progression.prediction.stacking_validation import predict_stack_from_baseline

    return compute_held_out_auc(labels, predict_stack_from_baseline(fold, seed)).estimate_macro()
