"""Join the analyses' results by participant, and test their associations and added value."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.core.data_origin import CLINICAL_SETTINGS, check_single_origin
    from nigra.cross_analysis.inputs import (
        AnalysisResults,
        DatScanResults,
        FusionResults,
        LipidResults,
        MorphometryResults,
        PrognosisResults,
        ProgressionResults,
    )
    from nigra.cross_analysis.merge import run_cross_analysis
    from nigra.tables.store import get_features_or_empty, read_results, write_json, write_tsv

    inputs, output, params = read_results(snakemake.input), snakemake.output, snakemake.params
    import_settings = {
        "imported": CLINICAL_SETTINGS,
        "converted": "data.images",
        "lipids_imported": "lipids.table",
    }
    is_simulated = check_single_origin(
        {key: inputs[name]["simulated"] for name, key in import_settings.items() if name in inputs}
    )
    results = AnalysisResults()
    if "fusion_axes" in inputs:
        results.fusion = FusionResults(
            inputs["fusion_axes"], inputs["fusion_confidence"], inputs["fusion_views"]
        )
    if "progression_subtypes" in inputs:
        results.progression = ProgressionResults(
            inputs["progression_preparation"]["cohort"],
            inputs["progression_subtypes"],
            inputs["progression_rates"],
            inputs.get("progression_pdbp_subtypes"),
            inputs.get("progression_predictions"),
        )
    if "datscan_latents" in inputs:
        results.datscan = DatScanResults(
            inputs["datscan_latents"], inputs["datscan_training"], inputs["datscan_cohort"]
        )
    if "lipids_predictions" in inputs:
        results.lipids = LipidResults(
            inputs["lipids_predictions"],
            inputs["lipids_clinical"],
            inputs["lipids_imported"]["names_people"],
        )
    if "morphometry_scans" in inputs:
        results.morphometry = MorphometryResults(
            *(inputs[f"morphometry_{name}"] for name in ("thickness", "volumes", "scans"))
        )
    if "prognosis_outcomes" in inputs:
        results.prognosis = PrognosisResults(
            inputs["prognosis_outcomes"], inputs["prognosis_added_value"]
        )
    result = run_cross_analysis(
        get_features_or_empty("participants", inputs.get("participants")),
        get_features_or_empty("scores", inputs.get("scores")),
        results,
        undated_is_baseline=params.undated_is_baseline,
    )
    result.participants.to_parquet(output.participants, index=False)
    write_tsv(result.exclusions, output.exclusions)
    write_json(result.summary | {"simulated": is_simulated}, output.summary)
