"""Everything that is fitted to one training fold: the encoder and the model of every target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.leakage import find_outcome_columns
from nigra.prognosis.inputs.plan import PredictionPlan, Target
from nigra.prognosis.learning.design import build_training_set
from nigra.prognosis.learning.forecasts import (
    FORECAST_BASELINES,
    ForecastModel,
    fit_forecast_models,
)
from nigra.prognosis.learning.history import HistoryEncoder
from nigra.prognosis.learning.risks import MODEL, RISK_BASELINES, RiskModel, fit_risk_models

RISK_COLUMNS = ["participant", "event", "landmark", "horizon", "risk"]
FORECAST_COLUMNS = ["participant", "score", "landmark", "month", "value", "low", "high"]


@dataclass(frozen=True)
class EventModels:
    """The `models` of one event by name (MODEL and baselines), and the `targets` they predict."""

    targets: list[Target]
    models: dict[str, RiskModel]


@dataclass(frozen=True)
class ScoreModels:
    """The `models` of one `target` by name: MODEL and baselines."""

    target: Target
    models: dict[str, ForecastModel]


@dataclass(frozen=True)
class Predictor:
    """The models of `events` and `scores`, which take the features of `encoder` at `landmarks`."""

    landmarks: list[float]
    encoder: HistoryEncoder
    events: list[EventModels]
    scores: list[ScoreModels]

    def predict_risks(self, features: FloatArray, participants: pd.Index) -> pd.DataFrame:
        """Return RISK_COLUMNS for every target and participant, whether at risk or not.

        `features` are those of `participants`, from `encoder.encode_history` at `landmarks`. Each
        baseline adds a column of its name.
        """
        targets, blocks = [], []
        for entry in self.events:
            for landmark, group in groupby(entry.targets, lambda target: target.landmark):
                index, landmark_targets = self.landmarks.index(landmark), list(group)
                horizons = [target.horizon for target in landmark_targets]
                risks = [
                    model.predict_risks(features[index], index, horizons)
                    for model in entry.models.values()
                ]
                targets += landmark_targets
                blocks += list(np.transpose(risks))
        names = self.events[0].models if self.events else [MODEL]
        columns = ["risk" if name == MODEL else name for name in names]
        return _tabulate_blocks(participants, "event", targets, blocks, columns)

    def predict_forecasts(self, features: FloatArray, participants: pd.Index) -> pd.DataFrame:
        """As `predict_risks`, for FORECAST_COLUMNS and `horizon`.

        Each baseline adds a column of its name, and its limits with the suffixes _low and _high.
        """
        blocks = [
            np.hstack(
                [
                    model.predict_values(features[self.landmarks.index(entry.target.landmark)])
                    for model in entry.models.values()
                ]
            )
            for entry in self.scores
        ]
        columns = [
            column
            for name in (self.scores[0].models if self.scores else [MODEL])
            for column in get_forecast_columns(name)
        ]
        targets = [entry.target for entry in self.scores]
        table = _tabulate_blocks(participants, "score", targets, blocks, columns)
        return table.assign(month=table["landmark"] + table["horizon"])


def get_forecast_columns(name: str) -> list[str]:
    """Return the columns of the forecast and its two limits, for the model or baseline `name`."""
    return ["value", "low", "high"] if name == MODEL else [name, f"{name}_low", f"{name}_high"]


def fit_predictor(
    cohort: PrognosisCohort,
    plan: PredictionPlan,
    risk_baselines: Sequence[str] = RISK_BASELINES,
    forecast_baselines: Sequence[str] = FORECAST_BASELINES,
) -> Predictor:
    """Fit the targets of `plan`, with the named baselines, to the training `cohort` alone."""
    outcome_columns = find_outcome_columns(cohort, [*plan.trusted_columns, *plan.scores])
    cohort = replace(cohort, visits=cohort.visits.drop(columns=list(outcome_columns)))
    training = build_training_set(cohort, plan.scores, plan.landmarks, max(plan.horizons))
    rows_by_event = dict(iter(cohort.events.groupby("event")))
    events = [
        EventModels(
            list(targets),
            fit_risk_models(
                training,
                rows_by_event.get(event, cohort.events[:0]),
                plan.landmarks,
                max(plan.horizons),
                risk_baselines,
            ),
        )
        for event, targets in groupby(plan.risks, lambda target: target.name)
    ]
    fits = {
        (score, horizon): fit_forecast_models(
            training, score, plan.landmarks, horizon, forecast_baselines
        )
        for score, horizon in dict.fromkeys((t.name, t.horizon) for t in plan.forecasts)
    }
    scores = [
        ScoreModels(target, models)
        for target in plan.forecasts
        if (models := fits[target.name, target.horizon].get(target.landmark))
    ]
    return Predictor(plan.landmarks, training.encoder, events, scores)


def _tabulate_blocks(
    participants: pd.Index,
    name_column: str,
    targets: list[Target],
    blocks: list[FloatArray],
    columns: list[str],
) -> pd.DataFrame:
    """Stack `blocks`, one of shape (n_participants, n_columns) for each of `targets`."""
    keys = pd.DataFrame(map(vars, targets), columns=["name", "landmark", "horizon"])
    keys = keys.astype({"name": "str", "landmark": float, "horizon": float})
    table = keys.rename(columns={"name": name_column}).take(
        np.repeat(keys.index, len(participants))
    )
    table.insert(
        0, "participant", participants.take(np.tile(np.arange(len(participants)), len(targets)))
    )
    table[columns] = np.reshape(blocks, (-1, len(columns)))
    return table.reset_index(drop=True)
