"""Inference with trained weights: latent means and traversals; and the PCA baseline."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch

from nigra.array_types import BoolArray, FloatArray
from nigra.datscan.inputs.volumes import Crops
from nigra.datscan.vae.network import ARCHITECTURES, Decoder, Encoder, apply_sigmoid

Weights = Mapping[str, np.ndarray]

_VOXELS_PER_CHUNK = 20_000
_TRAVERSAL_Z_SCORES = np.linspace(-2, 2, 5)
# An axial slice through the middle of the putamen, wide enough for both striata.
_TRAVERSAL_SLICE = (slice(25, 65), slice(49, 81), 37)


@dataclass(frozen=True)
class TrainedAutoencoder:
    """A key of `ARCHITECTURES`, and `weights` with state-dict keys such as encoder.mean.bias.

    The weights of a saved model do not include the decoder's.
    """

    architecture_name: str
    weights: Weights

    @property
    def crop(self) -> tuple[slice, ...]:
        """The slices that select the encoder's input from a volume."""
        return ARCHITECTURES[self.architecture_name].crop

    @property
    def latent_count(self) -> int:
        """The number of latent variables."""
        return len(self.weights["encoder.mean.bias"])

    def build_encoder(self) -> Encoder:
        """Return the encoder, with the trained weights."""
        encoder = Encoder(ARCHITECTURES[self.architecture_name], self.latent_count)
        encoder.load_state_dict(self._get_state_dict("encoder."))
        return encoder.to(memory_format=torch.channels_last_3d)

    def build_decoder(self, encoder: Encoder) -> Decoder:
        """Return the decoder that mirrors `encoder`, with the trained weights."""
        decoder = Decoder(encoder)
        decoder.load_state_dict(self._get_state_dict("decoder."))
        return decoder.to(memory_format=torch.channels_last_3d)

    def encode_crops(self, crops: Crops, thread_count: int) -> FloatArray:
        """Return the latent means (scans, latents) of `crops`, using `thread_count` threads.

        Each scan is a batch of one, so its means do not depend on the other scans.
        """
        encoder = self.build_encoder()
        torch.set_num_threads(1)

        @torch.no_grad()
        def encode_crop(crop: Crops) -> FloatArray:
            return encoder(encoder.preprocess_crops(torch.from_numpy(crop)[None]))[0][0].numpy()

        with ThreadPoolExecutor(
            thread_count, initializer=torch.set_num_threads, initargs=(1,)
        ) as pool:
            return np.array(list(pool.map(encode_crop, crops)), float)

    @torch.no_grad()
    def decode_traversal(self, latents: FloatArray, variables: list[int]) -> FloatArray:
        """Return decoded axial slices (5, 5, x, y), in normalized uptake.

        The two `variables`, which are column indices of `latents` (scans, latents), go from -2
        to 2 standard deviations about their means. The others stay at their means.
        """
        encoder = self.build_encoder()
        decoder = self.build_decoder(encoder)
        (x_range, y_range, z_index), (x, y, z) = _TRAVERSAL_SLICE, encoder.architecture.corner
        slice_in_crop = (
            slice(x_range.start - x, x_range.stop - x),
            slice(y_range.start - y, y_range.stop - y),
            z_index - z,
        )
        grid = np.stack(np.meshgrid(_TRAVERSAL_Z_SCORES, _TRAVERSAL_Z_SCORES), -1)
        slices = []
        for z_scores in grid.reshape(-1, 2):
            point = latents.mean(axis=0)
            point[variables] += z_scores * latents.std(axis=0)[variables]
            image = decoder(torch.tensor(point[None], dtype=torch.float32))
            slices.append(encoder.restore_uptake(image)[0][slice_in_crop].numpy())
        return np.reshape(slices, (*grid.shape[:2], *slices[0].shape))

    def _get_state_dict(self, prefix: str) -> dict[str, torch.Tensor]:
        keys = [key for key in self.weights if key.startswith(prefix)]
        return {key.removeprefix(prefix): torch.from_numpy(self.weights[key]) for key in keys}


def compute_principal_scores(
    crops: Crops, is_training: BoolArray, component_count: int
) -> FloatArray:
    """Return the PCA scores (scans, up to `component_count`) of the sigmoid of all `crops`.

    The components are fitted on the scans in `is_training`, through their Gram matrix.
    """
    voxels, gram = crops.reshape(len(crops), -1), np.zeros((len(crops), is_training.sum()))
    for start in range(0, voxels.shape[1], _VOXELS_PER_CHUNK):
        chunk = torch.from_numpy(voxels[:, start : start + _VOXELS_PER_CHUNK])
        centered = apply_sigmoid(chunk).numpy()
        centered -= centered[is_training].mean(axis=0)
        gram += centered @ centered[is_training].T
    eigenvalues, eigenvectors = np.linalg.eigh(gram[is_training])
    leading = np.flatnonzero(eigenvalues > 1e-6 * eigenvalues[-1])[::-1][:component_count]
    return gram @ (eigenvectors[:, leading] / np.sqrt(eigenvalues[leading]))
