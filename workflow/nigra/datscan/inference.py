"""Inference: the latent means and predicted scores of new scans, from a saved model."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.modeling.prediction import PredictionResult, describe_model_origin
from nigra.datscan.inputs.qc_summary import select_passed_scans
from nigra.datscan.inputs.volumes import Volume, crop_volumes, open_volumes
from nigra.datscan.model import DatScanModel
from nigra.datscan.regression.feature_sets import build_component_table
from nigra.datscan.vae.encoding import TrainedAutoencoder
from nigra.exceptions import InputError
from nigra.stats.verdicts import Verdict


def predict_prepared_scans(
    model: DatScanModel,
    scans: pd.DataFrame,
    volume_directory: Path | str,
    is_simulated: bool,
    thread_count: int,
) -> PredictionResult:
    """Apply `model` to the scans that passed QC, and list the others as exclusions.

    Parameters
    ----------
    model : the saved model.
    scans, volume_directory : the concatenated tables and the directory of datscan_prepare.
    is_simulated : whether the scans are marked as simulated. Unmarked scans suit any model.
    thread_count : number of CPU threads.
    """
    model.check_origin(is_simulated or None)
    passed, failed = select_passed_scans(scans), scans[scans["problem"] != ""]
    if passed.empty:
        example = f" First QC failure: {failed['problem'].iloc[0]}." if len(failed) else ""
        raise InputError(
            f"data.images has no DaT scan that passed QC.{example} The exclusions are listed in "
            "bids/series.tsv, and the QC images are in qc/datscan/pictures."
        )
    return predict_scans(
        model,
        passed[["participant", "session", "date"]],
        open_volumes(volume_directory, passed["batch"], passed["row"]),
        failed[["participant", "session", "problem", "picture"]],
        thread_count,
    )


def predict_scans(
    model: DatScanModel,
    identifiers: pd.DataFrame,
    volumes: Sequence[Volume],
    exclusions: pd.DataFrame,
    thread_count: int,
) -> PredictionResult:
    """Return the tables `scores` and `latents` of `volumes` under `model`.

    `identifiers` has a row for each volume, with a default index; its columns lead both tables.
    `exclusions` is passed through. Encoding uses `thread_count` threads.
    """
    latents = encode_volumes(model, volumes, thread_count)
    latent_table = pd.concat([identifiers, tabulate_latents(latents)], axis="columns")
    tables = {
        "scores": predict_scores(model, identifiers, latents),
        "latents": latent_table.assign(simulated=model.simulated),
    }
    notes = [
        f"The cross-validated R² for {predictor.outcome} was not significantly above 0 (verdict "
        "no_signal). Do not rely on its predictions."
        for predictor in model.predictors
        if predictor.verdict == Verdict.NO_SIGNAL
    ]
    return PredictionResult(tables, exclusions, notes + describe_model_origin(model), len(volumes))


def encode_volumes(
    model: DatScanModel, volumes: Sequence[Volume], thread_count: int
) -> dict[str, FloatArray]:
    """Return the latent means (n_scans, n_latents) of `volumes` in each latent space of `model`."""
    latents = {}
    for space, architecture_name in model.encoders.items():
        autoencoder = TrainedAutoencoder(architecture_name, model.unpack_weights(space))
        crops = crop_volumes(volumes, autoencoder.crop)
        latents[space] = autoencoder.encode_crops(crops, thread_count)
    return latents


def tabulate_latents(latents: Mapping[str, FloatArray]) -> pd.DataFrame:
    """Return the `latents` of `encode_volumes` as one table, with columns such as latents8_1."""
    tables = [build_component_table(means, "latents") for means in latents.values()]
    return pd.concat(tables, axis="columns")


def predict_scores(
    model: DatScanModel, identifiers: pd.DataFrame, latents: Mapping[str, FloatArray]
) -> pd.DataFrame:
    """Return a row for each scan and outcome of `model`, with a 90% prediction interval.

    `latents` is from `encode_volumes`, and `identifiers` has a row for each of its scans.
    """
    # The empty table fixes the columns of a model without predictors.
    tables = [identifiers.iloc[:0].assign(outcome="", value=0.0, low=0.0, high=0.0, verdict="")]
    tables += [
        identifiers.assign(
            outcome=predictor.outcome, **predictor.predict(latents), verdict=predictor.verdict.value
        )
        for predictor in model.predictors
    ]
    return pd.concat(tables, ignore_index=True).assign(simulated=model.simulated)
