"""Run the workflow through Snakemake, as a user does."""

import json
import re
import shutil
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.metrics import adjusted_rand_score

from tests.helpers.fork_server import get_forking_python

ROOT = Path(__file__).resolve().parents[2]
SMALL_GRID = {"k": {"count": 8}, "mu": {"count": 8}, "batches": 1, "comparisons": False}
BIOTYPE_TARGETS = ["results/fusion/biotypes.parquet", "results/fusion/axes.parquet"]
SMALL_PROGNOSIS = {"scores": ["updrs3"], "landmarks": [0], "horizons": [24], "folds": 5}
NO_STACK = {"stack": False}
_TARGETS = [
    "all",
    "features",
    "fusion",
    "progression",
    "prognosis",
    "datscan",
    "morphometry",
    "lipids",
    "predict",
    "validate",
    "report",
]


def build_view_frames(views):
    """Return the arrays `views` as DataFrames, whose identifiers have leading zeros."""
    return {
        name: pd.DataFrame(values)
        .add_prefix("f")
        .rename(index="{:05}".format)
        .rename_axis("participant")
        for name, values in views.items()
    }


class Project:
    """A working directory and its settings. `root` is the checkout whose workflow runs."""

    def __init__(self, directory, root=ROOT, **settings):
        self.directory, self.root, self.settings = Path(directory), root, settings
        self.results = self.directory / "results"
        self.directory.mkdir(exist_ok=True)

    def copy(self, directory, linked_name=None):
        """Return an up-to-date copy in `directory`, for a test that changes files or settings.

        The subdirectory `linked_name` becomes a symbolic link, since copied scans count as changed.
        """
        ignore = shutil.ignore_patterns(linked_name) if linked_name else None
        shutil.copytree(self.directory, directory, ignore=ignore, dirs_exist_ok=True)
        if linked_name and (self.directory / linked_name).exists():
            (directory / linked_name).symlink_to(self.directory / linked_name)
        return Project(directory, self.root, **deepcopy(self.settings))

    def detach_link(self, linked_name):
        """Replace the link that `copy` made with a copy, whose files a test may change."""
        source = (self.directory / linked_name).readlink()
        (self.directory / linked_name).unlink()
        shutil.copytree(source, self.directory / linked_name)

    def build_command(self, *arguments, cores=2):
        config = self.directory / "my.yaml"
        config.write_text(yaml.safe_dump(self.settings))
        location_arguments = [
            "-s",
            self.root / "Snakefile",
            "--directory",
            self.directory,
            "--configfile",
            config,
        ]
        return [
            sys.executable,
            "-m",
            "snakemake",
            *location_arguments,
            "--cores",
            str(cores),
            *arguments,
        ]

    def run(self, *arguments, cores=1, should_fail=False):
        """Run Snakemake with `arguments`, check its exit status, and return its output.

        The default is one core, since the test workers already occupy all of them.
        """
        process = subprocess.run(
            [get_forking_python(), *self.build_command(*arguments, cores=cores)[1:]],
            cwd=self.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert bool(process.returncode) == should_fail, process.stdout
        return process.stdout

    def list_jobs(self, *arguments):
        """Return the rules that ran (or would, with -n), except targets, records and explorers."""
        rule_names = re.findall(
            r"^(?:local)?(?:rule|checkpoint) (\w+):", self.run(*arguments), re.M
        )
        return set(rule_names) - {*_TARGETS, "provenance", "write_explorer"}

    def read_summary(self, name):
        return json.loads((self.results / f"{name}.json").read_text())

    def read_page(self, name="index"):
        """Return the HTML of the report page `name`, without image data and scripts."""
        page = (self.results / f"report/{name}.html").read_text()
        page = re.sub(r"(?s)(?<=</main>).*(?=</body>)", "", page)
        return " ".join(re.sub(r'src="data:image/png[^"]+"', "", page).split())

    def read_table(self, name):
        return pd.read_parquet(self.results / f"{name}.parquet")

    def measure_recovery(self, truth):
        """Return the ARI with the planted biotypes, and each planted axis's multiple r."""
        results = self.read_table("fusion/biotypes").merge(self.read_table("fusion/axes"))
        planted = truth.set_index("participant").loc[results["participant"]]
        design = np.column_stack([np.ones(len(results)), results["axis1"], results["axis2"]])
        correlations = [
            np.corrcoef(design @ np.linalg.lstsq(design, planted[axis])[0], planted[axis])[0, 1]
            for axis in ["axis1", "axis2"]
        ]
        return adjusted_rand_score(results["biotype"], planted["biotype"]), correlations

    def write_views(self, views):
        """Write `views` as CSV files, and set fusion.views to them."""
        paths = {name: f"{name}.csv" for name in views}
        for name, frame in build_view_frames(views).items():
            frame.to_csv(self.directory / paths[name])
        self.settings["fusion"] = self.settings.get("fusion", {}) | {"views": paths}
