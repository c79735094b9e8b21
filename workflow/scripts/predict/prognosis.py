"""Predict the risks and scores of new participants, and write a page for each."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    import pandas as pd

    from nigra.prognosis.inference import predict_participants
    from nigra.prognosis.inputs.preparation import FEATURE_TABLES
    from nigra.prognosis.model import SavedPrognosis
    from nigra.report.sections.prognosis.participant_pages import write_participant_pages
    from nigra.tables.reader import read_table
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_json

    params, inputs = snakemake.params, snakemake.input
    model, settings = SavedPrognosis.load(params.models), TableSettings(**params.table_settings)
    result = predict_participants(
        model,
        {name: pd.read_parquet(inputs[f"{name}_table"]) for name in (*FEATURE_TABLES, "stages")},
        read_table(params.events, settings=settings) if params.events else None,
        read_json(inputs.imported)["simulated"],
    )
    write_participant_pages(
        result, model, Path(snakemake.output.index_page), Path(params.templates)
    )
    result.write_files(dict(snakemake.output.items()), "participants")
