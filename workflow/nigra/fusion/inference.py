"""Inference: the biotypes and axes of new participants, from a saved model."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.exclusions import ExclusionLog
from nigra.core.modeling.prediction import PredictionResult, describe_model_origin
from nigra.exceptions import InputError, InsufficientDataError
from nigra.fusion.inputs.cohort_views import build_cohort_views
from nigra.fusion.inputs.feature_tables import FEATURE_TABLE_NAMES
from nigra.fusion.inputs.loader import FusionInputs, read_custom_views
from nigra.fusion.inputs.mri_views import build_mri_views
from nigra.fusion.inputs.sources import ViewSources
from nigra.fusion.inputs.views import View
from nigra.fusion.model import FusionModel, Projection
from nigra.fusion.preprocessing.batches import build_batch_keys, match_batches
from nigra.fusion.preprocessing.filters import MAX_MISSING_FRACTION, find_sparse_participants
from nigra.fusion.preprocessing.view_preprocessor import ViewPreprocessor
from nigra.stats.unit_checks import MAX_RATING, ReferenceRange, find_unit_mismatch, is_half_integer
from nigra.tables.columns.unused import describe_unused_columns
from nigra.tables.parsing.text import normalize_name
from nigra.tables.settings import TableSettings

# A value beyond this z-score is a data entry error, unless many of the participant's values are.
_MAX_Z_SCORE = 6
# A feature was measured by another method if a batch's median z-score exceeds this.
_MAX_MEDIAN_Z_SCORE, _MIN_BATCH_SIZE = 4, 5
_MIN_RATING_VIEW_FEATURES = 4
_MAX_LISTED_FEATURES = 10


class ScoredViews(NamedTuple):
    """A `prediction`, and each view's `z_scores` for its rows, with NaN for an absent view."""

    prediction: PredictionResult
    z_scores: list[FloatArray]


def load_model_sources(
    model: FusionModel,
    paths: Mapping[str, str],
    cohort_names: Sequence[str],
    view_paths: Mapping[str, str],
    settings: TableSettings,
) -> ViewSources:
    """Read the inputs for `model`. `paths` are the rule's inputs, as `get_view_inputs` names them.

    `cohort_names`, `view_paths` and `settings` are passed to `ViewSources.load`.
    """
    t1_keys = ["t1_scans", "t1_thickness", "t1_volumes", "t1_summary"]
    return ViewSources.load(
        {name: paths.get(f"{name}_table") for name in FEATURE_TABLE_NAMES},
        list(cohort_names),
        view_paths,
        settings.with_features(model.feature_names),
        morphometry_paths=[paths[key] for key in t1_keys if key in paths],
        import_summary_path=paths.get("imported"),
    )


def predict_biotypes(
    model: FusionModel, sources: ViewSources, groups: Sequence[str]
) -> PredictionResult:
    """Predict, with `model`, the biotypes and axes of the participants of `sources` in `groups`.

    The custom views must have been read with `model.feature_names` as feature columns. The result
    is that of `score_views`.
    """
    return score_views(model, build_model_inputs(model, sources, groups))


def score_views(model: FusionModel, inputs: FusionInputs) -> PredictionResult:
    """Apply `model` to each patient of `inputs` who has any of its views.

    The result's table "biotypes" has the columns participant, biotype, p_<n>, axis<n>,
    axis<n>_se, views and simulated. Raises InputError if nobody can be scored, or if a feature is
    in other units than in training.
    """
    return apply_model(model, inputs).prediction


def apply_model(model: FusionModel, inputs: FusionInputs) -> ScoredViews:
    """As `score_views`, with the z-scores from which `model` made the prediction for `inputs`."""
    columns = ["group", "site", "field_strength", "age", "sex"]
    participants = inputs.participants.reindex(columns=columns).sort_index()
    is_patient = participants["group"].fillna(inputs.groups[0]).isin(inputs.groups)
    if not is_patient.any():
        raise InputError(
            f"No participant belongs to fusion.groups ({', '.join(inputs.groups)}). "
            "Set it to the group of the patients to score."
        )
    notes: list[str] = []
    views, z_scores = {view.name.casefold(): view for view in inputs.views}, {}
    is_rescaled = pd.DataFrame(
        False, participants.index, [preprocessor.name for preprocessor in model.preprocessors]
    )
    for preprocessor in model.preprocessors:
        values = pd.DataFrame(columns=preprocessor.features, dtype=float)
        if view := views.pop(preprocessor.name.casefold(), None):
            values, rescaled_ids = _preprocess_view(
                preprocessor, view, participants[is_patient], notes
            )
            is_rescaled.loc[rescaled_ids, preprocessor.name] = True
        z_scores[preprocessor.name] = values.reindex(participants.index)
    notes += [
        f"{view.name}: ignored, because the model has no view of this name."
        for view in views.values()
    ]
    presence = pd.DataFrame({name: values.iloc[:, 0].notna() for name, values in z_scores.items()})
    if not presence.any(axis=None):
        notes = inputs.notes + notes
        raise InsufficientDataError(
            f"No patient in the inputs has any of the fusion model's views, which are "
            f"{', '.join(z_scores)}. {''.join(f'{note} ' for note in notes)}Provide the views "
            "under those names, with the training features. If this cohort lacks some features, "
            "train again with their columns in data.ignored_columns."
        )
    reasons = pd.Series("Has none of the model's views", participants.index)
    for view in inputs.views:
        reasons.update(view.absence_reasons)
    reasons = reasons.mask(presence.any(axis="columns")).mask(~is_patient, "Not in fusion.groups")
    reasons = reasons.mask(is_rescaled.any(axis="columns"), "Outside the training distribution")
    if not (is_scored := reasons.isna()).any():
        raise InputError(
            f"Every patient's values in {', '.join(presence.columns[is_rescaled.any()])} are "
            "outside the fusion model's training distribution. Convert them to the same units as "
            "in training."
        )
    arrays = [_limit_values(name, values[is_scored], notes) for name, values in z_scores.items()]
    table = _tabulate_projection(model.projector.project_views(arrays), presence[is_scored])
    exclusions = ExclusionLog()
    exclusions.add_reasons(reasons)
    exclusions.rows += inputs.exclusions.rows
    input_notes = inputs.notes + describe_unused_columns(inputs.unused_columns)
    prediction = PredictionResult(
        {"biotypes": table.assign(simulated=model.simulated)},
        exclusions.to_frame(),
        input_notes + notes + describe_model_origin(model),
        len(table),
    )
    return ScoredViews(prediction, arrays)


def build_model_inputs(
    model: FusionModel, sources: ViewSources, groups: Sequence[str]
) -> FusionInputs:
    """Build the views of `sources` with the methods and regions that `model` was fitted on."""
    features, preprocessors = sources.features, model.preprocessors
    volume_adjusted_views = [
        preprocessor.name
        for preprocessor in preprocessors
        if "intracranial volume" in preprocessor.adjustment.covariates
    ]
    inputs = read_custom_views(
        features.get("participants"), sources.custom_views, volume_adjusted_views, groups
    )
    if "scores" in features:
        model.check_origin(sources.is_cohort_simulated)
        methods = {name: method for view in preprocessors for name, method in view.methods.items()}
        cohort_views = build_cohort_views(features, inputs.participants.index, [], methods)
        inputs.views[:0] = [view for view in cohort_views if len(view.participant_ids)]
    mri = build_mri_views(sources.morphometry, inputs, features.get("scores"))
    if mri.views and sources.morphometry and sources.morphometry.is_simulated:
        model.check_origin(True)
    # The atlas that has the model's regions is used. Of equally named views, the last is used.
    required_regions = {
        preprocessor.name: set(preprocessor.features)
        for preprocessor in preprocessors
        if preprocessor.name not in sources.custom_views
    }
    inputs.views += [
        view
        for view in [*mri.views, *mri.scales]
        if view.name in required_regions and required_regions[view.name] <= set(view.values)
    ]
    for preprocessor, view in product(preprocessors, mri.views):
        if view.name == preprocessor.name and preprocessor.methods not in ({}, view.methods):
            raise InputError(
                f"The model's {view.name} was measured with {preprocessor.methods[view.name]}, and "
                f"these scans with {view.methods[view.name]}. "
                "Run morphometry with the training run's atlases and settings. A model that names "
                "no projection thickness needs morphometry.thickness: direct, and one that names "
                "no refined volumes needs morphometry.volumes: whole_brain."
            )
    return inputs


def _preprocess_view(
    preprocessor: ViewPreprocessor, view: View, patients: pd.DataFrame, notes: list[str]
) -> tuple[pd.DataFrame, pd.Index]:
    """Return the z-scores of `patients` in `view`, and those whose values are in other units."""
    name, features = preprocessor.name, preprocessor.features
    spellings = {normalize_name(feature): feature for feature in features}
    values = view.values.rename(
        columns=lambda column: (
            column if column in features else spellings.get(normalize_name(column), column)
        )
    )
    if len(unused := values.columns.difference(features, sort=False)) and not view.methods:
        notes.append(f"{name}: ignored, as not among the model's features: {', '.join(unused)}.")
    values = values.reindex(view.participant_ids.intersection(patients.index), columns=features)
    if len(values) and len(absent := values.columns[values.isna().all()]):
        ellipsis = " ..." if len(absent) > _MAX_LISTED_FEATURES else ""
        names = ", ".join(absent[:_MAX_LISTED_FEATURES])
        notes.append(f"{name}: missing for every patient: {names}{ellipsis}.")
    if len(sparse_ids := find_sparse_participants(values)):
        notes.append(
            f"{name}: not used for patients with over 20% missing (n = {len(sparse_ids)})."
        )
    values, covariates = values.drop(index=sparse_ids), view.get_covariates(patients)
    factors = view.get_batch_factors(patients).loc[values.index]
    sites = _match_stored_batches(preprocessor, factors, notes)
    if imputed_count := preprocessor.adjustment.lacks_covariate(covariates.loc[values.index]).sum():
        notes.append(
            f"{name}: missing covariates imputed by the training mean (n = {imputed_count})."
        )
    values = preprocessor.site_correction.transform(values, sites)
    z_scores = preprocessor.compute_z_scores(values, covariates).astype(np.float64)
    return z_scores, _check_units(preprocessor, values, z_scores)


def _match_stored_batches(
    preprocessor: ViewPreprocessor, factors: pd.DataFrame, notes: list[str]
) -> pd.Series:
    """Return the stored correction's name for each row of `factors`, and note inexact matches."""
    keys, stored_names = build_batch_keys(factors), preprocessor.site_correction.names
    matches = match_batches(keys, stored_names)
    is_approximate = matches["level"] != keys.notna().idxmax(axis="columns")
    for level, count in matches.loc[is_approximate, "level"].value_counts().items():
        notes.append(
            f"{preprocessor.name}: harmonized by {level} where the model has no closer match "
            f"(n = {count})."
        )
    if stored_names and (uncorrected_count := matches["name"].isna().sum()):
        notes.append(
            f"{preprocessor.name}: not harmonized where the model lacks the site and scanner "
            f"(n = {uncorrected_count})."
        )
    return matches["name"]


def _check_units(
    preprocessor: ViewPreprocessor, values: pd.DataFrame, z_scores: pd.DataFrame
) -> pd.Index:
    """Return the participants whose `values` are in other units; raise if an entire feature is."""
    medians, margins = preprocessor.medians, 2 * preprocessor.standard_deviation
    is_integer = np.array(preprocessor.is_integer or _infer_integer_features(medians))
    reference = ReferenceRange(medians - margins, medians, medians + margins, is_integer)
    mismatch = find_unit_mismatch(values.to_numpy(float), reference, len(values))
    is_shifted = (abs(z_scores.median()) > _MAX_MEDIAN_Z_SCORE) & (len(values) >= _MIN_BATCH_SIZE)
    is_shifted &= ~(is_integer & values.median().between(0, MAX_RATING))
    if len(names := values.columns[mismatch.features | is_shifted.to_numpy()]):
        raise InputError(
            f"View {preprocessor.name}: the features {', '.join(names[:_MAX_LISTED_FEATURES])} do "
            f"not match the fusion model's training distribution. The median of {names[0]} is "
            f"{values[names[0]].median():.3g}, and was {medians[values.columns == names[0]][0]:.3g}"
            " in training. Convert them to the same units, or remove the view from the inputs."
        )
    rescaled_fraction = (mismatch.suspect & (abs(z_scores.to_numpy()) > _MAX_Z_SCORE)).mean(axis=1)
    return values.index[mismatch.rows | (rescaled_fraction > MAX_MISSING_FRACTION)]


def _infer_integer_features(medians: FloatArray) -> list[bool]:
    """One median may be an integer by chance, but not all the `medians` of a view."""
    is_rating_view = len(medians) >= _MIN_RATING_VIEW_FEATURES and is_half_integer(medians).all()
    return [bool(is_rating_view)] * len(medians)


def _limit_values(view_name: str, z_scores: pd.DataFrame, notes: list[str]) -> FloatArray:
    """Impute isolated extreme `z_scores` by the mean, and clip those of an extreme patient."""
    is_extreme = abs(z_scores) > _MAX_Z_SCORE
    has_few_extremes = is_extreme.mean(axis="columns") <= MAX_MISSING_FRACTION
    is_isolated = is_extreme[has_few_extremes].reindex_like(is_extreme).eq(True)
    treatments = {"were imputed": is_isolated, "were clipped": is_extreme & ~is_isolated}
    for treatment, mask in treatments.items():
        if mask.any(axis=None):
            names = ", ".join(z_scores.columns[mask.any()][:_MAX_LISTED_FEATURES])
            notes.append(f"{view_name}: values with |z| > {_MAX_Z_SCORE} {treatment}, in {names}.")
    return z_scores.mask(is_isolated, 0).clip(-_MAX_Z_SCORE, _MAX_Z_SCORE).to_numpy()


def _tabulate_projection(projection: Projection, presence: pd.DataFrame) -> pd.DataFrame:
    biotypes = projection.probabilities.argmax(axis=1) + 1
    columns = {"participant": presence.index, "biotype": biotypes}
    for pattern, values in zip(["p_{}", "axis{}", "axis{}_se"], projection, strict=True):
        columns |= {pattern.format(number): column for number, column in enumerate(values.T, 1)}
    columns["views"] = [", ".join(presence.columns[row]) for row in presence.to_numpy()]
    return pd.DataFrame(columns)
