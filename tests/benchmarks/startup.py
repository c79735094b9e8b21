"""The CPU time that each rule's script spends on imports, before it reads any data."""

import ast
import statistics
import sys

from tests.benchmarks.timing import measure_command
from tests.helpers.project import ROOT

# What Snakemake's preamble and configure_job do before a script's imports.
PREAMBLE = "import gc, snakemake.iocontainers, nigra.runtime.job; gc.set_threshold(50_000)"


def measure_script_imports(path):
    """Return the CPU seconds of a process that runs only the imports of the script at `path`."""
    (job,) = (node for node in ast.parse(path.read_text()).body if isinstance(node, ast.With))
    nodes = ast.walk(job)
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    code = "\n".join([PREAMBLE, *imports, "gc.freeze()"])
    return measure_command([sys.executable, "-c", code]).cpu


def benchmark_imports(output_directory):
    """The start-up of every script, beside Python with pandas and pyarrow alone."""
    directory = ROOT / "workflow/scripts"
    seconds = {
        str(path.relative_to(directory)): measure_script_imports(path)
        for path in directory.rglob("*.py")
    }
    floor = measure_command([sys.executable, "-c", f"{PREAMBLE}; import pandas, pyarrow.parquet"])
    median = statistics.median(seconds.values())
    print(f"{len(seconds)} scripts: median {median:.2f} s; pandas and pyarrow {floor.cpu:.2f} s")
    for name in sorted(seconds, key=seconds.get, reverse=True):
        print(f"  {name}: {seconds[name]:.2f} s")
