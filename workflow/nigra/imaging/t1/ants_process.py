"""Calls to antspyx, which has no build for Python 3.14 or later and so runs in its own process.

The workflow needs it only for joint label fusion. The tests also use it as a reference.
"""

import atexit
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from nigra.exceptions import InputError
from nigra.imaging.t1.ants_environment import (
    WORKER_PATH,
    build_environment,
    get_environment_root,
    list_interpreters,
)


def ensure_environment() -> None:
    """Build an antspyx environment, unless one runs on this machine. `call_ants` builds none."""
    try:
        _get_worker()
    except InputError:
        build_environment()
        _get_worker()


def call_ants(
    function_name: str,
    origin: Iterable[float],
    spacing: Iterable[float],
    seed: int,
    **arguments: Any,
) -> Any:
    """Call `ants.<function_name>(**arguments)` in the worker process, with the random `seed`.

    Array arguments become images with this `origin` and `spacing`, in mm. Images and displacement
    fields are returned as arrays, and affine transforms as (parameters, fixed parameters).
    Raises RuntimeError if ANTs fails, and ChildProcessError if the worker dies.
    """
    worker, geometry = _get_worker(), [tuple(map(float, vector)) for vector in (origin, spacing)]
    assert worker.stdin and worker.stdout
    # ANTs never removes its temporary files.
    with tempfile.TemporaryDirectory(prefix="nigra") as temporary_directory:
        try:
            pickle.dump(
                (function_name, geometry, arguments, seed, temporary_directory), worker.stdin
            )
            worker.stdin.flush()
            result = pickle.load(worker.stdout)
        except BrokenPipeError, EOFError, pickle.UnpicklingError:
            _get_worker.cache_clear()
            # Not RuntimeError, which excludes the scan: an out-of-memory kill is not its fault.
            raise ChildProcessError(
                f"The ANTs worker exited with status {worker.wait()}. Status -9 usually means that "
                "it ran out of memory: use fewer --cores, or on a cluster raise mem_mb."
            ) from None
    if isinstance(result, Exception):
        raise result
    return result


@cache
def _get_worker() -> subprocess.Popen[bytes]:
    """Start the worker in the first environment that can import antspyx on this machine."""
    pipe = subprocess.PIPE
    for interpreter in list_interpreters():
        # The interpreter is a link, whose target may be absent on this node.
        with suppress(OSError):
            worker = subprocess.Popen([interpreter, "-IB", WORKER_PATH], stdin=pipe, stdout=pipe)
            atexit.register(worker.kill)
            if worker.stdout and worker.stdout.read(1):
                return worker
            worker.communicate()
    raise InputError(
        f"No environment in {get_environment_root()} can import antspyx on this machine. Run "
        f"`{sys.executable} -m nigra.imaging.t1.ants_process`. On a cluster, the nodes must see "
        "that directory and the Python that it was built with. See docs/installing.md."
    )


if __name__ == "__main__":
    try:
        ensure_environment()
    except InputError as error:
        sys.exit(str(error))
