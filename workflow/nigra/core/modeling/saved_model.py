"""The saved model format: a dataclass as JSON with a format version. No pickles."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, ClassVar, Self

from cattrs import override

from nigra.core.files import write_atomically
from nigra.core.modeling.serialization import read_versioned_json, write_versioned_json
from nigra.core.validation.reference import TrainingReference
from nigra.exceptions import InputError


@dataclass(frozen=True)
class SavedModel:
    """The base class of each analysis's model.

    Field names, here and in nested dataclasses, are the stored JSON keys. To rename a field,
    keep its key with `Annotated[T, cattrs.override(rename="key")]`. Any other incompatible
    change needs a new `FORMAT_VERSION` and a migration.

    Attributes
    ----------
    simulated : whether the model was fitted on simulated data.
    reference : what external validation compares with. None in models of version 0.5.0 or earlier.
    """

    # The name of the analysis, and the stem of the JSON file.
    ANALYSIS: ClassVar[str]
    FORMAT_VERSION: ClassVar[int] = 1

    simulated: bool
    reference: Annotated[TrainingReference | None, override(omit_if_default=True)] = field(
        default=None, kw_only=True
    )

    def write_json(self, path: Path | str) -> None:
        """Write the model to the file `path`."""
        with write_atomically(path) as temporary_path:
            write_versioned_json(self, self.FORMAT_VERSION, temporary_path)

    @classmethod
    def read_json(cls, path: Path | str) -> Self:
        """Return the model in the file `path`. Raises InputError if it cannot be read."""
        return read_versioned_json(cls, cls.FORMAT_VERSION, path)

    @classmethod
    def get_file_names(cls) -> list[str]:
        """Return the names of the files that `save` writes."""
        return [f"{cls.ANALYSIS}.json"]

    def save(self, model_directory: Path | str) -> None:
        """Write the model's files to `model_directory`, which is created if necessary."""
        self.write_json(Path(model_directory, f"{self.ANALYSIS}.json"))

    @classmethod
    def load(cls, model_directory: Path | str) -> Self:
        """Return the model that `save` wrote to `model_directory`."""
        return cls.read_json(Path(model_directory, f"{cls.ANALYSIS}.json"))

    def check_origin(self, is_simulated: bool | None) -> None:
        """Raise InputError if the model and the data to score mix simulated and real origins.

        `is_simulated` is None for data without a marker of its origin, which any model may score.
        """
        if is_simulated is not None and is_simulated != self.simulated:
            origin = "simulated" if self.simulated else "real"
            raise InputError(
                f"The {self.ANALYSIS} model was fitted on {origin} data, and the input is not "
                f"{origin}. The two must not be mixed: use a model of the input's origin."
            )
