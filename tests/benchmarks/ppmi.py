"""Benchmark the PPMI import against pandas.read_csv of the same files."""

import sys
import time
import warnings
from statistics import median

import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.ppmi.loader import import_ppmi
from nigra.simulate.download import write_ppmi_download
from tests.benchmarks.timing import measure_command
from tests.helpers.project import Project

REPEAT_COUNT = 5
READ_CSV_CODE = (
    "import sys, pathlib, pandas\n"
    "[pandas.read_csv(p, encoding='cp1252') for p in pathlib.Path(sys.argv[1]).glob('*.csv')]"
)


def benchmark_import(directory):
    """5,000 participants, all selected, and a million assay rows; median wall time"""
    download = directory / "ppmi"
    write_ppmi_download(download, 5000, "current", seed=27, other_test_count=69)
    project = Project(directory, data={"ppmi": "ppmi"}, cohort="all")
    paths = list(download.glob("*.csv"))
    variants = {
        "pandas.read_csv": lambda: [pd.read_csv(path, encoding="cp1252") for path in paths],
        "load, one thread": lambda: import_ppmi(download, "all", ImportLog()),
        "load, two threads": lambda: import_ppmi(download, "all", ImportLog(), thread_count=2),
        "pandas as a command": lambda: measure_command(
            [sys.executable, "-c", READ_CSV_CODE, download]
        ),
        "snakemake features": lambda: measure_command(
            project.build_command("features", "-R", "import_cohorts")
        ),
    }
    times = {name: [] for name in variants}
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        for _ in range(REPEAT_COUNT):
            for name, run_variant in variants.items():
                started = time.perf_counter()
                run_variant()
                times[name].append(time.perf_counter() - started)
    for name, seconds in times.items():
        if name.startswith("pandas"):
            reference_seconds = median(seconds)
        print(f"  {name}: {median(seconds):.2f} s, {median(seconds) / reference_seconds:.1f}x")
