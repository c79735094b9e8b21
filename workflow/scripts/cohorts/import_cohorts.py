"""Import the cohorts as feature tables, with an import log."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from concurrent.futures import ThreadPoolExecutor

    from nigra.cohorts.feature_tables import import_cohorts
    from nigra.cohorts.registry import COHORTS
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import write_features, write_json, write_tsv

    params, output = snakemake.params, snakemake.output
    # The demo's downloads are rule inputs; a user's are params.
    paths = {name: snakemake.input.get(name) or params.data[name] for name in COHORTS}
    features, import_log = import_cohorts(
        {name: path for name, path in paths.items() if path},
        params.data["participants"],
        params.data["scores"] or params.visits,
        scores_setting="progression.visits" if params.visits else "data.scores",
        selection=params.cohort,
        table_settings=TableSettings(**params.table_settings),
        thread_count=snakemake.threads,
    )

    with ThreadPoolExecutor(snakemake.threads) as pool:
        feature_paths = [output[f"{name}_table"] for name in features]
        list(pool.map(write_features, features, features.values(), feature_paths))
    log_tables = import_log.build_tables()
    write_tsv(log_tables["files"], output.files)
    write_tsv(log_tables["set_aside"], output.excluded_rows)
    write_tsv(log_tables["unmatched"], output.unmatched)
    write_tsv(log_tables["left_out"], output.excluded_participants)
    write_tsv(log_tables["unused_columns"], output.unused_columns)
    write_json(import_log.build_summary(), output.summary)
