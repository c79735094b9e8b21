"""The CPU time of the report's job, and the height of its page."""

import shutil

from tests.benchmarks.timing import measure_command
from tests.helpers.browser import open_page
from tests.helpers.project import Project


def benchmark_report(directory):
    """The demo's index, with and without cached figures, less Snakemake's planning."""
    project = Project(directory)
    project.run()
    results_directory = project.results / "demo"
    planning_seconds = measure_command(project.build_command()).cpu
    for label in ("cached figures", "new figures"):
        shutil.rmtree(results_directory / "figures")
        if label == "new figures":
            for path in results_directory.glob("*/work/figures.zip"):
                path.unlink()
        seconds = measure_command(project.build_command()).cpu
        print(f"  {label}: {seconds - planning_seconds:.1f} CPU s", flush=True)
    with open_page(results_directory / "report/index.html") as page:
        height = page.evaluate("document.documentElement.scrollHeight")
        figure_count = page.locator("img").count()
    print(f"  {figure_count} figures; {height:,} pixels at a width of 1,280")
