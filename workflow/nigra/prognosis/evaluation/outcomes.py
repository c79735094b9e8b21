"""Join predictions to what was observed, and drop those of participants who were not at risk."""

import pandas as pd

from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.events import get_death_months
from nigra.prognosis.inputs.landmarks import get_future_values, stack_at_risk


def attach_event_outcomes(risks: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `risks` that are at risk in `events`, with their `time` and `status`."""
    landmarks = sorted(risks["landmark"].unique())
    tables = [
        stack_at_risk(rows, landmarks).assign(event=event)
        for event, rows in events.groupby("event")
    ]
    at_risk = pd.concat(tables or [stack_at_risk(events, landmarks).assign(event="")])
    keys = ["participant", "event", "landmark"]
    table = risks.merge(at_risk.reset_index()[[*keys, "time", "status"]], on=keys)
    return table.sort_values(["event", "landmark", "horizon", "participant"], ignore_index=True)


def attach_score_outcomes(forecasts: pd.DataFrame, cohort: PrognosisCohort) -> pd.DataFrame:
    """Return the rows of `forecasts` that `select_predictable` keeps, with the value `observed`."""
    forecasts = select_predictable(forecasts, cohort).assign(observed=float("nan"))
    for (score, landmark, horizon), rows in forecasts.groupby(["score", "landmark", "horizon"]):
        if score in cohort.visits:
            values = get_future_values(cohort.visits[score], landmark, horizon)
            forecasts.loc[rows.index, "observed"] = values.reindex(rows["participant"]).to_numpy()
    return forecasts.sort_values(["score", "landmark", "month", "participant"], ignore_index=True)


def select_predictable(predictions: pd.DataFrame, cohort: PrognosisCohort) -> pd.DataFrame:
    """Return the rows of participants who had a visit by the row's landmark, and had not died."""
    participants = predictions["participant"]
    death_months = get_death_months(cohort.events).reindex(participants).to_numpy()
    first_months = cohort.get_visit_months()["first"].reindex(participants).to_numpy()
    landmarks = predictions["landmark"].to_numpy()
    return predictions[(first_months <= landmarks) & ~(death_months <= landmarks)]
