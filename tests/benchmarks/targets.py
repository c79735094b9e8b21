"""Every target, `nigra check` and the Python API, at the papers' size and at ten times that."""

import json
import resource
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

from nigra.datasets import load_lipids, load_ppmi
from nigra.datscan.inputs.cross_fitting import HALVES
from nigra.datscan.regression.evaluation import evaluate_outcome
from nigra.estimators import LipidPanelRegressor, PrognosisModel, ProgressionSubtyping
from nigra.simulate.download import write_download
from nigra.simulate.images import write_images
from nigra.simulate.lipids import write_lipids
from nigra.simulate.scans.atlases import write_synthetic_atlases
from tests.benchmarks.timing import measure_command
from tests.helpers.command import NIGRA
from tests.helpers.project import NO_STACK, Project

SEED = 68020
# About 300 and 3,000 of their patients complete progression's follow-up.
PARTICIPANT_COUNTS = (930, 9300)
LIPID_PATIENT_COUNTS, LIPID_SPLIT_COUNT = (149, 1490), 10
NO_FUSION = {"cohort_views": []}
COMMON_SETTINGS = {"seed": SEED, "predict": {"models": "results/models"}}


def run_in_subprocess(function, *arguments):
    """Call `function` in another process, so that its memory does not count as the jobs'."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()


def sum_rule_seconds(project, start_time):
    """Return each rule's total seconds since `start_time`, from Snakemake's metadata."""
    jobs = {}
    for path in (project.directory / ".snakemake/metadata").rglob("*"):
        record = json.loads(path.read_bytes()) if path.is_file() else {}
        if (record.get("starttime") or 0) >= start_time:
            key = record["rule"], str(record["log"])
            jobs[key] = max(jobs.get(key, 0), record["endtime"] - record["starttime"])
    return sum((Counter({rule: seconds}) for (rule, _), seconds in jobs.items()), Counter())


def format_usage(usage):
    return f"{usage.wall:.0f} s, {usage.cpu:.0f} CPU s, {usage.peak_mb:.0f} MB"


def time_target(project, target):
    start_time = time.time()
    usage = measure_command(project.build_command(target))
    rules = sum_rule_seconds(project, start_time)
    slowest_rules = ", ".join(f"{rule} {seconds:.0f}" for rule, seconds in rules.most_common(5))
    name = project.directory.name
    print(f"  {name}, {target}: {format_usage(usage)} ({slowest_rules})", flush=True)


def time_check(project):
    project.build_command()
    location = ["--directory", project.directory, "--configfile", project.directory / "my.yaml"]
    usage = measure_command([NIGRA, "check", *location, "--cores", "2"])
    print(f"  {project.directory.name}, nigra check: {format_usage(usage)}", flush=True)


def time_call(function, *arguments, **options):
    """Return the result of `function`, and print its time and the process's peak memory so far."""
    start_wall, start_cpu = time.perf_counter(), time.process_time()
    result = function(*arguments, **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        f"    {function.__qualname__}: {time.perf_counter() - start_wall:.1f} s, "
        f"{time.process_time() - start_cpu:.1f} CPU s, "
        f"{peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB",
        flush=True,
    )
    return result


def create_ppmi_project(directory, participant_count, **settings):
    project = Project(
        directory / f"{participant_count} people",
        data={"ppmi": "ppmi"},
        **COMMON_SETTINGS,
        **settings,
    )
    run_in_subprocess(
        write_download, project.directory / "ppmi", participant_count, "current", SEED
    )
    return project


def create_lipid_project(directory, patient_count):
    tables = {"table": "lipids.csv", "samples": "samples.csv"}
    settings = tables | {"outcomes": ["updrs3"], "splits": LIPID_SPLIT_COUNT, "batches": 2}
    project = Project(directory / f"{patient_count} patients", lipids=settings, **COMMON_SETTINGS)
    run_in_subprocess(write_lipids, project.directory, SEED, 0.5, patient_count)
    return project


def benchmark_clinical(directory, participant_counts=PARTICIPANT_COUNTS):
    """check, features, progression, prognosis, report, predict and validate on a PPMI download.

    The stack is timed apart, as the first of its five outer folds.
    """
    for participant_count in participant_counts:
        project = create_ppmi_project(
            directory, participant_count, fusion=NO_FUSION, progression=NO_STACK
        )
        time_check(project)
        for target in ["features", "progression", "prognosis", "report", "predict", "validate"]:
            time_target(project, target)
        project.settings |= {"progression": {"stack": True}, "predict": {"models": None}}
        time_target(project, "results/progression/work/stack/0.npz")
        print(
            f"    {project.read_summary('progression/preparation')['patients']} patients in "
            f"progression, {project.read_summary('prognosis/preparation')['people']} in prognosis"
        )


def time_clinical_api(download):
    cohort = time_call(load_ppmi, download)
    subtyping = time_call(ProgressionSubtyping(seed=SEED).fit, cohort)
    time_call(subtyping.cross_validate)
    time_call(subtyping.predict_report, cohort)
    prognosis = time_call(PrognosisModel().fit, cohort)
    time_call(prognosis.predict_report, cohort)


def time_lipid_api(directory):
    lipids = time_call(load_lipids, directory / "lipids.csv", samples=directory / "samples.csv")
    regressor = LipidPanelRegressor(splits=LIPID_SPLIT_COUNT, seed=SEED)
    time_call(regressor.fit, lipids, ["updrs3"])
    time_call(regressor.predict_report, lipids)


def benchmark_api(directory):
    """The loaders and the estimators of progression, prognosis and lipids, on the same data."""
    for counts in zip(PARTICIPANT_COUNTS, LIPID_PATIENT_COUNTS, strict=True):
        print("  {} participants, and {} with lipids".format(*counts), flush=True)
        download = create_ppmi_project(directory, counts[0]).directory / "ppmi"
        run_in_subprocess(time_clinical_api, download)
        run_in_subprocess(time_lipid_api, create_lipid_project(directory, counts[1]).directory)


def benchmark_fusion(directory):
    """fusion without comparisons, predict and report. The larger cohort has a 6 x 6 grid."""
    for participant_count, count in [(430, 100), (4300, 6)]:
        grid = {"k": {"count": count}, "mu": {"count": count}, "comparisons": False}
        project = create_ppmi_project(
            directory, participant_count, fusion=grid, progression=NO_STACK
        )
        project.run("features")
        time_target(project, "fusion")
        time_target(project, "predict")
        project.run("progression")
        time_target(project, "report")
        print("   ", project.read_summary("fusion/preparation")["people"], "patients")


def benchmark_lipids(directory, patient_counts=LIPID_PATIENT_COUNTS):
    """check, lipids, predict and validate for 149 and 1,490 patients: one outcome, 10 splits."""
    for patient_count in patient_counts:
        project = create_lipid_project(directory, patient_count)
        time_check(project)
        for target in ["lipids", "predict", "validate"]:
            time_target(project, target)


def benchmark_datscan(directory):
    """datscan and predict on about 140 and 1,400 scans, with 5 epochs; then regressions alone."""
    for participant_count, scanned_count in [(100, 55), (1000, 550)]:
        project = create_ppmi_project(directory, participant_count, datscan={"epochs": 5})
        project.settings["data"]["images"] = "ida"
        run_in_subprocess(
            write_images, project.directory / "ida", participant_count, SEED, 4, scanned_count, 0
        )
        project.run("features")
        time_target(project, "datscan")
        time_target(project, "predict")
        preparation = project.read_summary("datscan/preparation")
        print(f"    {preparation['passed']} scans, {preparation['training_scans']} in training")
    for scan_count in (1400, 14000):
        rng, groups = np.random.default_rng(SEED), np.arange(scan_count) // 3
        widths = {f"{kind}{size}": size for kind in ("latents", "pca") for size in (3, 8, 20)}
        widths |= {"binding_ratios": 24, "age_sex": 2, "ratios_age_sex": 26}
        features = {name: rng.normal(size=(scan_count, width)) for name, width in widths.items()}
        score = features["latents8"][:, 0] + rng.normal(size=scan_count)
        cohort = pd.DataFrame({"participant": groups.astype(str), "y": score, "paper_y": score})
        cohort["group"] = np.where(groups % 3, "pd", "control")
        start_time = time.perf_counter()
        evaluate_outcome("y", dict.fromkeys(HALVES, features), cohort, [], SEED)
        print(
            f"  regressions, {scan_count} scans: {time.perf_counter() - start_time:.0f} s",
            flush=True,
        )


def benchmark_morphometry(directory):
    """morphometry on 3 and 30 T1 scans in 4 mm voxels, to show how it grows. `heads` has 1 mm."""
    write_synthetic_atlases(directory / "atlases")
    data = {"images": "ida", "atlases": str(directory / "atlases")}
    for scan_count in (3, 30):
        project = Project(
            directory / f"{scan_count} scans",
            data=data,
            morphometry={"voxel_mm": 4},
            **COMMON_SETTINGS,
        )
        run_in_subprocess(write_images, project.directory / "ida", 100, SEED, 4, 0, scan_count - 1)
        time_target(project, "morphometry")
        print("   ", project.read_summary("morphometry/summary")["passed"], "scans passed")
