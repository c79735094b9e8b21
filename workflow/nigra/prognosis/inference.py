"""Apply a saved model to new participants: the stage of the target predict."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nigra.core.exclusions import ExclusionLog
from nigra.core.modeling.prediction import PredictionResult, describe_model_origin
from nigra.prognosis.evaluation.outcomes import select_predictable
from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.landmarks import get_last_values
from nigra.prognosis.inputs.plan import Target
from nigra.prognosis.inputs.preparation import is_custom_cohort, load_cohort, rename_columns
from nigra.prognosis.learning.history import tabulate_covariates
from nigra.prognosis.learning.predictor import FORECAST_COLUMNS, RISK_COLUMNS
from nigra.prognosis.model import SavedPrognosis, TargetReference
from nigra.prognosis.unit_checks import check_units
from nigra.stats.survival.incidence import CENSORED
from nigra.tables.table import Table


@dataclass(frozen=True)
class Predictions:
    """The `risks` and `forecasts` of every target, with baselines, for the scored `cohort`."""

    cohort: PrognosisCohort
    risks: pd.DataFrame
    forecasts: pd.DataFrame
    log: ExclusionLog
    notes: list[str]


def apply_model(
    model: SavedPrognosis,
    features: Mapping[str, pd.DataFrame],
    events_table: Table | None,
    is_simulated: bool,
) -> Predictions:
    """Predict at every landmark by which a participant has a value that `model` reads.

    `features` and `events_table` are as for `load_cohort`, and `is_simulated` is the origin of the
    import. Raises InputError for data of another origin or in other units than the model's.
    """
    # A user's table has no marker of its origin.
    model.check_origin(None if is_custom_cohort(features) and not is_simulated else is_simulated)
    predictor = model.predictor
    loaded = load_cohort(features, events_table, model.groups)
    cohort, log = rename_columns(loaded.cohort, model.columns), loaded.log
    absent_columns = [name for name in model.columns if name not in cohort.visits]
    visits = cohort.visits.reindex(columns=model.columns).dropna(how="all")
    known_visits = visits[visits.index.get_level_values("month") <= max(predictor.landmarks)]
    is_scored = cohort.participants.index.isin(known_visits.index.unique("participant"))
    reason = f"none of the model's scores or items by month {max(predictor.landmarks):g}"
    log.add_step(cohort.participants.index[~is_scored], reason, int(is_scored.sum()))
    cohort = PrognosisCohort(cohort.participants, visits, cohort.events)
    cohort = cohort.select_participants(cohort.participants.index[is_scored])
    if is_scored.any():
        check_units(known_visits, model.ranges)

    notes = describe_model_origin(model)
    if absent_columns:
        notes.append(
            f"The input lacks {len(absent_columns)} of the prognosis model's {len(model.columns)} "
            "scores and items. They count as average, so the accuracy may be lower and the "
            "intervals too narrow."
        )
    values = predictor.encoder.encode_history(cohort, predictor.landmarks)
    risks = predictor.predict_risks(values, cohort.participants.index)
    forecasts = predictor.predict_forecasts(values, cohort.participants.index)
    return Predictions(
        cohort, select_predictable(risks, cohort), select_predictable(forecasts, cohort), log, notes
    )


def predict_participants(
    model: SavedPrognosis,
    features: Mapping[str, pd.DataFrame],
    events_table: Table | None,
    is_simulated: bool,
) -> PredictionResult:
    """Return the tables of the target predict. The arguments are as for `apply_model`.

    Each participant is predicted at the landmarks up to the first that covers all their visits.
    An event that has occurred by a landmark, or whose competing event has, gets no risk there.
    `features` also has the table stages.
    """
    predictions = apply_model(model, features, events_table, is_simulated)
    cohort, landmarks = predictions.cohort, np.array(model.predictor.landmarks)
    last_months = cohort.get_visit_months()["last"]
    final_landmarks = pd.Series(
        landmarks[landmarks.searchsorted(last_months).clip(max=len(landmarks) - 1)],
        last_months.index,
    )
    risks, forecasts = (
        table[table["landmark"] <= final_landmarks[table["participant"]].to_numpy()]
        for table in (predictions.risks, predictions.forecasts)
    )
    ended = cohort.events[cohort.events["status"] != CENSORED]
    end_months = risks.join(
        ended.set_index(["participant", "event"])["month"], on=["participant", "event"]
    )["month"]
    risks = risks[~(end_months <= risks["landmark"])]
    risks = risks.assign(percentile=_compute_percentiles(risks, "event", "risk", model.risks))
    forecasts = forecasts.assign(last_value=_get_last_scores(forecasts, cohort))
    forecasts["percentile"] = _compute_percentiles(
        forecasts, "score", "last_value", model.forecasts
    )

    latest_landmarks = pd.concat([risks, forecasts]).groupby("participant")["landmark"].max()
    reason = "no event or score can be predicted at a landmark that the participant has reached"
    unscored = cohort.participants.index.difference(latest_landmarks.index)
    predictions.log.add_participants(unscored, reason)
    scores = sorted({entry.target.name for entry in model.predictor.scores})
    observed = cohort.visits[scores].melt(var_name="score", ignore_index=False).dropna()
    tables = {
        "risks": risks[[*RISK_COLUMNS, "percentile"]].sort_values(RISK_COLUMNS[:4]),
        "forecasts": forecasts[[*FORECAST_COLUMNS, "last_value", "percentile"]].sort_values(
            FORECAST_COLUMNS[:4]
        ),
        "observed": observed.reset_index(),
        "participants": _describe_participants(model, cohort, latest_landmarks, features["stages"]),
    }
    tables = {name: table.reset_index(drop=True) for name, table in tables.items()}
    return PredictionResult(
        tables, predictions.log.to_frame(), predictions.notes, len(latest_landmarks)
    )


def _get_last_scores(forecasts: pd.DataFrame, cohort: PrognosisCohort) -> pd.Series:
    values = pd.Series(np.nan, forecasts.index)
    for (score, landmark), rows in forecasts.groupby(["score", "landmark"]):
        last_values = get_last_values(cohort.visits[score], landmark)
        values[rows.index] = last_values.reindex(rows["participant"]).to_numpy()
    return values


def _compute_percentiles(
    table: pd.DataFrame, name_column: str, value_column: str, references: list[TargetReference]
) -> pd.Series:
    by_target = {reference.target: reference for reference in references}
    percentiles = pd.Series(np.nan, table.index)
    for key, values in table.groupby([name_column, "landmark", "horizon"])[value_column]:
        if reference := by_target.get(Target(*key)):
            percentiles[values.index] = reference.compute_percentiles(values.to_numpy())
    return percentiles


def _describe_participants(
    model: SavedPrognosis, cohort: PrognosisCohort, landmarks: pd.Series, stages: pd.DataFrame
) -> pd.DataFrame:
    """Return each participant's latest landmark, with the stage, events and missing inputs then."""

    def select_known(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["month"] <= landmarks.reindex(rows["participant"]).to_numpy()]

    table = landmarks.to_frame().join(cohort.participants[["group", "sex", "age"]])
    table["last_visit_month"] = cohort.get_visit_months()["last"]
    stage_columns = {
        "nsd_stage_prospective": "nsd_stage",
        "upsit_percentile": "upsit_percentile",
        "putamen_ratio": "putamen_ratio",
    }
    last_stages = (
        select_known(stages)
        .sort_values("month", kind="stable")
        .drop_duplicates("participant", keep="last")
    )
    table = table.join(
        last_stages.set_index("participant")[list(stage_columns)].rename(columns=stage_columns)
    )
    reached = (
        select_known(cohort.events.query("status == 1")).groupby("participant")["event"].agg(list)
    )
    table["reached"] = [reached.get(name, []) for name in table.index]

    keys = cohort.visits.index.to_frame(index=False)
    has_value = cohort.visits.iloc[select_known(keys).index].notna().groupby("participant").any()
    covariates = model.predictor.encoder.covariates
    has_covariate = tabulate_covariates(cohort.participants, covariates)[covariates].notna()
    is_missing = ~pd.concat(
        [has_covariate.loc[table.index], has_value.loc[table.index]], axis="columns"
    )
    table["missing"] = [list(is_missing.columns[row]) for row in is_missing.to_numpy(bool)]
    return table.reset_index()
