from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.progression.inference import predict_cohorts
from nigra.progression.inputs.loader import ProgressionCohort
from tests.unit.progression.cohorts import build_visits


def build_cohort(dataset, **fields):
    visits = build_visits(dataset)
    return ProgressionCohort(visits.groups, visits, **fields)


def test_predict_cohorts_logs_exclusions_and_unused_data(model, new_patients):
    visits = build_visits(new_patients.select_participants(np.arange(3)))
    visits = replace(visits, values=visits.values.rename(columns={"rest1": "extra"}))
    groups = pd.Series(["pd", "control", None, "pd"], new_patients.participant_ids[:4])
    actual = predict_cohorts({"new.csv": ProgressionCohort(groups, visits)}, model)
    assert actual.tables["subtypes"]["participant"].tolist() == ["p00000", "p00002"]
    assert actual.exclusions["participant"].tolist() == ["p00001", "p00003"]
    assert actual.exclusions["reason"].is_unique
    assert actual.scored_count == 2
    *counts, remedy = actual.notes
    assert [note.rsplit(": ", 1)[1] for note in counts] == ["extra.", "1.", "1."]
    assert "items: rest1." in remedy and "progression.items" in remedy


def test_predict_cohorts_rejects_download_of_other_origin(model, new_patients):
    patient = new_patients.select_participants([0])
    with pytest.raises(InputError, match="must not be mixed"):
        predict_cohorts({"data.ppmi": build_cohort(patient, is_simulated=True)}, model)
    actual = predict_cohorts({"new.csv": build_cohort(patient)}, replace(model, simulated=True))
    assert actual.tables["forecast"]["simulated"].all()
    assert "simulated" in actual.notes[-1]
