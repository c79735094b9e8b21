"""Show that a refactoring changes no result.

On the commit before it:  python -m tests.golden BASELINE [SCENARIO ...]
On the commit after it:   python -m tests.golden OUTPUT --baseline BASELINE [SCENARIO ...]

The second run also predicts with the baseline's models, and compares the rules' outputs.
"""

import argparse
import shutil
import sys
import time
from pathlib import Path

from tests.golden.comparison import find_differences, list_results
from tests.golden.scenarios import SCENARIOS, run_prediction
from tests.helpers.project import Project


def write_plan(project):
    """Write each planned output with its rule to results/plan.tsv."""
    rows = (line.split("\t") for line in project.run("--summary").splitlines())
    lines = sorted(f"{row[0]}\t{row[2]}\n" for row in rows if row[0].startswith("results/"))
    (project.results / "plan.tsv").write_text(
        "".join(line for line in lines if "/work/" not in line)
    )


def run_scenario(name, output_directory, baseline_directory):
    """Run the scenario `name` and return whether its results equal the baseline's, if any."""
    start_time = time.monotonic()
    shutil.rmtree(output_directory / name, ignore_errors=True)
    project = Project(output_directory / name)
    SCENARIOS[name](project)
    if name == "demo":
        write_plan(project)
    run_prediction(project, (baseline_directory or output_directory) / name)
    file_count = len(list_results(project.results))
    print(f"{name}: {file_count} files in {time.monotonic() - start_time:.0f} s", flush=True)
    if baseline_directory is None:
        return True
    differences = find_differences(baseline_directory / name / "results", project.results)
    for path, lines in differences.items():
        print(f"  {path}", *lines, sep="\n    ")
    print(f"{name}: {len(differences)} files differ", flush=True)
    return not differences


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("scenarios", nargs="*", choices=list(SCENARIOS))
    parser.add_argument("--baseline", type=Path)
    arguments = parser.parse_intermixed_args()
    output_directory = arguments.output_directory.resolve()
    output_directory.mkdir(parents=True, exist_ok=True)
    are_equal = [
        run_scenario(name, output_directory, arguments.baseline)
        for name in arguments.scenarios or SCENARIOS
    ]
    sys.exit(not all(are_equal))


if __name__ == "__main__":
    main()
