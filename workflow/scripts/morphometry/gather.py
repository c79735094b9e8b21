"""Apply the visual ratings, and write the feature tables of all subjects."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake) as logger:
    from pathlib import Path

    from nigra.imaging.t1.features import gather_features, remove_stale_subjects
    from nigra.tables.columns.unused import tabulate_unused_columns
    from nigra.tables.reader import read_table
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_json, write_features, write_json, write_tsv

    inputs, params, output = snakemake.input, snakemake.params, snakemake.output
    settings = TableSettings(**params.table_settings)
    result = gather_features(
        [record for path in inputs.features for record in read_json(path)],
        params.scans,
        read_json(inputs.atlases),
        ratings_table=read_table(params.ratings, settings=settings) if params.ratings else None,
        is_simulated=params.simulated,
        max_gap_days=params.max_gap_days,
    )
    write_features("thickness", result.thickness, output.thickness)
    write_features("volumes", result.volumes, output.volumes)
    write_features("t1_scans", result.scans, output.scans)
    write_tsv(result.qc_table, output.qc_table)
    write_tsv(tabulate_unused_columns(result.summary["unused_columns"]), output.unused_columns)
    write_json(result.summary, output.summary)
    subjects = {Path(path).stem for path in inputs.features}
    remove_stale_subjects(Path(output.summary).parents[1], subjects)
    logger.info(
        "%d of %d scans gave features. See %s.",
        len(result.scans),
        len(result.qc_table),
        output.qc_table,
    )
