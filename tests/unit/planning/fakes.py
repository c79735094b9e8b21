"""A planner without Snakemake, whose paths are relative to the working directory."""

import json
from pathlib import Path

from nigra.planning.checkpoints import CheckpointReader
from nigra.planning.config import resolve_settings
from nigra.planning.input_digests import FileDigestCache, InputDigests
from nigra.planning.run_records import RunRecorder
from nigra.planning.step_inputs import StepInputs
from nigra.planning.workflow_plan import WorkflowPlan
from tests.helpers.project import ROOT

RULE_OUTPUTS = {
    "import_cohorts": ["results/features/participants.parquet", "results/qc/import/files.tsv"],
    "import_lipids": ["results/features/lipids.parquet", "results/qc/lipids/samples.tsv"],
    "lipids_scores": ["results/lipids/summary.json", "results/lipids/work/model/lipids.json"],
    "fusion_prepare": ["results/fusion/preparation.json", "results/qc/fusion/left_out.tsv"],
    "fusion_consensus": ["results/fusion/{comparison_directory}biotypes.parquet"],
    "progression_replicate": ["results/progression/replication.json"],
    "progression_stack_scores": ["results/progression/stack.json"],
    "across": ["results/across/summary.json"],
    **{
        f"{step}_{name}": [f"results/{step}/{name}.json"]
        for step in ["predict", "validate"]
        for name in ["fusion", "progression", "datscan", "lipids", "prognosis"]
    },
}


class PendingCheckpointError(Exception):
    pass


class FakeRuleGraph:
    """An output's path is `<rule>/<key>`, and a checkpoint has run if its directory exists."""

    def get_output(self, rule, key):
        return f"{rule}/{key}"

    def list_outputs(self):
        return RULE_OUTPUTS

    def wait_for_checkpoint(self, rule):
        if not Path(rule).is_dir():
            raise PendingCheckpointError(rule)


class FakeCodeDigests:
    def __init__(self, version):
        self.version = version

    def list_scripts(self, directory):
        return [f"{directory}/script.py"]

    def hash_script(self, script):
        return self.version


def write_file(path, content=""):
    """Write `content` to `path`, as JSON unless it is text, and return `path`."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def write_scan_index(*scans):
    """Complete the checkpoint convert_images with `scans`, each a (participant, kind) pair."""
    rows = [
        {
            "participant": participant,
            "session": str(index),
            "visit": "BL",
            "kind": kind,
            "file": f"sub-{participant}/{index}.nii.gz",
            "digest": str(index),
        }
        for index, (participant, kind) in enumerate(scans)
    ]
    write_file("convert_images/scans", {"scans": rows})


def write_model(analysis, directory="results/models"):
    return write_file(f"{directory}/{analysis}.json", "model")


def build_plan(is_cluster_job=False, **overrides):
    return WorkflowPlan(resolve_settings(overrides, ROOT), is_cluster_job)


def build_recorder(code_version="1", **overrides):
    plan = build_plan(**overrides)
    input_digests = InputDigests(plan, FileDigestCache(Path("digests.json")))
    return RunRecorder(plan, input_digests, FakeCodeDigests(code_version))


def build_step_inputs(**overrides):
    recorder, graph = build_recorder(**overrides), FakeRuleGraph()
    return StepInputs(recorder.plan, graph, CheckpointReader(recorder.plan, graph), recorder)
