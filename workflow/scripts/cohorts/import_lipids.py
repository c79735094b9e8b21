"""Import a lipid export as feature tables, with an import log."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.cohorts.lipids.loader import LipidImportSettings, import_lipids
    from nigra.cohorts.lipids.ppmi_outcomes import PpmiTables
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_features, read_json, write_features, write_json, write_tsv

    inputs, params, output = snakemake.input, snakemake.params, snakemake.output
    settings = dict(params.settings)
    if demo_directory := inputs.get("export"):
        settings["table"] = f"{demo_directory}/lipids.csv"
    ppmi = None
    if inputs.get("imported"):
        ppmi = PpmiTables(
            participants=read_features(inputs.participants_table, "ppmi"),
            scores=read_features(inputs.scores_table, "ppmi"),
            is_simulated=read_json(inputs.imported)["simulated"],
        )

    lipid_data = import_lipids(
        LipidImportSettings(**settings),
        ppmi,
        params.participants,
        TableSettings(**params.table_settings),
    )

    write_features("lipids", lipid_data.lipids, output.lipids)
    write_features("lipid_samples", lipid_data.samples, output.clinical)
    write_tsv(lipid_data.import_log["species"], output.species)
    write_tsv(lipid_data.import_log["samples"], output.samples)
    write_json(lipid_data.summary, output.summary)
