"""Time a command together with every process that it starts."""

import subprocess
import sys
import time
from typing import NamedTuple

# A process inherits the peak memory of its parent, so this small one starts the command.
LAUNCHER = """
import resource, subprocess, sys

status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status)
"""


class ResourceUsage(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float


def measure_command(command):
    """Return the wall and CPU seconds of `command`, and the peak memory of its largest process."""
    start_time = time.perf_counter()
    process = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command],
        capture_output=True,
        text=True,
        check=False,
    )
    wall_seconds = time.perf_counter() - start_time
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{process.stderr[-3000:]}")
    cpu_seconds, peak = map(float, process.stdout.split())
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return ResourceUsage(wall_seconds, cpu_seconds, megabytes)
