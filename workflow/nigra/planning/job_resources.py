"""Each job's memory in MB and runtime in minutes, which grow with its data and with each retry.

No job asks for under 1,500 MB: on a cluster it also holds two Snakemake processes.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from nigra.planning.checkpoints import CheckpointReader
from nigra.planning.config import InputPath
from nigra.planning.input_digests import InputDigests
from nigra.planning.specs import InputKind
from nigra.planning.workflow_plan import WorkflowPlan

# The approximate ratio of a file's unpacked size to its size on disk.
_COMPRESSION_RATIOS = {".zip": 20, ".xlsx": 10, ".parquet": 10}
# Any partition should allow half a day. A retry resumes from the last training checkpoint.
_MAX_TRAINING_MINUTES = 720
_BASE_TRAINING_MINUTES = 15

type Wildcards = Mapping[str, str]


class ResourceFunction(Protocol):
    """A resource of a rule. Snakemake passes these arguments by name."""

    def __call__(self, wildcards: Wildcards, input: Iterable[str], attempt: int) -> int: ...


@dataclass(frozen=True)
class JobResources:
    """Builds resource functions. Each gives `attempt * (base + rate * size of the data)`."""

    plan: WorkflowPlan
    input_digests: InputDigests
    checkpoint_reader: CheckpointReader

    def scale_by_size(
        self, base: float, per_mb: float = 0, rule: str | None = None
    ) -> ResourceFunction:
        """Return `base` plus `per_mb` for each MB of a job's inputs.

        Pass `rule`, the rule's name, if it also reads the user's files.
        """
        entries = self.plan.list_rule_inputs(rule) if rule else []

        def compute_resource(wildcards: Wildcards, input: Iterable[str], attempt: int) -> int:
            # Within a group of cluster jobs, some inputs do not exist yet.
            byte_count = sum(path.stat().st_size for path in map(Path, input) if path.is_file())
            byte_count += sum(map(self._count_bytes, entries))
            return int(attempt * (base + per_mb * (byte_count / 1e6)))

        return compute_resource

    def scale_by_fused_pairs(self, base: float, per_million: float) -> ResourceFunction:
        """Return `base` plus `per_million` for each million entries of fusion's distances."""

        def compute_resource(wildcards: Wildcards, input: Iterable[str], attempt: int) -> int:
            preparation = self.checkpoint_reader.read_summary("fusion_prepare")
            entry_count = len(preparation["views"]) * preparation["people"] ** 2
            return int(attempt * (base + per_million * entry_count / 1e6))

        return compute_resource

    def scale_by_t1_scans(self, base: float, per_scan: float = 0) -> ResourceFunction:
        """Return `base` plus `per_scan` for each T1 scan of the wildcard `subject`."""

        def compute_resource(wildcards: Wildcards, input: Iterable[str], attempt: int) -> int:
            scans = self.checkpoint_reader.group_t1_scans()[wildcards["subject"]]
            return int(attempt * (base + per_scan * len(scans)))

        return compute_resource

    def scale_by_dat_scans(self, base: float, per_scan: float) -> ResourceFunction:
        """Return `base` plus `per_scan` for each DaT scan of the wildcard `batch`, or of all."""

        def compute_resource(wildcards: Wildcards, input: Iterable[str], attempt: int) -> int:
            if batch := wildcards.get("batch"):
                scans = self.checkpoint_reader.group_dat_scans().get(int(batch), [])
            else:
                scans = self.checkpoint_reader.list_scans("dat")
            return int(attempt * (base + per_scan * len(scans)))

        return compute_resource

    def estimate_training_minutes(
        self, wildcards: Wildcards, input: Iterable[str], attempt: int
    ) -> int:
        """Return the runtime of one `attempt` to train an autoencoder on a CPU."""
        settings = self.plan.settings["datscan"]
        default_epochs, epoch_seconds = (400, 0.3) if settings["model"] == "paper" else (100, 0.02)
        scan_minutes = (settings["epochs"] or default_epochs) * epoch_seconds / 60
        compute_minutes = self.scale_by_dat_scans(_BASE_TRAINING_MINUTES, scan_minutes)
        return min(_MAX_TRAINING_MINUTES, compute_minutes(wildcards, input, attempt))

    def _count_bytes(self, entry: InputPath) -> int:
        """Return the unpacked size of the data that is read from `entry`."""
        if entry.kind is InputKind.MODELS:
            return 0
        if entry.kind is InputKind.IMAGES:
            return 0 if self.plan.is_cluster_job else self.input_digests.count_image_bytes()
        return sum(
            path.stat().st_size * _COMPRESSION_RATIOS.get(path.suffix.lower(), 1)
            for path in map(Path, self.input_digests.list_read_files(entry))
        )
