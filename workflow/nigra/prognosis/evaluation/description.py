"""Aggregate descriptions of the training cohort and of the fitted model, for the report."""

from dataclasses import asdict
from typing import Any

import numpy as np

from nigra.array_types import FloatArray
from nigra.core.validation.reference import CohortProfile
from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.learning.history import SUMMARIES
from nigra.prognosis.learning.predictor import Predictor
from nigra.prognosis.learning.risks import MODEL

_LEADING_COUNT = 5


def describe_cohort(cohort: PrognosisCohort, profile: CohortProfile) -> dict[str, Any]:
    """Return the follow-up and number of sites of `cohort`, with its baseline `profile`."""
    follow_up = cohort.get_visit_months()["last"]
    return {
        "follow_up_quartiles": follow_up.quantile([0.25, 0.5, 0.75]).round().tolist(),
        "sites": cohort.participants["site"].nunique(),
        "characteristics": list(map(asdict, profile.features)),
    }


def rank_predictors(predictor: Predictor, cohort: PrognosisCohort) -> dict[str, Any]:
    """Return the numbers of predictors, and the leading ones of each event and score.

    A column's importance is the standard deviation in `cohort` of its terms' sum at the last
    landmark. For a score, that of its first horizon at its last landmark is used.
    """
    encoder = predictor.encoder
    features = encoder.encode_history(cohort, predictor.landmarks)
    names, indices = np.unique(
        [*encoder.columns * len(SUMMARIES), *encoder.covariates], return_inverse=True
    )

    def list_leading(coefficients: FloatArray, landmark_index: int) -> list[str]:
        terms = np.zeros((len(names), features.shape[1]))
        np.add.at(terms, indices, (features[landmark_index] * coefficients).T)
        deviations = terms.std(axis=1)
        order = np.argsort(-deviations, kind="stable")[:_LEADING_COUNT]
        return names[order[deviations[order] > 0]].tolist()

    entries = sorted(predictor.scores, key=lambda e: (e.target.landmark, -e.target.horizon))
    is_transformed = encoder.transform.curvature != 0
    return {
        "columns": len(set(encoder.columns)),
        "transformed": np.array(encoder.columns, str)[is_transformed].tolist(),
        "covariates": encoder.covariates,
        "events": {
            entry.targets[0].name: list_leading(entry.models[MODEL].event.coefficients, -1)
            for entry in predictor.events
        },
        "scores": {
            score: list_leading(
                entry.models[MODEL].coefficients, predictor.landmarks.index(entry.target.landmark)
            )
            for score, entry in {entry.target.name: entry for entry in entries}.items()
        },
    }
