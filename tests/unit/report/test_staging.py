from nigra.report.bibliography import Bibliography
from nigra.report.common.staging import summarize_staging
from nigra.report.loader import ReportInputs
from tests.unit.report.rendering import ESCAPED_MARKUP, MARKUP, get_environment

COUNTS = {"assessed": 9, "prevalent": 1, "incident": 3, "not_reached": 5}
GROUP = {
    "group": "pd",
    "participants": 10,
    "baseline_count": 10,
    "baseline_stages": {"not_nsd": 2, "2B": 0, "3": 7},
    "from_later_sample": 0,
    "known_anchors": {
        "saa_positive": 9,
        "dat_deficit": 10,
        "genetic_variant": 0,
        "functional_level": 0,
    },
    "milestones": [
        {"milestone": "any", "domain": "any"} | COUNTS,
        {"milestone": "apathy", "domain": "cognition"} | COUNTS,
    ],
}
COHORT = {
    "cohort": "ppmi",
    "groups": [GROUP, GROUP | {"group": "swedd", "participants": 4}],
    "dat_references": [],
    "ignored_columns": [MARKUP],
    "undated_visits": 0,
    "undated_deaths": 0,
    "agreement": [
        {"label": "Stage", "curated": 12, "compared": 10, "agreeing": 9, "kappa": 0.8},
        {"label": "Hyposmia", "curated": 12, "compared": 1, "agreeing": 1, "kappa": None},
    ],
}


def summarize_cohorts(*cohorts):
    steps = {"stages": {"summary": {"cohorts": cohorts}}}
    return summarize_staging(ReportInputs(steps=steps, cohort_labels={"ppmi": "PPMI"}))


def test_summarize_staging_counts_stages_and_suppresses_small_groups():
    tables = summarize_cohorts(COHORT).tables
    assert tables["nsd_stages"].headings == ["At baseline", "PPMI, PD"]
    assert tables["nsd_stages"].rows[:3] == [["Not NSD", 2], ["Stage 3", 7], ["No stage", 1]]
    assert tables["milestone_counts"].rows == [["PPMI, PD", "Any milestone", 9, 1, 3, 5]]
    assert tables["single_milestone_counts"].rows == [["PPMI, PD", "Apathy", 9, 1, 3, 5]]
    assert tables["curated_agreement"].rows == [
        ["Stage", 12, 10, "90%", "0.80"],
        ["Hyposmia", 12, 1, "–", "–"],
    ]


def test_staging_template_escapes_column_names():
    staging = summarize_cohorts(COHORT)
    template = get_environment().get_template("common/staging.html.j2")
    html = template.render(
        staging=staging, tables=staging.tables, cite=Bibliography().cite_reference
    )
    assert f"not used for staging: {ESCAPED_MARKUP}" in html


def test_summarize_staging_is_none_without_results():
    assert summarize_cohorts() is None


def test_summarize_staging_names_what_stages_and_composites_lack():
    anchors = GROUP["known_anchors"] | {"np1cog": 0, "updrs2": 10}
    group = GROUP | {"known_anchors": anchors, "milestones": GROUP["milestones"][1:]}
    fit = {"reference": "occipital", "controls": 5, "min_controls": 20, "coefficients": None}
    notes = summarize_cohorts(COHORT | {"groups": [group], "dat_references": [fit]}).notes
    assert notes[0].endswith("no participant has at baseline: MDS-UPDRS item 1.1.")
    assert "1 of the 25 milestones" in notes[1]
    assert "20 controls" in notes[2]
