"""Validate a frozen model on PDBP, and compare the cohorts."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.progression.evaluation.replication import replicate_subtypes
    from nigra.progression.inputs.loader import read_imported_cohort
    from nigra.progression.inputs.visits import Visits
    from nigra.progression.preprocessing.dataset import LongitudinalDataset
    from nigra.tables.store import read_by_participant, write_json, write_tsv

    params, inputs, output = snakemake.params, snakemake.input, snakemake.output
    discovery = Visits.load(inputs.visits)
    result = replicate_subtypes(
        discovery,
        read_imported_cohort(
            "pdbp",
            inputs.participants_table,
            inputs.items_table,
            inputs.scores_table,
            requested_items=list(discovery.values),
        ),
        months=LongitudinalDataset.load(inputs.matrix).months.tolist(),
        main_subtypes=read_by_participant(inputs.subtypes)["subtype"],
        participants=pd.read_parquet(inputs.participants_table),
        anchors=params.anchors,
        seed=params.seed,
        use_stack=params.stack,
    )
    result.subtypes.to_parquet(output.subtypes, index=False)
    write_tsv(result.exclusions, output.exclusions)
    write_json(result.summary, output.summary)
