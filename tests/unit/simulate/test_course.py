import numpy as np
import pytest

from nigra.simulate.cohort import draw_cohort


@pytest.fixture(scope="module")
def cohort():
    return draw_cohort(4000, 4, np.random.default_rng(0))


def test_draw_cohort_treats_and_loses_severe_patients_sooner(cohort):
    patients = cohort.participants.query("arm == 'de_novo'")
    assert patients["treated_from"].corr(patients["axis1"], "spearman") < -0.3
    assert 0.5 < (patients["treated_from"] <= 12).mean() < 0.7
    has_died = np.isfinite(patients["death_month"])
    assert patients.loc[has_died, "age"].mean() > patients["age"].mean() + 4
    has_withdrawn = ~has_died & (patients["last_month"] < patients["dropout_month"])
    assert patients.loc[has_withdrawn, "motor_rate"].mean() > patients["motor_rate"].mean() + 0.2


def test_draw_cohort_raises_doses_with_motor_rate(cohort):
    visits = cohort.visits
    assert (visits["dose"] > 0).equals(visits["treated"])
    assert (visits.groupby("participant")["dose"].diff().dropna() >= 0).mean() > 0.999
    final_visits = visits.query("treated and month == 60")
    assert final_visits["dose"].corr(final_visits["motor_rate"]) > 0.6


def test_draw_cohort_has_no_visit_after_death(cohort):
    visits = cohort.visits
    assert len(visits) < len(cohort.scheduled_visits)
    assert (visits["date"] - visits["enrolled"] < visits["death_month"]).all()
