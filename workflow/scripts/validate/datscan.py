"""Validate a saved DaT model on new scans."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.core.data_origin import CLINICAL_SETTINGS, check_single_origin
    from nigra.core.validation.results import ModelValidation, run_validation
    from nigra.datscan.inference import predict_prepared_scans
    from nigra.datscan.inputs.qc_summary import select_passed_scans
    from nigra.datscan.model import DatScanModel
    from nigra.datscan.validation import validate_scans
    from nigra.tables.store import get_features_or_empty, read_json

    inputs, params = dict(snakemake.input.items()), snakemake.params

    def validate_model() -> ModelValidation:
        model = DatScanModel.load(params.models)
        sources = {"imported": CLINICAL_SETTINGS, "converted": "data.images"}
        is_simulated = check_single_origin(
            {sources[key]: read_json(inputs[key])["simulated"] for key in sources if key in inputs}
        )
        scans = pd.concat(map(pd.read_parquet, inputs["tables"]), ignore_index=True)
        participants, scores = (
            get_features_or_empty(name, pd.read_parquet(path) if path else None)
            for name in ("participants", "scores")
            for path in [inputs.get(f"{name}_table")]
        )
        prediction = predict_prepared_scans(
            model, scans, params.volumes, is_simulated, snakemake.threads
        )
        return validate_scans(
            model, prediction, select_passed_scans(scans), participants, scores, params.max_gap_days
        )

    run_validation(validate_model).write_files(dict(snakemake.output.items()))
