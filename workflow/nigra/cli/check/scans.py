"""Count the scans of data.images from their headers, without converting them."""

from pathlib import Path
from tempfile import TemporaryDirectory

from nigra.imaging.conversion.discovery import find_series
from nigra.imaging.conversion.file_listing import list_sources
from nigra.planning.workflow_plan import WorkflowPlan


def count_scanned_participants(plan: WorkflowPlan, cores: int) -> dict[str, int]:
    """Return the number of participants with a usable series, by its kind: t1 or dat.

    Raises InputError as the conversion would.
    """
    root = Path(plan.settings["data"]["images"])
    signatures = list_sources(root, plan.results_directory)
    with TemporaryDirectory(prefix="nigra-check-") as directory:
        cache_path = Path(directory) / "headers.parquet"
        series = find_series(root, signatures, plan.settings["images"], cache_path, cores)
    return {
        kind: len(
            {entry.participant for entry in series if entry.kind == kind and not entry.status}
        )
        for kind in ("t1", "dat")
    }
