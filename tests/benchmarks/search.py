"""The progressive grid search against the full one, and the target fusion on a large cohort."""

import os
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score as ari

from nigra.fusion.inputs.views import split_views
from nigra.fusion.search.runner import search_grid
from nigra.fusion.snf.distances import compute_view_distances
from tests.benchmarks.targets import create_ppmi_project
from tests.benchmarks.timing import measure_command
from tests.helpers import oracles

SETTINGS = {
    "k": {"min": 5, "max": 104, "count": 100},
    "mu": {"min": 0.3, "max": 10, "count": 100},
    "clusters": [2, 3, 4],
    "update": "additive",
}
PLANTED_PATIENT_COUNT = int(os.environ.get("SEARCH_PATIENTS", 120))
# (separation, loading), from the weak to the strong clusters of the benchmark `grid`.
PLANTED_SHAPES = np.linspace((3, 0.3), (5, 1), 20)
FIRST_SEED = 7100
# About 1,500 of these participants are patients with every view.
LARGE_PARTICIPANT_COUNT = int(os.environ.get("FUSION_PARTICIPANTS", 3500))

# Imported by every Python process of a run. Snakemake defines `snakemake` in a job's script.
USAGE_RECORDER = """
import atexit, os, resource, sys

def record_usage():
    if rule := getattr(getattr(sys.modules["__main__"], "snakemake", None), "rule", None):
        usage = resource.getrusage(resource.RUSAGE_SELF)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        with open(os.environ["USAGE_PATH"], "a") as file:
            print(rule, usage.ru_utime + usage.ru_stime, megabytes, sep=",", file=file)

atexit.register(record_usage)
"""


def run_search(views, method):
    """Return the biotypes, retained axes, all components, summary and CPU seconds of a search."""
    frames = {f"view{index}": pd.DataFrame(view) for index, view in enumerate(views)}
    features = pd.concat(frames, axis="columns", names=["view", "feature"])
    distances = compute_view_distances(split_views(features), "sqeuclidean")
    start_time = time.process_time()
    consensus, axes = search_grid(distances, features, SETTINGS | {"grid_search": method}, 0)
    return {
        "biotypes": consensus.biotypes["biotype"],
        "axes": axes.axes,
        "components": axes.components,
        "search": consensus.summary["search"],
        "seconds": time.process_time() - start_time,
    }


def compare_on_views(title, views):
    """Print and return the agreement of the two searches on the z-scored arrays `views`."""
    full, progressive = (run_search(views, method) for method in ("full", "progressive"))
    row = {
        "ari": ari(full["biotypes"], progressive["biotypes"]),
        "axes_r": full["axes"].corrwith(progressive["components"]).abs().min(),
        "points": progressive["search"]["points"],
        "converged": progressive["search"]["converged"],
        "speedup": full["seconds"] / progressive["seconds"],
    }
    print(
        f"  {title}: ARI {row['ari']:.3f}, lowest r of {full['axes'].shape[1]} axes "
        f"{row['axes_r']:.4f}; {row['points']} of {full['search']['points']} points, converged "
        f"{row['converged']}; {progressive['seconds']:.1f} against {full['seconds']:.0f} CPU s",
        flush=True,
    )
    return row


def compare_on_planted_cohort(index):
    separation, loading = PLANTED_SHAPES[index]
    views, _ = oracles.draw_planted_views(
        PLANTED_PATIENT_COUNT, separation, loading, FIRST_SEED + index
    )
    return compare_on_views(f"separation {separation:.1f}, loading {loading:.2f}", views)


def compare_on_real_data():
    views, _ = oracles.load_digits()
    compare_on_views("every fourth digit", [zscore(view[::4], ddof=1) for view in views.values()])
    if data_directory := os.environ.get("NIGRA_TEST_DATA"):
        paths = [Path(data_directory, f"speech/{name}.csv") for name in ("reading", "monologue")]
        tables = [pd.read_csv(path, index_col=0).sort_index() for path in paths]
        compare_on_views("speech", [zscore(table.to_numpy(), ddof=1) for table in tables])


def search_noise(patient_count):
    for seed in range(FIRST_SEED, FIRST_SEED + 5):
        views, _ = oracles.draw_planted_views(patient_count, 0, 0, seed)
        search = run_search(views, "progressive")["search"]
        print(
            f"  noise, {patient_count} patients: {search['points']} points, converged "
            f"{search['converged']}; last two lattices ARI {search['ari']:.3f}, "
            f"r {search['axes_r']:.4f}",
            flush=True,
        )
        if search["converged"]:
            compare_on_views("the same noise", views)


def compare_searches(directory):
    """The progressive search against the full grid: planted clusters, real data and noise."""
    rows = pd.DataFrame(map(compare_on_planted_cohort, range(len(PLANTED_SHAPES))))
    print(rows.astype(float).agg(["median", "mean", "min", "max"]).round(4).to_string())
    compare_on_real_data()
    for patient_count in (PLANTED_PATIENT_COUNT, 400):
        search_noise(patient_count)


def benchmark_large_target(directory):
    """The default target fusion, from a download of about 1,500 patients to the report."""
    measure_jobs(directory, create_ppmi_project(directory, LARGE_PARTICIPANT_COUNT))


def measure_job_memory(directory):
    """The memory of every job of fusion for about 3,000 patients, on the grid's four corners."""
    settings = {"k": {"count": 2}, "mu": {"count": 2}}
    measure_jobs(directory, create_ppmi_project(directory, 7000, fusion=settings))


def measure_jobs(directory, project):
    (directory / "sitecustomize.py").write_text(USAGE_RECORDER)
    python_path = os.pathsep.join(filter(None, [str(directory), os.getenv("PYTHONPATH")]))
    with patch.dict(os.environ, PYTHONPATH=python_path, USAGE_PATH=str(directory / "usage.csv")):
        usage = measure_command(project.build_command("fusion"))
    jobs = pd.read_csv(directory / "usage.csv", names=["rule", "cpu", "megabytes"])
    rules = jobs.groupby("rule").agg(
        jobs=("cpu", "size"), cpu_seconds=("cpu", "sum"), peak_mb=("megabytes", "max")
    )
    print(rules.sort_values("cpu_seconds", ascending=False).round().astype(int).to_string())
    print(
        f"  {project.read_summary('fusion/preparation')['people']} patients: "
        f"{usage.wall / 60:.1f} min on two cores; {usage.cpu / 60:.1f} CPU min, of which "
        f"{usage.cpu - jobs['cpu'].sum():.0f} s outside the jobs; peak {usage.peak_mb:.0f} MB"
    )
    comparisons = project.read_summary("fusion/comparisons")
    print(f"  search: {project.read_summary('fusion/consensus')['search']}")
    print(f"  {comparisons['grids']} comparison grids on the lattice {comparisons['lattice']}")
