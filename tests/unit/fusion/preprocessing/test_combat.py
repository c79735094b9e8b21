import numpy as np
import pandas as pd
import pytest

from nigra.fusion.preprocessing.combat import PRESERVED_COVARIATES, harmonize_sites


def draw_sites(sites, groups):
    """Patients lie 2 below controls, and site b lies 1 above the others."""
    participants = pd.DataFrame(np.nan, range(len(sites)), PRESERVED_COVARIATES).assign(
        site=sites, group=groups
    )
    shifts = (participants["site"] == "b") - np.where(participants["group"] == "pd", 2.0, 0)
    noise = np.random.default_rng(0).normal(size=(len(sites), 12))
    return pd.DataFrame(noise).add(shifts, axis="index"), participants


def test_harmonize_sites_preserves_group_difference_confounded_with_site():
    values, participants = draw_sites(np.repeat(list("abc"), 40), ["pd"] * 80 + ["control"] * 40)
    result = harmonize_sites(values, participants)
    before, after = (table.mean(axis="columns") for table in (values, result.values))
    assert after[80:].mean() - after[:80].mean() == pytest.approx(
        before[80:].mean() - before[:80].mean()
    )
    assert after[:40].mean() == pytest.approx(after[40:80].mean(), abs=0.1)
    assert "are confounded" in result.note


def test_harmonize_sites_stores_no_site_under_five_participants():
    values, participants = draw_sites(np.repeat(list("abc"), [20, 5, 4]), ["pd"] * 29)
    assert harmonize_sites(values, participants).get_site_correction(values.columns).names == [
        "a",
        "b",
    ]
