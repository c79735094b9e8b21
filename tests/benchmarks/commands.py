"""The time of the commands that precede a run."""

from tests.benchmarks.timing import measure_command
from tests.helpers.command import NIGRA


def benchmark_commands(directory):
    """--help, init and check on the tutorial's workbook; the second of two calls each."""
    measure_command([NIGRA, "example", directory / "example"])
    workbook = directory / "example/simulated_a.xlsx"
    for arguments in [
        ["--help"],
        ["init", workbook, "--force", "--directory", directory],
        ["check", "--directory", directory],
    ]:
        measure_command([NIGRA, *arguments])
        usage = measure_command([NIGRA, *arguments])
        print(f"  nigra {arguments[0]}: {usage.wall:.2f} s, {usage.cpu:.2f} CPU s", flush=True)
