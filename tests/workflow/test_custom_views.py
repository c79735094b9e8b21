"""Fusion on custom views, including real ones."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from sklearn.cluster import spectral_clustering
from sklearn.metrics import adjusted_rand_score as ari

from nigra.estimators import BiotypeClustering
from nigra.tables.store import read_json
from tests.helpers import oracles
from tests.helpers.browser import open_page
from tests.helpers.project import BIOTYPE_TARGETS, SMALL_GRID, Project, build_view_frames
from tests.workflow.inputs import draw_views


def test_fusion_recovers_real_digits_as_well_as_snfpy():
    views, labels = oracles.load_digits()
    estimator = BiotypeClustering(k=SMALL_GRID["k"], mu=SMALL_GRID["mu"])
    biotypes = estimator.fit(build_view_frames(views)).labels_.reset_index()
    included_rows = biotypes["participant"].astype(int)
    # snfpy's defaults, given the true number of clusters.
    network = oracles.compute_snfpy_network(
        [zscore(v[included_rows], ddof=1) for v in views.values()], 20, 0.5
    )
    snfpy_labels = spectral_clustering(network, n_clusters=3, random_state=0)
    assert len(included_rows) > 590
    assert ari(biotypes["biotype"], labels[included_rows]) >= ari(
        snfpy_labels, labels[included_rows]
    )


def test_fusion_runs_on_real_speech_cohort(tmp_path, open_data):
    directory = open_data / "speech"
    views = {name: str(directory / f"{name}.csv") for name in ["motor", "reading", "monologue"]}
    data = {"participants": str(directory / "participants.csv")}
    fusion = SMALL_GRID | {"views": views, "mu": {"count": 6}}
    project = Project(tmp_path, data=data, fusion=fusion)
    assert "K was capped" in project.run()
    biotypes = project.read_table("fusion/biotypes")
    assert biotypes["participant"].str.startswith("PD").all()
    assert len(biotypes) >= 25
    assert 2 <= biotypes["biotype"].nunique() <= 4
    assert np.isfinite(project.read_table("fusion/axes").filter(like="axis")).all(axis=None)
    notes = " ".join(read_json(project.results / "fusion/preparation.json")["notes"])
    assert "motor: not adjusted" in notes
    assert "reading: adjusted for age, sex" in notes
    assert "Simulated" not in project.read_page()
    assert project.read_summary("fusion/summary")["verdict"] == "no_evidence"
    assert project.read_summary("fusion/preparation")["control_views"] == ["monologue", "reading"]

    project.settings["fusion"] |= {"groups": ["pd", "control"], "partial_views": True}
    project.run("results/fusion/views.parquet")
    motor_rows = project.read_table("fusion/views").query("view == 'motor'")
    assert motor_rows["present"].tolist() == motor_rows["participant"].str.startswith("PD").tolist()
    assert len(motor_rows) > 70


@pytest.mark.parametrize(
    ("participant_count", "widths", "options"),
    [(10, (3,), {}), (40, (5, 1), {"update": "normalised", "distance": "cosine"})],
)
def test_fusion_accepts_small_and_narrow_views(participant_count, widths, options):
    views = oracles.draw_planted_views(participant_count, 4, 1, widths=widths)[0]
    frames = build_view_frames({f"view{index}": view for index, view in enumerate(views)})
    estimator = BiotypeClustering(
        k=SMALL_GRID["k"], mu=SMALL_GRID["mu"], drop_outliers=False, **options
    )
    axes = estimator.fit(frames).embedding_
    assert axes.index.tolist() == [f"{index:05}" for index in range(participant_count)]
    assert np.isfinite(axes).all(axis=None)


def test_report_of_smallest_cohort_escapes_user_text(tmp_path):
    participant_count, options = 10, {"update": "normalised", "distance": "cosine"}
    views = oracles.draw_planted_views(participant_count, 4, 1, widths=(3, 1))[0]
    options |= {"drop_outliers": False, "grid_search": "progressive"}
    project = Project(tmp_path, fusion=SMALL_GRID | options)
    project.write_views({f"<i>{{x}} $y{i}": view for i, view in enumerate(views)})
    for path in tmp_path.glob("*.csv"):
        path.write_text(path.read_text().replace(",f", ",</script><script><a href='x'>%{x}$\\"))
    project.run()
    page = project.read_page()
    assert "The progressive search reached the full grid" in page
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<i>" not in page
    assert "<script" not in (project.results / "report/index.html").read_text()
    assert project.read_table("fusion/axes")["participant"].tolist() == [
        f"{i:05}" for i in range(participant_count)
    ]
    with open_page(project.results / "private/explorer.html") as page:
        menu = page.get_by_label("X axis")
        menu.select_option(index=menu.locator("option").count() - 1)
        assert (
            page.locator(".xtitle").text_content().startswith("</script><script><a href='x'>%{x}$")
        )
        assert page.locator(".plot a, i").filter(has_text="x").count() == 0


def test_input_errors_reach_terminal_and_log(tmp_path):
    (tmp_path / "people.csv").write_text("participant\n1\n2\n")
    project = Project(tmp_path, data={"participants": "people.csv"})
    assert "needs the setting data.ppmi, data.scores or" in project.run("fusion", should_fail=True)
    project.write_views({"a": np.eye(3)})
    output = project.run(should_fail=True)
    assert "It has ['00000', '00001', '00002'], and they are ['1', '2']" in output
    assert "leading zeros" in (project.results / "logs/fusion_prepare.log").read_text()
    project.settings["data"] = {}
    assert "needs the setting data.ppmi, data.pdbp, " in project.run("features", should_fail=True)


@pytest.mark.xdist_group("fusion")
def test_fusion_reports_scales_markers_and_partial_views(fusion_run):
    assert len(fusion_run.read_table("fusion/biotypes")) == 90
    markers = fusion_run.read_table("fusion/profiles").query("not clustered")
    assert (markers["q"] < 0.01).tolist() == [True, False]
    balance = pd.DataFrame(fusion_run.read_summary("fusion/comparisons")["balance"])
    nmi = balance.query("total_features == 305 and view == 'b'").set_index("method")["nmi"]
    assert nmi["Fusion"] > nmi["Concatenation"] + 0.2
    assert "Markers by biotype" in fusion_run.read_page("fusion")
    assert "Markers under other groupings" in fusion_run.read_page("fusion")
    assert "Available views" in fusion_run.read_page("fusion")


@pytest.mark.xdist_group("fusion")
def test_predict_assigns_planted_biotypes_to_new_participants(fusion_run, tmp_path):
    views, labels = draw_views()
    project = Project(tmp_path, predict={"models": str(fusion_run.results / "models")})
    project.write_views({"a": views[0][90:], "b": views[1][90:]})
    assert project.list_jobs("predict") == {"predict_fusion"}
    assert ari(project.read_table("predict/fusion_biotypes")["biotype"], labels[90:]) > 0.7


@pytest.mark.xdist_group("fusion")
def test_reordered_view_reruns_no_grid(fusion_run, tmp_path):
    project = fusion_run.copy(tmp_path)
    pd.read_csv(path := tmp_path / "a.csv", dtype=str, sep=";")[::-1].to_csv(path, index=False)
    assert project.list_jobs("fusion") <= {"fusion_prepare", "write_report"}
    assert project.list_jobs("fusion", "-n") == set()


@pytest.mark.xdist_group("fusion")
def test_progressive_search_equals_estimator_and_reruns_with_setting(fusion_run, tmp_path):
    project = fusion_run.copy(tmp_path)
    parameters = {"grid_search": "progressive", "k": {"count": 3}, "mu": {"count": 17}}
    project.settings["fusion"] |= parameters
    search_rules = {"fusion_lattice", "fusion_convergence"}
    assert project.list_jobs(*BIOTYPE_TARGETS) == {*search_rules, "fusion_consensus", "fusion_axes"}
    views = {name: pd.read_csv(tmp_path / f"{name}.csv", sep=";", dtype=str) for name in "ab"}
    estimator = BiotypeClustering(partial_views=True, **parameters).fit(views)
    assert project.read_summary("fusion/consensus")["search"] == estimator.search_
    assert project.read_table("fusion/biotypes")["biotype"].tolist() == estimator.labels_.tolist()
    assert project.read_table("fusion/axes").set_index("participant").equals(estimator.embedding_)

    project.settings["fusion"]["grid_search"] = "full"
    rules = project.list_jobs("fusion", "-n")
    assert {"fusion_distances", "fusion_grid", "fusion_consensus", "fusion_compare"} <= rules
    assert not rules & {*search_rules, "fusion_comparison_lattice"}


@pytest.mark.xdist_group("fusion")
def test_resampling_is_independent_of_core_count(fusion_run, tmp_path):
    project = fusion_run.copy(tmp_path)
    (project.results / "fusion/confidence.parquet").unlink()
    project.run("results/fusion/confidence.parquet", cores=1)
    actual, expected = (run.read_table("fusion/confidence") for run in (project, fusion_run))
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)
