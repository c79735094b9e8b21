"""A reduced demo, from the simulated downloads to the report and predictions."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from nigra.simulate.lipids import PLANTED_CLASSES
from tests.helpers.browser import open_page
from tests.helpers.project import ROOT, SMALL_GRID, Project
from tests.workflow.recovery import assert_fusion_recovered, assert_progression_recovered


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("demo"),
        fusion=SMALL_GRID | {"comparisons": True},
        datscan={"dimensions": [8], "epochs": 25, "outcomes": ["updrs_total"]},
        lipids={"outcomes": ["updrs3", "moca"], "splits": 10, "batches": 1},
        simulation={"dat_people": 70, "t1_people": 1},
    )
    project.run()
    project.settings["predict"] = {"models": "results/demo/models"}
    project.run(
        "predict",
        "validate",
        "fusion",
        "progression",
        "datscan",
        "lipids",
        "morphometry",
        "prognosis",
    )
    project.results /= "demo"
    return project


def test_fusion_recovers_planted_biotypes_and_axes(demo):
    assert_fusion_recovered(demo, demo.read_table("truth"))


def test_progression_recovers_planted_subtypes_and_rates(demo):
    assert_progression_recovered(demo, demo.read_table("truth"), demo.read_table("truth_pdbp"))
    assert demo.read_summary("progression/preparation")["items"] == 119
    assert len(demo.read_summary("progression/space")["flipped"]) == 19


def test_progression_finds_planted_biomarkers_and_medication_effects(demo):
    summary = demo.read_summary("progression/biomarkers")
    nfl = {test["term"]: test for test in summary["nfl"]["tests"]}[
        "Yearly change, fast against slow"
    ]
    assert 0 < nfl["low"] < 0.08 * (1.7 - 0.5) < nfl["high"]
    panels = {row["panel"]: row["auc"]["value"] for row in summary["panels"]}
    assert len(panels) == 5
    assert panels["Genetics"] < 0.6 < 0.85 < panels["MDS-UPDRS"]
    states = demo.read_summary("progression/pace")["axes"][0]["states"]
    assert states["on"]["high"] < states["off"]["low"] < 0


def test_stacked_classifier_agrees_with_ridge(demo):
    stack, ridge = (demo.read_summary(f"progression/{name}") for name in ("stack", "prediction"))
    for stack_row, ridge_row in zip(stack["by_month"], ridge["by_month"], strict=True):
        assert abs(stack_row["auc"]["value"] - ridge_row["auc"]["value"]) < 0.05
    assert stack["four_classes"][0]["auc"]["value"] > 0.9
    assert stack["top_items"][0]["auc"]["value"] < stack["top_items"][-1]["auc"]["value"]


def test_predict_reproduces_subtypes_of_training_cohort(demo):
    scored = demo.read_table("predict/progression_subtypes")
    fitted = demo.read_table("progression/subtypes")
    observed = scored[scored["basis"] == "observed"]
    assert (
        observed[["participant", "subtype"]].values.tolist() == fitted.iloc[:, :2].values.tolist()
    )
    assert set(scored["cohort"]) == {"ppmi", "pdbp"}
    assert scored["simulated"].all()


def test_fusion_clusters_are_robust_in_comparisons(demo):
    assert demo.read_summary("fusion/summary")["verdict"] == "clusters"
    assert demo.read_table("fusion/confidence")["confidence"].median() > 0.9
    compared = demo.read_summary("fusion/comparisons")
    agreement = {row["title"]: row["ari"] for row in compared["partitions"]}
    assert compared["grids"] == 17
    assert (
        agreement["dat alone"]
        < 0.6
        < min(agreement["Without the dat view"], agreement["Without MRI"])
    )
    assert [row["r2"]["low"] > 0 for row in compared["held_out"]] == [True] * 4
    assert compared["controls"]["auc"]["low"] > 0.8
    confounds = {row["name"]: row["q"] for row in demo.read_summary("fusion/profiles")["confounds"]}
    assert confounds.pop("views") is confounds.pop("scanner") is None
    assert min(confounds.values()) > 0.05
    course = {
        (t["grouping"], t["score"]): t["q"] for t in demo.read_summary("fusion/course")["tests"]
    }
    assert course["Fusion", "pigd"] < 0.001 < 0.05 < course["Fusion", "bp_drop"]


def test_lipids_finds_planted_classes_and_no_gain_for_moca(demo):
    verdicts = {
        name: summary["verdict"] for name, summary in demo.read_summary("lipids/summary").items()
    }
    assert (verdicts["updrs3"], verdicts["moca"]) == ("gain", "no_gain")
    panels = demo.read_summary("lipids/panels")
    # GlcCer is weakly correlated in this sample: it has every vote, but misses the stable panel.
    assert {"PEp", "dhSM"} <= set(panels["updrs3"]["classes"]) <= set(PLANTED_CLASSES)
    # MoCA goes with motor severity, and so a little with its lipids.
    assert set(panels["moca"]["classes"]) <= set(PLANTED_CLASSES)
    votes = demo.read_table("lipids/votes").query("outcome == 'updrs3'").set_index("name")
    assert votes.loc[list(PLANTED_CLASSES), "direction"].to_dict() == PLANTED_CLASSES


def test_datscan_latents_track_planted_loss_in_held_out_participants(demo):
    truth = demo.read_table("truth_images").query("kind == 'dat'")
    scans = demo.read_table("datscan/latents").merge(truth)
    is_training, latents = scans["fold"] < 0, scans.filter(like="latents8_")
    scans["side"] = np.log(scans["posterior_putamen_left"] / scans["posterior_putamen_right"])
    assert len(scans) == len(truth)
    for planted, min_correlation in [("loss", 0.8), ("gradient", 0.7), ("side", 0.5)]:
        fitted = LinearRegression().fit(latents[is_training], scans[planted][is_training])
        assert (
            np.corrcoef(fitted.predict(latents[~is_training]), scans[planted][~is_training])[0, 1]
            > min_correlation
        )
    assert demo.read_summary("datscan/matching")["sides"]["verdict"] == "agrees"
    total = demo.read_summary("datscan/summary")["updrs_total"]
    assert total["r2"] > total["patients"]["r2"] > total["r2_age_sex"]


def test_predict_assigns_planted_biotype_to_excluded_patients(demo):
    predicted = demo.read_table("predict/fusion_biotypes").set_index("participant")["biotype"]
    fitted = demo.read_table("fusion/biotypes").set_index("participant")["biotype"]
    planted = demo.read_table("truth").set_index("participant")["biotype"]
    planted_by_label = (
        planted[fitted.index].groupby(fitted).agg(lambda biotypes: biotypes.mode()[0])
    )
    unseen = predicted.drop(fitted.index)
    assert len(unseen) == 40
    assert (unseen.map(planted_by_label) == planted[unseen.index]).mean() >= 0.85
    assert (predicted[fitted.index] == fitted).mean() > 0.93


def test_validate_applies_every_model_and_detects_the_training_cohort(demo):
    models = demo.read_summary("validate/summary")["models"]
    assert {"fusion", "progression", "datscan", "lipids"} <= models.keys()
    assert not any(model["is_input_error"] for model in models.values())
    for name in ("fusion", "lipids"):
        assert models[name]["comparison"]["is_training_cohort"]
    assert "are not an external validation" in demo.read_page("validate")


def test_outputs_equal_documented_list(demo):
    documented = set(
        re.findall(r"^\| `([\w/]+\.\w+)`", (ROOT / "docs/outputs.md").read_text(), re.M)
    )
    written = {str(path.relative_to(demo.results)) for path in demo.results.rglob("*.*")}
    scratch = re.compile(
        r"logs/|inference/|figures/|tables/|private/participants/|download|\w+/work/"
        r"|fusion/comparisons/|\w+/sub-|bids/(SIM|\.)|qc/\w+/pictures/"
    )
    assert {name for name in written if not scratch.match(name)} == documented
    assert [path.name for path in demo.results.parent.iterdir()] == ["demo"]


@pytest.mark.parametrize(
    ("exclusion_logs", "result", "truths"),
    [
        (["import/left_out", "fusion/left_out"], "fusion/biotypes", ["truth"]),
        (["import/left_out", "progression/left_out"], "progression/coordinates", ["truth"]),
        (
            ["import/left_out", "predict/progression_left_out"],
            "predict/progression_subtypes",
            ["truth", "truth_pdbp"],
        ),
    ],
)
def test_every_participant_is_in_results_or_exclusion_logs(demo, exclusion_logs, result, truths):
    parts = [
        pd.read_csv(demo.results / f"qc/{name}.tsv", sep="\t", dtype=str) for name in exclusion_logs
    ]
    listed_participants = pd.concat([*parts, demo.read_table(result)])["participant"]
    assert sorted(listed_participants) == sorted(
        pd.concat(map(demo.read_table, truths))["participant"]
    )


def test_report_is_marked_as_simulated_and_has_no_identifier(demo):
    assert (demo.results / "report/index.html").read_text().count("data:image/png") >= 30
    text = re.sub(r"[0-9a-f]{64}|sha256-\S+", "", demo.read_page())
    assert "Simulated data" in text
    assert not re.search(r"https?:|src=", text)
    assert str(demo.directory) not in text
    integers = set(re.findall(r"(?<![\d.])\d+", text))
    assert not integers & {*demo.read_table("truth")["participant"], "999999"}
    assert not re.search(r"PDSM|SIM\d", text)


def test_every_figure_and_table_is_exported_without_identifiers_or_item_codes(demo):
    page, paths = demo.read_page(), demo.read_summary("report/index")["files"]
    # The index shows the cross-analysis's longer version of these.
    replaced = re.compile(r"/prognosis/(added_value|incidence_by_group)")
    suffixes = [path.rpartition(".")[2] for path in paths if not replaced.search(path)]
    assert suffixes.count("pdf") == suffixes.count("png") == page.count("<img")
    assert suffixes.count("csv") == page.count("<table")
    identifiers = set(demo.read_table("truth")["participant"])
    for path in paths:
        if path.endswith(".csv"):
            table = pd.read_csv(demo.results / path, dtype=str)
            assert (table["simulated"] == "True").all()
            assert not identifiers & set(table.iloc[:, 0])
            assert "/overview/" in path or not re.search(r"NP[1-4][A-Z]{3}", table.to_csv())


def test_report_and_explorer_work_offline_in_browser(demo):
    with open_page(demo.results / "private/explorer.html") as page:
        for name, table in [("axes", "fusion/axes"), ("space", "progression/coordinates")]:
            plot = page.locator(f"#explore-{name}")
            marks = plot.locator(".scatterlayer .point")
            assert marks.count() == len(demo.read_table(table))
            position = marks.first.get_attribute("transform")
            plot.locator("select").nth(1).select_option(index=2)
            plot.locator("select").nth(2).select_option(index=1)
            assert marks.first.get_attribute("transform") != position
            assert plot.locator(".colorbar").count() == 1
    assert "<script" not in (demo.results / "report/index.html").read_text()
    with open_page(demo.results / "report/index.html") as page:
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        for link in page.locator("nav a").all():
            assert page.locator(link.get_attribute("href")).count() == 1
        methods = page.locator("main").inner_text().partition("This text was generated")[2]
        assert "8 neighbourhood sizes" in methods
        assert "with 8 latent variables" in methods


def test_cross_analysis_joins_results_by_participant(demo):
    participants = demo.read_table("across/people").set_index("participant")
    assert participants.index.is_unique
    for name, column in [("fusion/biotypes", "biotype"), ("progression/subtypes", "subtype")]:
        expected = demo.read_table(name).set_index("participant")[column]
        assert participants.loc[expected.index, column].tolist() == expected.tolist()
    assert participants["lipid_score_updrs3"].corr(participants["updrs3_baseline"]) > 0.4
    summary = demo.read_summary("across/summary")
    q = {(row["first"], row["second"]): row["q"] for row in summary["relations"]}
    assert max(q["Biotype", name] for name in ["Subtype", "Motor pace", "DaT latents"]) < 0.01
    tested = {row["predictors"] for row in summary["prognosis"] if "gain" in row}
    assert tested >= {"Biotype", "Axes", "Lipid scores"}


def test_one_table_ranks_measurements_and_trial_has_every_design(demo):
    prognosis = demo.read_summary("prognosis/summary")
    feature_names, all_names = (
        {row["predictors"] for row in summary["added_value"]["ranking"] if row["rank"]}
        for summary in (prognosis, demo.read_summary("across/summary"))
    )
    assert feature_names >= {"TD/PIGD", "NSD-ISS stage", "SAA", "Genotype", "NfL", "DaT binding"}
    assert all_names - feature_names >= {"Biotype", "Axes", "Predicted subtype", "Lipid scores"}
    assert feature_names < all_names
    designs = prognosis["trial"]["designs"]
    assert [design["adjustment"] for design in designs].count("prognostic") == 3
    assert designs[0]["per_arm"]["low"] < designs[0]["per_arm"]["value"]


def test_second_run_starts_no_job(demo):
    assert "Nothing to be done" in demo.run()
