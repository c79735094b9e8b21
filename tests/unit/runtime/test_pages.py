import os

from nigra.runtime.pages import list_pages, remove_outdated_pages, remove_pages


def write_pages(results_directory, *names):
    for path in (path for name in names for path in list_pages(results_directory, name)):
        path.parent.mkdir(exist_ok=True)
        path.touch()


def list_page_names(results_directory):
    return {path.stem for path in results_directory.rglob("*.html")}


def test_remove_pages_deletes_those_of_the_step_and_the_index(tmp_path):
    write_pages(tmp_path, "index", "fusion", "lipids")
    remove_pages(tmp_path, "fusion")
    assert list_page_names(tmp_path) == {"lipids", "explorer_lipids"}


def test_remove_outdated_pages_keeps_only_pages_newer_than_their_results(tmp_path):
    steps = ["fusion", "progression", "lipids"]
    write_pages(tmp_path, "index", *steps)
    input_paths = {f"{step}_summary": tmp_path / step for step in steps[:2]}
    for path, seconds in zip(input_paths.values(), [0, 2**32], strict=True):
        path.touch()
        os.utime(path, (seconds, seconds))
    remove_outdated_pages(tmp_path, steps, input_paths)
    assert list_page_names(tmp_path) == {"index", "explorer", "fusion", "explorer_fusion"}
