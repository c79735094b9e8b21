"""The publication of an analysis's fitted model, and the archiving of an earlier one.

A fitting rule writes its files and audit.json to `<analysis>/work/model/`. They are published in
`models/`, or in `private/models/` if the audit has a `problem`.
"""

import filecmp
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nigra.core.modeling.model_files import (
    PRIVATE_DIRECTORY,
    SHARED_DIRECTORY,
    find_model_directory,
)
from nigra.exceptions import InputError
from nigra.runtime.archive import archive_files, is_same_cohort, read_optional_json
from nigra.runtime.pages import remove_pages

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelStore:
    """The model of one `analysis` under `results_directory`.

    `file_names` are the model's files, `<analysis>.json` first. `predict_directory` is the setting
    predict.models.
    """

    results_directory: Path
    analysis: str
    file_names: Sequence[str]
    predict_directory: str | None

    @property
    def published_paths(self) -> list[Path]:
        """Every path at which a file of the model may be published."""
        return [*self._get_paths(SHARED_DIRECTORY), *self._get_paths(PRIVATE_DIRECTORY)]

    def read_record(self) -> dict[str, Any] | None:
        """Return the run record of the published model, or None if there is none."""
        run_record_path = self.results_directory / self.analysis / "run.json"
        return read_optional_json(self._record_path) or read_optional_json(run_record_path)

    def needs_refit(self, run_record: Mapping[str, Any]) -> bool:
        """Return whether the settings, code or inputs of `run_record` differ from the model's."""
        record, expected = self.read_record(), json.loads(json.dumps(run_record))
        return record is None or any(record[key] != expected[key] for key in expected)

    def is_protected(self) -> bool:
        """Return whether predict.models names the published model, directly or through a link."""
        directory = find_model_directory(self.predict_directory, self.analysis)
        return directory is not None and any(
            path.is_file() and path.samefile(directory / f"{self.analysis}.json")
            for path in self.published_paths
        )

    def describe_conflict(self) -> str:
        """Return the error message for a run that would replace a protected model."""
        return (
            f"This run would fit a new {self.analysis} model over the one in predict.models, "
            "because the inputs, settings or code have changed. To apply that model, run the "
            "target predict. To refit, unset predict.models, or point it at a copy."
        )

    def find_outdated_files(self, run_record: Mapping[str, Any], has_succeeded: bool) -> list[Path]:
        """Return the published paths, unless the model is protected or still valid.

        It is valid if it was fitted on the cohort of `run_record` and the analysis is not skipped.
        Unless the run `has_succeeded`, it also stays for as long as the analysis's run.json does.
        """
        step_directory = self.results_directory / self.analysis
        if self.is_protected() or (not has_succeeded and (step_directory / "run.json").exists()):
            return []
        record = self.read_record()
        if record is None or not is_same_cohort(record, run_record):
            return self.published_paths
        preparation = read_optional_json(step_directory / "preparation.json") or {}
        return self.published_paths if preparation.get("obstacle") else []

    def publish_model(self, run_record: Mapping[str, Any]) -> dict[str, Any]:
        """Publish the fitted model with its `run_record`, and archive a different earlier one.

        Returns the audit, with the model's `path` within the results directory. Raises InputError
        if that would replace a protected model.
        """
        sources = self._get_paths(self._work_directory)
        audit = self._read_audit()
        destinations = self._get_paths(PRIVATE_DIRECTORY if audit["problem"] else SHARED_DIRECTORY)
        is_unchanged = all(
            destination.is_file() and filecmp.cmp(source, destination, shallow=False)
            for source, destination in zip(sources, destinations, strict=True)
        )
        if not is_unchanged:
            if self.is_protected():
                raise InputError(self.describe_conflict())
            archive_directory = archive_files(
                self.published_paths, self.results_directory, self.analysis
            )
            if archive_directory:
                logger.info(
                    "the earlier %s model was moved to %s", self.analysis, archive_directory
                )
            # predict.models may name it even if every model is private.
            (self.results_directory / SHARED_DIRECTORY).mkdir(exist_ok=True)
            destinations[0].parent.mkdir(parents=True, exist_ok=True)
            # The JSON file goes last, since it marks the model as complete.
            for source, destination in zip(sources[::-1], destinations[::-1], strict=True):
                source.copy(source.with_suffix(".partial")).move(destination)
        self._record_path.write_text(json.dumps(run_record), encoding="utf-8")
        if audit["problem"]:
            logger.warning(
                "the model is saved as %s. Do not share it: %s.", destinations[0], audit["problem"]
            )
        path = destinations[0].relative_to(self.results_directory).as_posix()
        return audit | {"path": path}

    def publish_shared(self, run_record: Mapping[str, Any]) -> None:
        """Publish the fitted model with its `run_record` in `models/`, which was requested by name.

        Raises InputError if the audit allows only `private/models/`.
        """
        if problem := self._read_audit()["problem"]:
            # The earlier record and pages do not describe the refitted tables.
            (self.results_directory / self.analysis / "run.json").unlink(missing_ok=True)
            remove_pages(self.results_directory, self.analysis)
            raise InputError(
                f"{self._get_paths(SHARED_DIRECTORY)[0]} cannot be written, because {problem}. "
                f"Run the target {self.analysis}, which saves the model in private/models."
            )
        self.publish_model(run_record)

    def _read_audit(self) -> dict[str, Any]:
        path = self.results_directory / self._work_directory / "audit.json"
        return json.loads(path.read_bytes())

    @property
    def _work_directory(self) -> str:
        return f"{self.analysis}/work/model"

    @property
    def _record_path(self) -> Path:
        return self.results_directory / self._work_directory / "record.json"

    def _get_paths(self, directory: str) -> list[Path]:
        return [self.results_directory / directory / name for name in self.file_names]
