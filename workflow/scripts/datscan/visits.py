"""Match the DaT scans to participants and visits, and check their laterality."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.core.data_origin import CLINICAL_SETTINGS, check_single_origin
    from nigra.datscan.inputs.visit_matching import match_scans
    from nigra.tables.store import get_features_or_empty, read_json, write_json, write_tsv

    inputs, output, params = dict(snakemake.input.items()), snakemake.output, snakemake.params
    sources = {"imported": CLINICAL_SETTINGS, "converted": "data.images"}
    origins = {
        sources[key]: read_json(inputs[key])["simulated"] for key in sources if key in inputs
    }
    participants, scores, reference_ratios = (
        get_features_or_empty(name, pd.read_parquet(path) if path else None)
        for name in ("participants", "scores", "dat")
        for path in [inputs.get(f"{name}_table")]
    )
    matched = match_scans(
        pd.read_parquet(inputs["scans"]),
        participants,
        scores,
        reference_ratios,
        params.outcomes,
        params.max_gap_days,
        check_single_origin(origins),
    )

    matched.clinical.to_parquet(output.cohort, index=False)
    matched.binding_ratios.to_parquet(output.ratios, index=False)
    write_tsv(matched.exclusions, output.exclusions)
    write_json(matched.summary, output.summary)
