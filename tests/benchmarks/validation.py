"""The error rates of external validation's verdicts, on simulated progression cohorts."""

from dataclasses import replace

import numpy as np

from nigra.progression.disclosure_audit import reduce_model
from nigra.progression.external.reference import add_reference
from nigra.progression.external.validation import validate_patients
from nigra.progression.model import fit_model
from tests.unit.progression.cohorts import ANCHORS, draw_cohort

REPLICATE_COUNT, TRAINING_SIZE, VALIDATION_SIZE = 100, 200, 100
# The simulated patients worsen by 0.1 a year on average.
EXTRA_YEARLY_CHANGE = 0.05


def summarize_patients(model, patients):
    summary = validate_patients(model, patients, patients.is_patient, None).build_summary()
    is_flagged = any(outcome.get("miscalibrated") for outcome in summary["outcomes"])
    return is_flagged, summary["comparison"]["is_training_cohort"]


def measure_verdict_rates(directory):
    """How often a model is called miscalibrated, and a cohort its training cohort."""
    results = {}
    for seed in range(REPLICATE_COUNT):
        training = draw_cohort(2 * seed, "skewed", TRAINING_SIZE)[0]
        external = draw_cohort(2 * seed + 1, "skewed", VALIDATION_SIZE, 0)[0]
        model = add_reference(fit_model(training, ANCHORS, False), training, None)
        model = reduce_model(model, training)
        extra_change = EXTRA_YEARLY_CHANGE * external.months[:, None] / 12
        cohorts = {
            "same population": external,
            "50% faster": replace(external, values=external.values + extra_change),
            "training cohort": training.select_participants(training.is_patient),
            "half of it": training.select_participants(np.arange(TRAINING_SIZE // 2)),
        }
        for name, patients in cohorts.items():
            results.setdefault(name, []).append(summarize_patients(model, patients))
    for name, rows in results.items():
        flagged_count, overlap_count = np.sum(rows, axis=0)
        print(f"{name}: {flagged_count} miscalibrated, {overlap_count} overlapping, of {len(rows)}")
