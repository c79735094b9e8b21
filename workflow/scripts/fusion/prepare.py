"""Build and preprocess the views."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.fusion.inputs.feature_tables import FEATURE_TABLE_NAMES
    from nigra.fusion.inputs.sources import ViewSources
    from nigra.fusion.preprocessing.cohort import prepare_cohort
    from nigra.runtime.cleanup import remove_files
    from nigra.runtime.pages import remove_pages
    from nigra.tables.reader import read_table
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import write_json, write_tsv

    params, paths, output = snakemake.params, dict(snakemake.input.items()), snakemake.output
    feature_files = {name: paths.get(f"{name}_table") for name in FEATURE_TABLE_NAMES}
    settings = TableSettings(**params.table_settings)
    t1_keys = ["t1_scans", "t1_thickness", "t1_volumes", "t1_summary"]
    sources = ViewSources.load(
        feature_files,
        params.cohorts,
        params.views,
        settings,
        morphometry_paths=[paths[key] for key in t1_keys if key in paths],
        import_summary_path=paths.get("imported"),
    )
    scales = {
        name: [read_table(path, settings=settings) for path in scale_paths]
        for name, scale_paths in params.scales.items()
    }

    cohort = prepare_cohort(
        sources,
        groups=params.groups,
        mri_views=params.mri_views,
        cohort_views=params.cohort_views,
        drop_outliers=params.drop_outliers,
        partial_views=params.partial_views,
        scales=scales,
    )

    if cohort.skip_reason:
        # An earlier run's results are outdated, and no later rule will replace them.
        step_directory = Path(output.summary).parent
        remove_files(params.results, step_directory)
        remove_pages(step_directory.parent, "fusion")
    cohort.z_scores.to_parquet(output.prepared, index=False)
    cohort.unadjusted.to_parquet(output.unadjusted, index=False)
    cohort.auxiliary.to_parquet(output.auxiliary, index=False)
    cohort.views.to_parquet(output.views, index=False)
    cohort.scan_markers.to_parquet(output.markers)
    cohort.preprocessors.save(output.preprocessors)
    write_tsv(cohort.flow, output.flow)
    write_tsv(cohort.dropped_features, output.dropped)
    write_tsv(cohort.exclusions, output.exclusions)
    write_tsv(cohort.unused_columns, output.unused_columns)
    write_json(cohort.summary, output.summary)
