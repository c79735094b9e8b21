"""Model the longitudinal clinical scores of each grouping."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.fusion.evaluation.longitudinal import compare_trajectories
    from nigra.fusion.inputs.feature_tables import FEATURE_TABLE_NAMES, read_feature_tables
    from nigra.tables.store import read_by_participant, write_json

    feature_files = {name: snakemake.input.get(f"{name}_table") for name in FEATURE_TABLE_NAMES}

    means, summary = compare_trajectories(
        read_by_participant(snakemake.input.labels),
        read_feature_tables(feature_files, snakemake.params.cohorts),
    )

    means.to_parquet(snakemake.output.means, index=False)
    write_json(summary, snakemake.output.summary)
