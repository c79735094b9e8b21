"""Derive the NSD-ISS stages and the milestones from the feature tables."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.cohorts.staging.pipeline import INPUT_TABLES, derive_stages
    from nigra.tables.store import write_features, write_json

    # The items table may have ten million rows, so its text is read as categories.
    item_labels = ["cohort", "participant", "visit", "item", "state"]
    stages, milestones, summary = derive_stages(
        {
            name: pd.read_parquet(path, read_dictionary=item_labels if name == "items" else None)
            for name in INPUT_TABLES
            if (path := snakemake.input.get(f"{name}_table"))
        }
    )
    write_features("stages", stages, snakemake.output.stages)
    write_features("milestones", milestones, snakemake.output.milestones)
    write_json(summary, snakemake.output.summary)
