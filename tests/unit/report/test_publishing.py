"""A page with its figures, tables and findings, from the results of morphometry."""

import shutil

import pandas as pd
import pytest

from nigra.report.publishing import write_report
from nigra.report.sections import morphometry
from nigra.runtime.pages import list_incomplete_pages, remove_pages
from nigra.tables.store import read_json, write_json
from tests.helpers.browser import open_page
from tests.unit.report.rendering import TEMPLATE_DIRECTORY, build_morphometry_results


def write_page(directory, page_name, results, **options):
    input_paths = {}
    for name, content in results.items():
        is_table = isinstance(content, pd.DataFrame)
        path = directory / f"{name}.{'parquet' if is_table else 'json'}"
        content.to_parquet(path) if is_table else write_json(content, path)
        input_paths[f"morphometry_{name}"] = str(path)
    options |= {"cohort_labels": {}, "code_digest": "a", "analyses": ["morphometry"]}
    write_report(page_name, input_paths, directory, TEMPLATE_DIRECTORY, **options)


def read_exports(directory):
    paths = [*directory.glob("figures/*/*"), *directory.glob("tables/*/*")]
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("results")
    write_page(directory, "morphometry", build_morphometry_results())
    return directory


@pytest.fixture
def directory(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "results")


def test_write_report_exports_every_figure_and_table_with_caption(first_run):
    files, page = read_exports(first_run), (first_run / "report/morphometry.html").read_text()
    suffixes = [name.rpartition(".")[2] for name in files]
    assert suffixes.count("pdf") == suffixes.count("png") == page.count("<img") == 2
    assert suffixes.count("csv") == page.count("<table")
    assert files["figures/morphometry/captions.txt"].count(b"Caption: ") == 2
    findings = read_json(first_run / "report/morphometry.json")
    assert findings["files"] == sorted(files)
    assert [(row["answer"], row["n"]) for row in findings["findings"]] == [("2 of 3", 2)]


def test_index_reuses_figures_of_single_page(directory, monkeypatch):
    expected = read_exports(directory)
    monkeypatch.delattr(morphometry, "plot_figures")
    shutil.rmtree(directory / "figures")
    assert list_incomplete_pages(directory, "morphometry")
    write_page(directory, "index", build_morphometry_results())
    actual = read_exports(directory)
    assert all(actual[name] == expected[name] for name in expected if "/morphometry/" in name)
    assert list_incomplete_pages(directory, "index") == []
    assert "lipids" in {
        row["analysis"] for row in read_json(directory / "report/index.json")["skipped"]
    }


@pytest.mark.slow
def test_drawing_again_gives_identical_bytes(first_run, tmp_path):
    write_page(tmp_path, "morphometry", build_morphometry_results())
    assert read_exports(tmp_path) == read_exports(first_run)


def test_write_report_deletes_stale_files_but_not_files_of_user(directory):
    (user_path := directory / "figures/morphometry/edited.pdf").write_bytes(b"edited")
    expected = read_exports(directory)
    results = build_morphometry_results()
    results["summary"] |= {"passed": 0, "problems": {"Motion": 3}}
    write_page(directory, "morphometry", results)
    actual = read_exports(directory)
    stem = "figures/morphometry/thickness_and_volume"
    assert expected.keys() - actual.keys() == {f"{stem}.pdf", f"{stem}.png"}
    flow_name = "figures/morphometry/participant_flow.png"
    assert actual[flow_name] != expected[flow_name]

    write_page(directory, "index", {})
    assert [name for name in read_exports(directory) if "morphometry" in name] == [
        user_path.relative_to(directory).as_posix()
    ]
    assert not (directory / "tables/morphometry").exists()


def test_remove_pages_deletes_exports(directory):
    remove_pages(directory, "morphometry")
    assert read_exports(directory) == {}
    assert list((directory / "report").iterdir()) == []
    assert list_incomplete_pages(directory, "morphometry") == []


@pytest.mark.slow
def test_contents_stay_in_view_and_collapsed_content_prints(first_run):
    with open_page(first_run / "report/morphometry.html") as page:
        for width in (1280, 400):
            page.set_viewport_size({"width": width, "height": 300})
            page.evaluate("scrollTo(0, 1e6)")
            assert page.locator("nav").bounding_box()["y"] == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        is_visible = "document.querySelector('details img').checkVisibility()"
        assert not page.evaluate(is_visible)
        page.emulate_media(media="print")
        assert page.evaluate(is_visible)


@pytest.mark.slow
def test_index_has_identical_figures_when_drawn_in_two_processes(first_run, tmp_path, monkeypatch):
    # One pending section would be drawn in this process.
    monkeypatch.setattr("nigra.report.publishing.SECTIONS", [morphometry, morphometry])
    monkeypatch.delattr(morphometry, "plot_figures")
    write_page(tmp_path, "index", build_morphometry_results(), process_count=2)
    actual, expected = read_exports(tmp_path), read_exports(first_run)
    assert all(actual[name] == expected[name] for name in expected if "/morphometry/" in name)
