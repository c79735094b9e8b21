"""The clinical subtypes of Fereshtehnejad et al. (2017)."""

import pandas as pd

_MOTOR_SCORES = ["updrs2", "updrs3", "pigd"]
_COGNITIVE_SCORES = (
    "moca hvlt_recall hvlt_recognition hvlt_retention benton lns fluency sdmt".split()
)
_IMPAIRMENT_QUANTILE = 0.75


def assign_clinical_subtypes(z_scores: pd.DataFrame) -> pd.Series:
    """Label each row of `z_scores` mild, intermediate or diffuse malignant.

    A row that lacks a motor score, a cognitive score, rbdsq or scopa_aut is omitted.
    """
    domains = [(_MOTOR_SCORES, 1), (_COGNITIVE_SCORES, -1), (["rbdsq"], 1), (["scopa_aut"], 1)]
    composites = pd.concat(
        [sign * z_scores.filter(names).mean(axis=1) for names, sign in domains], axis=1
    ).dropna()
    is_impaired = composites > composites.quantile(_IMPAIRMENT_QUANTILE)
    has_motor_impairment, nonmotor_count = is_impaired[0], is_impaired[[1, 2, 3]].sum(axis=1)
    labels = pd.Series("intermediate", composites.index, "str")
    labels = labels.mask(~has_motor_impairment & (nonmotor_count == 0), "mild")
    return labels.mask(
        (has_motor_impairment & (nonmotor_count > 0)) | (nonmotor_count == 3), "diffuse malignant"
    )
