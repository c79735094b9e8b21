"""Harmonization by scanner, from ComBat's batches to the biotypes and inference."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nigra.fusion.inference import _preprocess_view
from nigra.fusion.inputs.sources import ViewSources
from nigra.fusion.inputs.views import SCANNER_COLUMNS, View, to_wide
from nigra.fusion.preprocessing.batches import assign_batches, build_batch_keys, match_batches
from nigra.fusion.preprocessing.pipeline import preprocess_views
from tests.unit.fusion.cohorts import draw_morphometry
from tests.unit.fusion.preprocessing.test_cohort import prepare_sources

PRISMA, SKYRA = ("Siemens", "Siemens prisma 3 T", 3.0), ("Siemens", "Siemens skyra 3 T", 3.0)
SIGNA, ACHIEVA = ("GE", "GE signa 1.5 T", 1.5), ("Philips", "Philips achieva 1.5 T", 1.5)
TERRA, UNKNOWN = ("Siemens", "Siemens terra 7 T", 7.0), (None, None, None)


def build_rows(*groups):
    """Return participants for `groups` of a count, a site and a scanner."""
    rows = [(site, *scanner) for count, site, scanner in groups for _ in range(count)]
    return pd.DataFrame(rows, columns=["site", *SCANNER_COLUMNS]).rename(index="p{:03}".format)


@pytest.mark.parametrize(
    ("groups", "expected_counts"),
    [
        ([(6, "a", UNKNOWN), (2, "b", UNKNOWN), (1, "c", UNKNOWN)], {"a": 6, "b": 2, "c": 1}),
        ([(9, None, PRISMA), (2, None, SKYRA), (5, None, SIGNA)], {PRISMA[1]: 11, SIGNA[1]: 5}),
        ([(3, None, SIGNA), (3, None, ACHIEVA), (2, None, TERRA)], {"1.5 T": 6, "7 T": 2}),
        (
            [(6, "a", PRISMA), (1, "a", UNKNOWN), (2, "a", SIGNA), (1, "b", PRISMA)],
            {f"a, {PRISMA[1]}": 8, "a, 1.5 T": 2},
        ),
        ([(5, None, PRISMA), (3, None, UNKNOWN)], {PRISMA[1]: 5}),
        (
            [
                (5, None, ("GE", "GE signa", 1.5)),
                (1, None, SIGNA),
                (5, None, ("GE", "GE signa", 3)),
            ],
            {SIGNA[1]: 6, "GE signa 3 T": 5},
        ),
    ],
)
def test_assign_batches_pools_small_groups_with_the_most_similar(groups, expected_counts):
    batches = assign_batches(build_batch_keys(build_rows(*groups)))
    assert batches.value_counts().to_dict() == expected_counts


@settings(max_examples=15, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(1, 6),
            st.sampled_from(["a", "b", None]),
            st.sampled_from([PRISMA, SKYRA, SIGNA, ACHIEVA, UNKNOWN]),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_assign_batches_never_mixes_field_strengths_and_ignores_row_order(groups):
    rows = build_rows(*groups)
    batches = assign_batches(build_batch_keys(rows))
    assert (rows["field_strength"].groupby(batches).nunique() <= 1).all()
    assert batches.equals(assign_batches(build_batch_keys(rows[::-1]))[::-1])


def test_match_batches_uses_a_site_only_at_its_field_strength():
    keys = build_batch_keys(build_rows((1, "a", SIGNA), (1, "a", UNKNOWN)))
    assert match_batches(keys, ["a"])["name"].tolist() == ["a", "a"]
    assert match_batches(keys, ["a", "a, 3 T", "1.5 T"])["name"].tolist() == ["1.5 T", "a"]


@pytest.mark.parametrize("has_sidecars", [True, False])
def test_prepare_cohort_removes_a_planted_field_strength_effect(has_sidecars):
    scanners = build_rows((30, None, PRISMA), (2, None, SKYRA), (28, None, SIGNA))
    tables, is_low_field = draw_morphometry(scanners.index), scanners["field_strength"] == 1.5
    tables.thickness["thickness_mm"] -= 0.5 * tables.thickness["participant"].map(is_low_field)
    if has_sidecars:
        tables = replace(tables, scans=tables.scans.join(scanners[SCANNER_COLUMNS], "participant"))
    cohort = prepare_sources(ViewSources(morphometry=tables))
    for rows in (cohort.z_scores.query("view == 'cortical_thickness'"), cohort.auxiliary):
        correlation = abs(to_wide(rows).mean(axis="columns").corr(is_low_field))
        assert correlation < 0.2 if has_sidecars else correlation > 0.8
    assert cohort.exclusions.empty
    assert cohort.views["scanner"].nunique() == (3 if has_sidecars else 0)


def draw_view(rows, seed):
    """Return a view of `rows` that is lower by 3 standard deviations at 1.5 T."""
    values = np.random.default_rng(seed).normal(20, 1, (len(rows), 8))
    values -= 3 * (rows[["field_strength"]] == 1.5).to_numpy()
    values = pd.DataFrame(values, rows.index).add_prefix("f")
    return View("v", values, is_mri=True, scanners=rows[SCANNER_COLUMNS])


def test_preprocess_views_takes_a_listed_field_strength_if_there_are_no_sites():
    rows = build_rows((20, None, PRISMA), (20, None, SIGNA)).assign(group="pd")
    view = replace(draw_view(rows, 0), scanners=None)
    rows["field_strength"] = [3, 2.89] * 10 + [1.5, 15000] * 10
    result = preprocess_views([view], rows, ["pd"], False)
    assert "v: ComBat removed differences between 2 scanners." in result.notes
    assert abs(result.views["v"][:20].mean(axis=None)) < 0.15


@pytest.mark.parametrize(
    ("scanner", "expected_note"),
    [
        (SIGNA, None),
        (SKYRA, "harmonized by manufacturer and field strength"),
        (ACHIEVA, "harmonized by field strength"),
        (TERRA, "not harmonized"),
        (UNKNOWN, "not harmonized"),
    ],
)
def test_inference_corrects_a_new_scanner_as_the_most_similar_one(scanner, expected_note):
    training = build_rows((40, None, PRISMA), (40, None, SIGNA)).assign(group="pd")
    (preprocessor,) = preprocess_views(
        [draw_view(training, 0)], training, ["pd"], False
    ).preprocessors
    rows, notes = build_rows((30, None, scanner)).assign(age=60.0, sex="male"), []
    z_scores, _ = _preprocess_view(preprocessor, draw_view(rows, 1), rows, notes)
    assert [expected_note in note for note in notes] == ([True] if expected_note else [])
    expected_mean = 1.5 if expected_note == "not harmonized" else 0
    assert z_scores.mean(axis=None) == pytest.approx(expected_mean, abs=0.3)
