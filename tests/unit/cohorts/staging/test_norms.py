import numpy as np
import pandas as pd
import pytest

from nigra.cohorts.staging.norms import compute_putamen_ratios, look_up_upsit_percentiles


def test_look_up_upsit_percentiles_covers_both_ends_of_every_age_band(open_data):
    norms = pd.read_csv(open_data / "longitudinal/upsit_percentiles.csv")
    sexes = norms["sex"].map({"M": "male", "F": "female"})
    for ages in (norms["age_low"], norms["age_high"].fillna(99) + 0.99):
        actual = look_up_upsit_percentiles(norms["upsit"], ages, sexes)
        assert actual.tolist() == norms["upsit_pctl"].tolist()


def test_look_up_upsit_percentiles_is_missing_without_a_norm():
    scores, ages = pd.Series([20, 20, 20, None]), pd.Series([49.9, None, 60, 60])
    sexes = pd.Series(["male", "male", None, "male"])
    assert look_up_upsit_percentiles(scores, ages, sexes).isna().all()


def build_scans(control_count):
    """Baseline controls on the plane 3 - 0.02 age - 0.2 male, then a late control and a patient."""
    scans = pd.DataFrame({"age": [*np.linspace(45, 80, control_count), 60, 60]})
    is_male = (scans.index % 2 == 0) | (scans.index >= control_count)
    lowest = (3 - 0.02 * scans["age"] - 0.2 * is_male).mask(scans.index >= control_count, 0.8)
    return scans.assign(
        participant=scans.index,
        month=[-2] * control_count + [24, 0],
        group=["control"] * (control_count + 1) + ["pd"],
        sex=np.where(is_male, "male", "female"),
        putamen_left=lowest + 0.3 * is_male,
        putamen_right=lowest + 0.3 * ~is_male,
    )


def test_compute_putamen_ratios_fits_only_baseline_controls():
    ratios, fit = compute_putamen_ratios(build_scans(20))
    assert ratios.tolist() == pytest.approx([1] * 20 + [0.5, 0.5])
    assert fit["coefficients"] == pytest.approx({"intercept": 3, "age": -0.02, "male": -0.2})


def test_compute_putamen_ratios_is_missing_with_too_few_controls():
    ratios, fit = compute_putamen_ratios(build_scans(19))
    assert ratios.isna().all()
    assert fit == {"controls": 19, "min_controls": 20, "coefficients": None}
