"""The result of inference with a saved model, for the target predict and the estimators."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from nigra.core.modeling.saved_model import SavedModel
from nigra.tables.store import write_json, write_tsv

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PredictionResult:
    """Everything that the target predict writes for one model.

    Attributes
    ----------
    tables : the predictions, by table name.
    exclusions : one row for each participant, scan or sample that was not scored, with the reason.
    notes : warnings about the input or the model, without identifiers.
    scored_count : the number of participants, scans or samples that were scored.
    """

    tables: dict[str, pd.DataFrame]
    exclusions: pd.DataFrame
    notes: list[str]
    scored_count: int

    def log_warnings(self) -> Self:
        """Log the number of exclusions and each note as a warning, and return the result."""
        if len(self.exclusions):
            logger.warning("%d excluded; predict_report has the reasons.", len(self.exclusions))
        for note in self.notes:
            logger.warning(note)
        return self

    def write_files(self, paths: Mapping[str, str], unit: str) -> None:
        """Write the result, and log its counts of `unit` ("participants", "scans" or "samples").

        `paths` has a parquet path for each name in `tables`, a TSV path under `exclusions` and a
        JSON path under `summary`.
        """
        for name, table in self.tables.items():
            table.to_parquet(paths[name], index=False)
        write_tsv(self.exclusions, paths["exclusions"])
        excluded_count = len(self.exclusions)
        summary = {"scored": self.scored_count, "left_out": excluded_count, "notes": self.notes}
        write_json(summary, paths["summary"])
        counts = f"{self.scored_count} {unit} scored, {excluded_count} excluded."
        logger.info(" ".join([counts, *self.notes]))


def describe_model_origin(model: SavedModel) -> list[str]:
    """Return the note that predictions of a simulated `model` carry, or no note for a real one."""
    return ["The model is simulated: its predictions mean nothing."] if model.simulated else []
