"""Encoding of all scans by each half's autoencoders, and the checks of those autoencoders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import torch

from nigra.datscan.inputs.cross_fitting import HALVES, get_half_mask
from nigra.datscan.inputs.volumes import Volume, crop_volumes
from nigra.datscan.regression.feature_sets import build_component_table
from nigra.datscan.vae.encoding import TrainedAutoencoder, Weights, compute_principal_scores
from nigra.datscan.vae.reconstruction import (
    count_active_latents,
    measure_mean_scan_error,
    measure_model_error,
)

# Training records and checks, keyed by the number of latent variables as a string.
Records = dict[str, dict[str, Any]]
# The weights and the training record that `fit_autoencoder` returns.
TrainingResult = tuple[Weights, Mapping[str, Any]]


@dataclass(frozen=True)
class EncodedScans:
    """The result of `encode_scans`.

    Attributes
    ----------
    latents : for each training half, a table with every scan's latent means and PCA scores.
    records : the content of training.json.
    """

    latents: dict[str, pd.DataFrame]
    records: Records


def encode_scans(
    scans: pd.DataFrame,
    volumes: Sequence[Volume],
    trainings: Mapping[str, Sequence[TrainingResult]],
    thread_count: int,
) -> EncodedScans:
    """Encode every scan with every autoencoder, and test each on the half that it did not see.

    Parameters
    ----------
    scans : one row for each of `volumes`, with the columns participant, session, date and fold.
    volumes : the preprocessed scans.
    trainings : for each of `HALVES`, its autoencoders by increasing number of latent variables.
        All have the same architecture.
    thread_count : number of CPU threads, which does not change the result.
    """
    latents, records = {}, {}
    for half in HALVES:
        latents[half], records[half] = _encode_with_half(
            scans, volumes, trainings[half], half, thread_count
        )
    return EncodedScans(latents, merge_records(*records.values()))


def merge_records(first: Records, second: Records) -> Records:
    """Return the records of the `first` half, each with that of the `second` and `learned`.

    A latent size has `learned` only if both its autoencoders have an active variable and
    reconstruct held-out scans better than the mean scan does.
    """
    return {
        size: record
        | {"second": second[size], "learned": _has_learned(record) and _has_learned(second[size])}
        for size, record in first.items()
    }


def _encode_with_half(
    scans: pd.DataFrame,
    volumes: Sequence[Volume],
    trainings: Sequence[TrainingResult],
    training_half: str,
    thread_count: int,
) -> tuple[pd.DataFrame, Records]:
    autoencoders = [TrainedAutoencoder(record["model"], weights) for weights, record in trainings]
    crops = crop_volumes(volumes, autoencoders[0].crop)
    is_training = get_half_mask(scans["participant"], training_half)
    training, held_out = (torch.from_numpy(crops[mask]) for mask in (is_training, ~is_training))
    tables, records = [scans[["participant", "session", "date", "fold"]]], {}
    mean_scan_error = measure_mean_scan_error(autoencoders[0].build_encoder(), training, held_out)
    for autoencoder, (_, record) in zip(autoencoders, trainings, strict=True):
        means, encoder = autoencoder.encode_crops(crops, thread_count), autoencoder.build_encoder()
        tables.append(build_component_table(means, "latents"))
        held_out_means = torch.from_numpy(means[~is_training]).float()
        records[str(autoencoder.latent_count)] = {
            **record,
            "active": count_active_latents(means),
            "reconstruction_error": measure_model_error(
                encoder, autoencoder.build_decoder(encoder), held_out, held_out_means
            ),
            "mean_scan_error": mean_scan_error,
        }
    latent_counts = [autoencoder.latent_count for autoencoder in autoencoders]
    scores = compute_principal_scores(crops, is_training, max(latent_counts))
    component_counts = sorted({min(count, scores.shape[1]) for count in latent_counts})
    tables += [build_component_table(scores[:, :count], "pca") for count in component_counts]
    return pd.concat(tables, axis="columns"), records


def _has_learned(record: Mapping[str, Any]) -> bool:
    return bool(record["active"] and record["reconstruction_error"] < record["mean_scan_error"])
