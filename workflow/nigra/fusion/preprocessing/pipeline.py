"""The preprocessing pipeline, from raw views to the patients' z-scores."""

from collections.abc import Collection, Sequence

import pandas as pd

from nigra.exceptions import InsufficientDataError
from nigra.fusion.inputs.views import View
from nigra.fusion.preprocessing import filters
from nigra.fusion.preprocessing.combat import PRESERVED_COVARIATES, HarmonizedView, harmonize_sites
from nigra.fusion.preprocessing.covariate_adjustment import fit_adjustment
from nigra.fusion.preprocessing.result import MIN_PARTICIPANTS, PreprocessingResult
from nigra.fusion.preprocessing.view_preprocessor import ViewPreprocessor
from nigra.stats.unit_checks import is_half_integer

_MAX_PARTICIPANTS = 10_000
_CONTROL_GROUP = "control"
_MIN_NAMED_GROUP_SIZE = 3
_OUTLIER_WARNING_FRACTION = 0.1
_MIN_SCALE_COVERAGE = 0.9


def preprocess_views(
    views: Sequence[View],
    participants: pd.DataFrame,
    groups: Collection[str],
    drop_outliers: bool,
    partial_views: bool = False,
) -> PreprocessingResult:
    """Filter, harmonize, impute, adjust and standardize `views`.

    Parameters
    ----------
    views : the raw views.
    participants : group and any of site, field_strength, age and `PRESERVED_COVARIATES`, indexed
        by participant.
    groups, drop_outliers, partial_views : the settings of those names under `fusion`.

    Returns
    -------
    The result. With insufficient data it has a `skip_reason` and no views.
    """
    columns = ["site", "field_strength", "age", *PRESERVED_COVARIATES]
    participants = participants.sort_index().reindex(columns=columns)
    mri_views = [view.name for view in views if view.is_mri]
    result = PreprocessingResult(participants.index, partial_views, mri_views)
    result.exclusions.add_step(pd.Index([]), "In the inputs", len(participants))
    try:
        if not views:
            raise InsufficientDataError(
                "Fusion has no view. Add clinical, DaT, assay or FreeSurfer tables to "
                "data.ppmi, at least three baseline symptom measures to data.scores, or T1 scans "
                "to data.images, or list custom tables in fusion.views."
            )
        _select_patients(result, views, participants, groups)
        is_control = participants["group"] == _CONTROL_GROUP
        control_ids = participants.index[is_control].difference(result.patient_ids)
        selected_count = len(result.patient_ids)
        tables = _filter_missing_values(result, views, control_ids)
        harmonized = _harmonize_views(result, views, tables, participants)
        if drop_outliers:
            _exclude_outliers(result, harmonized, selected_count)
        result.check_patient_count()
        for view in views:
            if view.name in harmonized:
                _standardize_view(
                    result, view, harmonized[view.name], participants, control_ids, drop_outliers
                )
        _check_view_overlap(result)
    except InsufficientDataError as error:
        result.skip_reason, result.views, result.controls = str(error), {}, {}
    return result


def tabulate_flow(result: PreprocessingResult, partial_result: PreprocessingResult) -> pd.DataFrame:
    """Return the flow table of `result`, with the column partial_views_would_keep.

    It counts each step's excluded participants who remain in `partial_result`, the result of the
    same inputs with partial views.
    """
    retained_ids = [] if partial_result.skip_reason else partial_result.patient_ids
    exclusions = result.exclusions.to_frame()
    counts = exclusions.loc[exclusions["participant"].isin(retained_ids), "reason"].value_counts()
    flow = pd.DataFrame(result.exclusions.flow)
    return flow.assign(partial_views_would_keep=flow["step"].map(counts).fillna(0).astype(int))


def preprocess_scales(
    scales: Sequence[tuple[str, View]], participants: pd.DataFrame, main: PreprocessingResult
) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """Preprocess views at other resolutions, for the patients of `main`, and add notes to `main`.

    `scales` pairs the name of a main view with a view that may replace it. `participants` is as
    for `preprocess_views`. Returns each usable scale's z-scores and its main view's name.
    """
    is_control = participants["group"] == _CONTROL_GROUP
    participants = participants[participants.index.isin(main.patient_ids) | is_control]
    groups, z_scores, base_views = set(participants.loc[main.patient_ids, "group"]), {}, {}
    for base_name, view in scales:
        result = preprocess_views([view], participants, groups, drop_outliers=False)
        if base_name not in main.views or result.skip_reason or view.name in z_scores:
            main.notes.append(
                f"{view.name}: not compared, because it or its main view is unusable, or another "
                "scale has the same number of features."
            )
        elif len(result.patient_ids) < _MIN_SCALE_COVERAGE * len(main.views[base_name]):
            main.notes.append(
                f"{view.name}: not compared, because only {len(result.patient_ids)} patients have "
                f"it, under {_MIN_SCALE_COVERAGE:.0%} of those with its main view."
            )
        else:
            z_scores[view.name], base_views[view.name] = result.views[view.name], base_name
            main.notes += result.notes
    return z_scores, base_views


def _select_patients(
    result: PreprocessingResult,
    views: Sequence[View],
    participants: pd.DataFrame,
    groups: Collection[str],
) -> None:
    labels = participants["group"][~participants["group"].isin(list(groups))].fillna("unknown")
    # The flow table is shared, and a rare label may be a data entry error that identifies someone.
    labels = labels.mask(labels.map(labels.value_counts()) < _MIN_NAMED_GROUP_SIZE, "other")
    for label in sorted(set(labels)):
        result.exclude_participants(labels.index[labels == label], f"In group {label}")
    for view in views:
        for reason, reasons in view.absence_reasons.groupby(view.absence_reasons):
            result.exclude_incomplete(reasons.index, reason)
        absent_ids = result.patient_ids.difference(view.participant_ids)
        result.exclude_incomplete(absent_ids, f"Without the {view.name} view")
    result.check_patient_count()
    if len(result.patient_ids) > _MAX_PARTICIPANTS:
        raise InsufficientDataError(
            f"Fusion takes at most {_MAX_PARTICIPANTS:,} patients and was given "
            f"{len(result.patient_ids):,}. "
            "List fewer in the table named by cohort (PPMI) or data.participants (custom cohort)."
        )


def _filter_missing_values(
    result: PreprocessingResult, views: Sequence[View], control_ids: pd.Index
) -> dict[str, pd.DataFrame]:
    """Return each view's patients and controls, without sparse features and sparse patients."""
    # Every view is filtered on the same patients, so that the views' order has no effect.
    tables, selected_ids = {}, result.patient_ids
    for view in views:
        row_ids = view.participant_ids.intersection(selected_ids.union(control_ids))
        values = view.values.loc[row_ids].sort_index()
        is_patient = values.index.isin(selected_ids)
        sparse_features = filters.find_sparse_features(values[is_patient])
        values = result.drop_features(view.name, values, sparse_features, "over 20% missing")
        if not values.empty:
            sparse_ids = filters.find_sparse_participants(values[is_patient])
            result.exclude_incomplete(sparse_ids, f"Over 20% of the {view.name} view missing")
            tables[view.name] = values.drop(index=sparse_ids)
    result.check_patient_count()
    return tables


def _harmonize_views(
    result: PreprocessingResult,
    views: Sequence[View],
    tables: dict[str, pd.DataFrame],
    participants: pd.DataFrame,
) -> dict[str, HarmonizedView]:
    """Drop the small views and constant features of `tables`, and apply ComBat to MRI views."""
    harmonized = {}
    for name, values in tables.items():
        patient_rows = result.select_patient_rows(values)
        if len(patient_rows) < MIN_PARTICIPANTS:
            result.notes.append(
                f"{name}: excluded, because fewer than {MIN_PARTICIPANTS} patients have it."
            )
            continue
        constant_features = filters.find_constant_features(patient_rows)
        if not (values := result.drop_features(name, values, constant_features, "constant")).empty:
            harmonized[name] = HarmonizedView(values, "")
    for view in views:
        if view.is_mri and view.name in harmonized:
            rows = participants[PRESERVED_COVARIATES].join(view.get_batch_factors(participants))
            harmonized[view.name] = corrected = harmonize_sites(harmonized[view.name].values, rows)
            result.notes.append(f"{view.name}: {corrected.note}")
            if corrected.is_combat_applied:
                result.combat_views.append(view.name)
            absent_ids = result.select_patient_rows(tables[view.name]).index
            result.exclude_incomplete(
                absent_ids.difference(corrected.values.index),
                f"Only participant {corrected.batch_kind.membership}",
            )
    return harmonized


def _exclude_outliers(
    result: PreprocessingResult, views: dict[str, HarmonizedView], selected_count: int
) -> None:
    # All views are searched before any exclusion, so that their order has no effect.
    outliers_by_view = {
        name: filters.find_outliers(result.select_patient_rows(view.values))
        for name, view in views.items()
    }
    for name, outlier_ids in outliers_by_view.items():
        if len(outlier_ids) > _OUTLIER_WARNING_FRACTION * selected_count:
            result.notes.append(
                f"{name}: {len(outlier_ids)} outliers are over {_OUTLIER_WARNING_FRACTION:.0%} of "
                "the patients, and may be a real group. Set fusion.drop_outliers to false to "
                "retain them."
            )
        result.exclude_participants(outlier_ids, f"Outlier in the {name} view")


def _standardize_view(
    result: PreprocessingResult,
    view: View,
    harmonized: HarmonizedView,
    participants: pd.DataFrame,
    control_ids: pd.Index,
    drop_outliers: bool,
) -> None:
    """Fit the preprocessor of `view`, and store it and its z-scores in `result`."""
    patients = result.select_patient_rows(harmonized.values)
    # Before the adjustment: a constant feature's residuals would be age and sex, rescaled.
    constant_features = filters.find_constant_features(patients)
    patients = result.drop_features(view.name, patients, constant_features, "constant")
    if patients.empty:
        return
    controls = harmonized.values.reindex(control_ids)[patients.columns].dropna(how="all")
    controls = _filter_controls(controls, drop_outliers)
    covariates = view.get_covariates(participants)
    adjustment, note = fit_adjustment(patients.index, controls, covariates)
    result.notes.append(f"{view.name}: {note}")
    effects = adjustment.predict(covariates.loc[patients.index])
    medians = patients.median()
    imputed = filters.impute_columns(patients, medians)
    residuals = imputed - effects
    explained = residuals.columns[residuals.std() <= 1e-9 * patients.std()]
    residuals = result.drop_features(
        view.name, residuals, explained, "collinear with the covariates"
    )
    if residuals.empty:
        return
    names = residuals.columns
    preprocessor = ViewPreprocessor(
        view.name,
        names.tolist(),
        view.methods,
        harmonized.get_site_correction(names),
        medians[names].to_numpy(),
        adjustment.select_features(patients.columns.isin(names)),
        residuals.mean().to_numpy(),
        residuals.std(ddof=1).to_numpy(),
        is_half_integer(patients[names].fillna(0).to_numpy(float)).all(axis=0).tolist(),
    )
    result.preprocessors.append(preprocessor)
    result.views[view.name] = preprocessor.compute_z_scores(patients, covariates)
    result.unadjusted[view.name] = imputed[names] / preprocessor.standard_deviation
    controls = controls.drop(index=filters.find_sparse_participants(controls[names]))
    result.controls[view.name] = preprocessor.compute_z_scores(controls, covariates)


def _filter_controls(controls: pd.DataFrame, drop_outliers: bool) -> pd.DataFrame:
    """Return the rows of `controls` that pass the filters. Sparse features stay as columns."""
    usable = controls.drop(columns=filters.find_sparse_features(controls))
    usable = usable.drop(index=filters.find_sparse_participants(usable))
    if drop_outliers:
        usable = usable.drop(index=filters.find_outliers(usable))
    return controls.loc[usable.index]


def _check_view_overlap(result: PreprocessingResult) -> None:
    if not result.views:
        raise InsufficientDataError(
            "Every feature of every view is constant or over 20% missing; "
            "see fusion/dropped_features.tsv."
        )
    presence = result.get_view_presence()
    absent_ids = presence.index[~presence.any(axis="columns")]
    result.exclude_participants(absent_ids, "Without any usable view")
    # Groups with no view in common could only be distinguished by which views they lack.
    if (complete_count := presence.all(axis="columns").sum()) < MIN_PARTICIPANTS:
        raise InsufficientDataError(
            f"fusion.partial_views needs {MIN_PARTICIPANTS} patients with every view, and there "
            f"are {complete_count}. Remove the rarest view, {presence.sum().idxmin()}."
        )
