"""What a DaT model stores for external validation: a cohort profile and binding ratio baselines."""

from collections.abc import Sequence

import pandas as pd

from nigra.core.validation.reference import (
    TrainingReference,
    build_cohort_profile,
    fit_linear_baseline,
)
from nigra.datscan.inputs.visit_matching import get_patient_mask
from nigra.datscan.regression.feature_sets import NUCLEI


def build_reference(
    clinical: pd.DataFrame, binding_ratios: pd.DataFrame | None, outcomes: Sequence[str]
) -> TrainingReference:
    """Return the reference for `outcomes`, from each patient's first scan.

    `clinical` and `binding_ratios` are as in `MatchedScans`.
    """
    is_patient = get_patient_mask(clinical)
    features, patients = (
        tabulate_features(clinical, binding_ratios)[is_patient],
        clinical[is_patient],
    )
    baselines = {
        name: fit_linear_baseline(
            features, patients[[name]].to_numpy(float), patients["participant"]
        )
        for name in outcomes
    }
    table = features.join(patients[list(outcomes)])[~patients["participant"].duplicated()]
    return TrainingReference(
        build_cohort_profile(table), {name: fit for name, fit in baselines.items() if fit}
    )


def tabulate_features(clinical: pd.DataFrame, binding_ratios: pd.DataFrame | None) -> pd.DataFrame:
    """Return age and sex from `clinical`, and each nucleus's lower and higher binding ratio.

    So the features do not depend on whether the scans of `binding_ratios` are mirrored.
    """
    table = clinical[["age", "male"]].astype(float)
    if binding_ratios is not None:
        for nucleus in NUCLEI:
            sides = binding_ratios[[f"{nucleus}_left", f"{nucleus}_right"]].to_numpy(float)
            label = nucleus.replace("_", " ").capitalize()
            table[f"{label} ratio, lower side"] = sides.min(axis=1)
            table[f"{label} ratio, higher side"] = sides.max(axis=1)
    return table
