"""The saved DaT model: regressors in JSON, and the encoders' weights in an npz archive."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from cattrs import override

from nigra.array_types import FloatArray
from nigra.core.files import hash_file, write_atomically
from nigra.core.modeling.saved_model import SavedModel
from nigra.datscan.regression.regressors import Regressor
from nigra.exceptions import InputError
from nigra.stats.verdicts import Verdict

_WEIGHTS_FILE_NAME = "datscan_encoders.npz"


@dataclass(frozen=True)
class OutcomePredictor:
    """The regression of one outcome on latent means.

    Attributes
    ----------
    outcome, verdict : the outcome's name, and its verdict in patients.
    regressor : fitted on all scans that have the outcome.
    margins : the 5% and 95% quantiles of the out-of-fold residuals.
    limits : the minimum and maximum of the outcome in training, to which predictions are clipped.
    """

    outcome: str
    verdict: Verdict
    regressor: Regressor
    margins: FloatArray
    limits: FloatArray

    def predict(self, latents: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
        """Return each scan's `value`, and the 90% prediction interval from `low` to `high`.

        `latents` has the latent means (n_scans, n_latents) by latent space.
        """
        value = self.regressor.predict(latents[self.regressor.config.inputs]).clip(*self.limits)
        low, high = np.maximum(value + self.margins[:, None], min(0, self.limits[0]))
        return {"value": value, "low": low, "high": high}


@dataclass(frozen=True)
class DatScanModel(SavedModel):
    """The first half's encoders, and a predictor for each outcome. It holds no decoder.

    Attributes
    ----------
    encoders : the architecture name of each latent space, such as {"latents8": "striatum"}.
    weights_digest : the SHA-256 of `weights_archive`.
    predictors : one for each outcome that was not skipped.
    weights_archive : the content of the npz file, with keys such as latents8/encoder.mean.bias.
    """

    ANALYSIS = "datscan"

    encoders: dict[str, str]
    weights_digest: Annotated[str, override(rename="weights")]
    predictors: list[OutcomePredictor]
    weights_archive: Annotated[bytes, override(omit=True)] = field(default=b"", repr=False)

    @classmethod
    def from_weights(
        cls,
        is_simulated: bool,
        encoders: dict[str, str],
        weights: Mapping[str, Mapping[str, np.ndarray]],
        predictors: list[OutcomePredictor],
    ) -> Self:
        """Build a model from each latent space's autoencoder `weights`, dropping the decoders.

        `is_simulated`, `encoders` and `predictors` are stored unchanged.
        """
        arrays = {
            f"{space}/{key}": state[key]
            for space, state in weights.items()
            for key in state
            if key.startswith("encoder.")
        }
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        archive = buffer.getvalue()
        return cls(is_simulated, encoders, hashlib.sha256(archive).hexdigest(), predictors, archive)

    def unpack_weights(self, space: str) -> dict[str, np.ndarray]:
        """Return the weights of the encoder of the latent `space`, by state-dict key."""
        prefix = f"{space}/"
        with np.load(io.BytesIO(self.weights_archive)) as arrays:
            return {
                key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)
            }

    @classmethod
    def get_file_names(cls) -> list[str]:
        """Return the names of the JSON file and the weights file."""
        return [*super().get_file_names(), _WEIGHTS_FILE_NAME]

    def save(self, model_directory: Path | str) -> None:
        """Write the weights file and the JSON file to `model_directory`."""
        with write_atomically(Path(model_directory, _WEIGHTS_FILE_NAME)) as temporary_path:
            temporary_path.write_bytes(self.weights_archive)
        super().save(model_directory)

    @classmethod
    def load(cls, model_directory: Path | str) -> Self:
        """Return the model in `model_directory`. Raises InputError if its files do not match."""
        model, path = super().load(model_directory), Path(model_directory, _WEIGHTS_FILE_NAME)
        if not path.is_file() or hash_file(path) != model.weights_digest:
            raise InputError(
                f"{path} is missing, or its SHA-256 differs from that in {cls.ANALYSIS}.json. "
                "Copy both files from the results/models directory of the run that made them."
            )
        return replace(model, weights_archive=path.read_bytes())
