"""The last job of each step, which publishes its model and completes its run record."""

import json
import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from nigra.runtime.cleanup import remove_files
from nigra.runtime.model_store import ModelStore
from nigra.version import __version__

_RECORDED_PACKAGES = """snakemake numpy scipy pandas pyarrow numba neuroCombat scikit-learn
statsmodels lightgbm xgboost xgboost-cpu torch nibabel nilearn pydicom dcm2niix""".split()


def get_versions() -> dict[str, str]:
    """Return the versions of Nigra, Python and the installed packages that affect results."""
    return {"nigra": __version__, "python": platform.python_version()} | {
        name: distribution.version
        for name in _RECORDED_PACKAGES
        for distribution in distributions(name=name)
    }


def complete_step(
    run_record: Mapping[str, Any],
    model_store: ModelStore,
    obsolete_paths: Iterable[str],
    record_path: Path,
) -> None:
    """Delete `obsolete_paths`, publish the model of `model_store` if any, and write run.json.

    The file at `record_path` holds `run_record`, the model's audit and the package versions.
    """
    remove_files(obsolete_paths)
    record = dict(run_record)
    if model_store.file_names:
        record["model"] = model_store.publish_model(run_record)
    record["versions"] = get_versions()
    # Not through tables.store, whose import of pandas would be most of this job's work.
    record_path.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
