"""Test the subtypes for associations with biomarkers, and cross-validate the feature panels."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.progression.evaluation.biomarkers import analyze_biomarkers
    from nigra.progression.evaluation.subtype_profiles import profile_subtypes
    from nigra.progression.inputs.covariates import read_covariates
    from nigra.progression.model import ProgressionModel
    from nigra.progression.preprocessing.dataset import LongitudinalDataset
    from nigra.tables.store import read_by_participant, read_features, write_json

    inputs, output = snakemake.input, snakemake.output
    dataset = LongitudinalDataset.load(inputs.matrix)
    covariates = read_covariates(
        snakemake.params.cohort,
        dataset,
        participants_path=inputs.get("participants_table"),
        items_path=inputs.get("items_table"),
        assays_path=inputs.get("assays_table"),
        genetics_path=inputs.get("genetics_table"),
    )
    subtypes = read_by_participant(inputs.subtypes)
    result = analyze_biomarkers(
        dataset,
        ProgressionModel.read_json(inputs.model).subtype_model,
        covariates,
        read_by_participant(inputs.coordinates),
        subtypes,
        snakemake.params.seed,
    )
    scores, staging_inputs = (
        read_features(path, snakemake.params.cohort) if path else None
        for path in (inputs.get("scores_table"), inputs.get("staging_inputs_table"))
    )
    profiles = profile_subtypes(dataset, subtypes, scores, staging_inputs)
    result.time_courses.to_parquet(output.time_courses, index=False)
    result.measurements.to_parquet(output.panels)
    write_json(result.summary | profiles, output.summary)
