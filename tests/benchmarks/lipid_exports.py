"""The import of large lipid exports."""

import sys

from tests.benchmarks.timing import measure_command
from tests.unit.cohorts import lipid_exports

IMPORT_PROGRAM = (
    "import sys; from nigra.cohorts.lipids.loader import LipidImportSettings, import_lipids; "
    "import_lipids(LipidImportSettings(sys.argv[1]))"
)
# The numbers of samples and species.
SIZES = {
    lipid_exports.write_msdial: [(250, 5000), (1000, 5000)],
    lipid_exports.write_metidq: [(1000, 600)],
    lipid_exports.write_skyline_long: [(1000, 500)],
    lipid_exports.write_mwtab_json: [(1000, 1000)],
}


def benchmark_export_import(output_directory):
    """CPU time and peak memory of importing each export in a new process."""
    for write, sizes in SIZES.items():
        for sample_count, species_count in sizes:
            path = output_directory / "export"
            write(path, lipid_exports.draw_study(0, sample_count, species_count))
            usage = measure_command([sys.executable, "-c", IMPORT_PROGRAM, path])
            print(
                f"{lipid_exports.WRITERS[write]}, {sample_count} x {species_count}, "
                f"{path.stat().st_size / 1e6:.0f} MB: {usage.cpu:.1f} CPU s, {usage.peak_mb:.0f} MB"
            )
