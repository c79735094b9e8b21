"""What the checkpoints have found. docs/architecture.md explains the order of the waits."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from nigra.imaging.scan_index import Scan, assign_batch, read_scans
from nigra.planning.workflow_plan import WorkflowPlan
from nigra.tables.source import get_stat_signature

# The wildcard in the outputs of fusion's grid. It is empty for the main grid.
COMPARISON_WILDCARD = "{comparison_directory}"


class RuleGraph(Protocol):
    """Snakemake's rules and checkpoints, by their names in this workflow's files."""

    def get_output(self, rule: str, key: str) -> str:
        """Return the path pattern of the output `key` of `rule`, or raise LookupError."""

    def list_outputs(self) -> Mapping[str, Sequence[str]]:
        """Return the path patterns of every rule's outputs, by rule."""

    def wait_for_checkpoint(self, rule: str) -> object:
        """Raise, so that Snakemake calls the input function again, unless `rule` has run."""


@dataclass(frozen=True)
class CheckpointReader:
    """Reads the outputs of the checkpoints of `graph`. Its methods wait until those have run."""

    plan: WorkflowPlan
    graph: RuleGraph

    def read_summary(self, checkpoint: str) -> dict[str, Any]:
        """Return the output `summary` of `checkpoint`. Callers must not modify it."""
        return _read_json(*self._wait_for_output(checkpoint, "summary"))

    def find_skip_reason(self, checkpoints: Sequence[str]) -> str | None:
        """Wait for `checkpoints` in order, and return the `obstacle` that the last one found."""
        for checkpoint in checkpoints:
            self.graph.wait_for_checkpoint(checkpoint)
        return self.read_summary(checkpoints[-1])["obstacle"] if checkpoints else None

    def list_scans(self, kind: str) -> list[Scan]:
        """Return the converted scans of `kind`, t1 or dat.

        Rules take them as params, digests included, so that only a changed scan reruns a job.
        """
        return _read_scans(*self._wait_for_output("convert_images", "scans"), kind)

    def group_t1_scans(self) -> dict[str, list[Scan]]:
        """Return the converted T1 scans by BIDS subject."""
        return _group_t1_scans(*self._wait_for_output("convert_images", "scans"))

    def list_registration_scans(self, subject: str) -> list[dict[str, str]]:
        """Return the T1 scans of `subject`, with only the fields that affect their registration.

        So a table that names their visits later repeats no registration.
        """
        return [
            {"session": scan["session"], "file": scan["file"], "digest": scan["digest"]}
            for scan in self.group_t1_scans()[subject]
        ]

    def group_dat_scans(self) -> dict[int, list[Scan]]:
        """Return the converted DaT scans by batch, in order. Without scans, batch 0 is empty."""
        batch_count = self.plan.settings["datscan"]["batches"]
        return _group_dat_scans(*self._wait_for_output("convert_images", "scans"), batch_count)

    def wait_for_t1_scans(self) -> bool:
        """Wait for conversion and, if it found T1 scans, for the atlases; return whether it did.

        Call this before waiting for any later checkpoint. Snakemake never re-evaluates a job that
        waits for a checkpoint which turns out to need no run.
        """
        if has_scans := self.plan.is_set("data.images") and bool(self.group_t1_scans()):
            self.graph.wait_for_checkpoint("morphometry_atlases")
        return has_scans

    def get_atlas_digest(self, key: str) -> str:
        """Return the digest `key` in the summary of morphometry_atlases."""
        self.wait_for_t1_scans()
        return self.read_summary("morphometry_atlases")["digests"][key]

    def has_t1_source(self, analysis: str) -> bool:
        """Return whether there are T1 scans that `analysis` uses."""
        return self.plan.may_use_t1_scans(analysis) and self.wait_for_t1_scans()

    def has_data(self, analysis: str) -> bool:
        """Return whether `analysis` has T1 scans or another source."""
        return self.has_t1_source(analysis) or self.plan.has_source(analysis)

    def _wait_for_output(self, checkpoint: str, key: str) -> tuple[str, str]:
        """Return the path of an output, and the stat signature under which to cache its content."""
        self.graph.wait_for_checkpoint(checkpoint)
        path = str(self.graph.get_output(checkpoint, key))
        return path, get_stat_signature(path)


def list_missing_images(scan_index_path: Path, bids_directory: Path) -> list[str]:
    """Return the files in the index at `scan_index_path` that are missing from `bids_directory`.

    The images are not outputs of the conversion rule, since Snakemake would delete them at each
    update. As a param, this list reruns the rule when one of them is lost.
    """
    if not scan_index_path.exists():
        return []
    scans = json.loads(scan_index_path.read_bytes())["scans"]
    return [scan["file"] for scan in scans if not (bids_directory / scan["file"]).exists()]


@cache
def _read_json(path: str, signature: str) -> Any:
    return json.loads(Path(path).read_bytes())


@cache
def _read_scans(path: str, signature: str, kind: str) -> list[Scan]:
    return read_scans(path, kind)


@cache
def _group_t1_scans(path: str, signature: str) -> dict[str, list[Scan]]:
    groups: dict[str, list[Scan]] = {}
    for scan in _read_scans(path, signature, "t1"):
        groups.setdefault(scan["file"].partition("/")[0], []).append(scan)
    return groups


@cache
def _group_dat_scans(path: str, signature: str, batch_count: int) -> dict[int, list[Scan]]:
    groups: dict[int, list[Scan]] = {}
    for scan in _read_scans(path, signature, "dat"):
        groups.setdefault(assign_batch(scan, batch_count), []).append(scan)
    return dict(sorted(groups.items())) or {0: []}
