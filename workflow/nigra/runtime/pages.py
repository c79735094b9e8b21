"""The paths of the pages, figures and tables of a run, and the removal of outdated ones.

Jobs import this module, so it must not depend on the registry of analyses: adding an analysis
would then change the code digests of the others.
"""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

# The name of the pages that cover every step.
INDEX = "index"
# The section that only the index shows.
CROSS_ANALYSIS = "across"
# It lists the exported files of its directory, so that no file of the user's is deleted.
CAPTIONS_FILE_NAME = "captions.txt"
_FILE_NAMES_LINE = re.compile(rb"^File: ([a-z0-9_. ]+)", re.MULTILINE)


def format_report_path(name: str) -> str:
    """Return the report page of the step `name`, or of INDEX, relative to the results."""
    return f"report/{name}.html"


def format_findings_path(name: str) -> str:
    """Return the file with the summary table of the page `name`, relative to the results."""
    return f"report/{name}.json"


def format_overview_name(name: str) -> str:
    """Return the directory in tables/ for the tables of the page `name` that have no section."""
    return "overview" if name == INDEX else f"overview_{name}"


def format_explorer_path(name: str) -> str:
    """Return the interactive page of the step `name`, or of INDEX, relative to the results."""
    return "private/explorer.html" if name == INDEX else f"private/explorer_{name}.html"


def list_pages(results_directory: Path, name: str) -> list[Path]:
    """Return every page that the step `name`, or INDEX, may have under `results_directory`."""
    return [
        results_directory / format_report_path(name),
        results_directory / format_findings_path(name),
        results_directory / format_explorer_path(name),
    ]


def list_exports(results_directory: Path, group: str) -> list[Path]:
    """Return the files that a page wrote to the directories `group` in figures/ and tables/."""
    paths = []
    for kind in ("figures", "tables"):
        if (captions_path := results_directory / kind / group / CAPTIONS_FILE_NAME).is_file():
            names = b" ".join(_FILE_NAMES_LINE.findall(captions_path.read_bytes())).decode().split()
            paths += [*(captions_path.parent / name for name in names), captions_path]
    return paths


def list_page_exports(results_directory: Path, name: str) -> list[Path]:
    """Return the figures and tables of the step `name`, or those that only INDEX shows."""
    groups = [CROSS_ANALYSIS if name == INDEX else name, format_overview_name(name)]
    return [path for group in groups for path in list_exports(results_directory, group)]


def list_incomplete_pages(results_directory: Path, name: str) -> list[str]:
    """Return the report page `name` if it exists but one of its other files does not."""
    page_path = results_directory / format_report_path(name)
    with suppress(FileNotFoundError, ValueError):
        findings = json.loads((results_directory / format_findings_path(name)).read_bytes())
        if all((results_directory / path).is_file() for path in findings["files"]):
            return []
    return [page_path.as_posix()] if page_path.exists() else []


def remove_exports(paths: Iterable[Path]) -> None:
    """Delete the exported files `paths`, and each of their directories that becomes empty."""
    for path in paths:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()


def remove_pages(results_directory: Path, step: str) -> None:
    """Delete the pages, figures and tables under `results_directory` that show `step`."""
    for name in (INDEX, step):
        remove_exports(list_page_exports(results_directory, name))
        for path in list_pages(results_directory, name):
            path.unlink(missing_ok=True)


def remove_outdated_pages(
    results_directory: Path, steps: Iterable[str], input_paths: Mapping[str, str]
) -> None:
    """Delete the single-step pages whose results have changed or are gone, with their overviews.

    The index job calls this, since no other job would replace a page that was not requested.

    Parameters
    ----------
    results_directory : the run's results directory.
    steps : every step that can have a page.
    input_paths : the inputs of the index page, keyed `<step>_<name>`.
    """
    for step in steps:
        modification_times = [
            Path(path).stat().st_mtime
            for key, path in input_paths.items()
            if key.startswith(f"{step}_")
        ]
        for page in filter(Path.exists, list_pages(results_directory, step)):
            if not modification_times or page.stat().st_mtime < max(modification_times):
                page.unlink()
                remove_exports(list_exports(results_directory, format_overview_name(step)))
