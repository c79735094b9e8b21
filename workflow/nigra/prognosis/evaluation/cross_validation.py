"""Out-of-fold predictions. A participant's fold depends on the identifier alone.

Stratifying the folds by outcome would let a participant's future change their own prediction.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nigra.prognosis.evaluation.disclosure_audit import attempt_recovery
from nigra.prognosis.evaluation.outcomes import attach_event_outcomes, attach_score_outcomes
from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.plan import PredictionPlan
from nigra.prognosis.learning.predictor import fit_predictor
from nigra.stats.disclosure import Recovery
from nigra.stats.model_selection import assign_hashed_fold, iterate_folds


@dataclass(frozen=True)
class CrossValidation:
    """The out-of-fold `risks` and `forecasts`, with baselines and outcomes.

    `recoveries` has the results of `attempt_recovery` for each fold.
    """

    risks: pd.DataFrame
    forecasts: pd.DataFrame
    recoveries: list[list[Recovery]]


def cross_validate(
    cohort: PrognosisCohort, plan: PredictionPlan, fold_count: int
) -> CrossValidation:
    """Predict the targets of `plan` for each of `fold_count` folds of `cohort` from the others."""
    participants = cohort.participants.index
    fold_ids = np.array([assign_hashed_fold(name, fold_count) for name in participants])
    risks, forecasts, recoveries = [], [], []
    for fold, (is_training, is_test) in enumerate(iterate_folds(fold_ids)):
        predictor = fit_predictor(cohort.select_participants(participants[is_training]), plan)
        features = predictor.encoder.encode_history(cohort, plan.landmarks)
        fold_risks = predictor.predict_risks(features[:, is_test], participants[is_test])
        risks.append(fold_risks.assign(fold=fold))
        forecasts.append(predictor.predict_forecasts(features[:, is_test], participants[is_test]))
        recoveries.append(attempt_recovery(predictor, features[-1], is_training))
    return CrossValidation(
        attach_event_outcomes(pd.concat(risks, ignore_index=True), cohort.events),
        attach_score_outcomes(pd.concat(forecasts, ignore_index=True), cohort),
        recoveries,
    )
