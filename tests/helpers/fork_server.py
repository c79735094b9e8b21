"""Runs Snakemake and its jobs in forks of a process that has imported the third-party libraries.

Those imports are half of the cost of a small job. Nigra's modules are not preloaded, so each job
imports the code of its checkout. Forks share one hash seed: to compare a run with an independent
one, or to send it a signal, start `Project.build_command` instead.
"""

import atexit
import gc
import marshal
import multiprocessing
import os
import runpy
import shlex
import socket
import socketserver
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

PRELOADED_MODULES = [
    "cattrs",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "matplotlib.figure",
    "nibabel",
    "nilearn.datasets",
    "numba.cpython.unsafe.numbers",
    "pandas",
    "pyarrow.dataset",
    "pyarrow.parquet",
    "pydicom",
    "scipy.stats",
    "sklearn.cluster",
    "sklearn.linear_model",
    "sklearn.mixture",
    "snakemake.cli",
    "snakemake.workflow",
    "statsmodels.discrete.discrete_model",
    "torch",
]
_CLIENT_PATH = Path(__file__).with_name("fork_client.py")


@cache
def get_forking_python():
    """Return the path of a command that runs `-m MODULE` or `SCRIPT` as Python does, but forked.

    The first call starts the server, which exits with this process.
    """
    directory = tempfile.TemporaryDirectory()
    launcher_path = Path(directory.name, "python")
    client = shlex.join([sys.executable, "-IS", str(_CLIENT_PATH), f"{launcher_path}.socket"])
    launcher_path.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
    launcher_path.chmod(0o700)
    server = subprocess.Popen(
        [sys.executable, "-P", __file__, launcher_path],
        env=os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
    )
    atexit.register(directory.cleanup)
    atexit.register(server.terminate)
    with server.stdout:
        assert server.stdout.readline() == b"ready\n"
    return str(launcher_path)


def run_python(descriptors, arguments, working_directory, environment):
    """Adopt the client's stdout and stderr `descriptors` and state, and run `arguments`."""
    for target, descriptor in enumerate(descriptors, 1):
        os.dup2(descriptor, target)
        os.close(descriptor)
    os.chdir(working_directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    if arguments[0] == "-m":
        # Snakemake starts each script with sys.executable, so its jobs are forked too.
        sys.executable = sys.argv[1]
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


class CommandHandler(socketserver.StreamRequestHandler):
    def handle(self):
        descriptors = socket.recv_fds(self.request, 1, 2)[1]
        process = multiprocessing.get_context("fork").Process(
            target=run_python, args=(descriptors, *marshal.load(self.rfile))
        )
        process.start()
        process.join()
        marshal.dump(process.exitcode, self.wfile)


if __name__ == "__main__":
    for name in PRELOADED_MODULES:
        import_module(name)
    # Otherwise each fork's garbage collection would copy the pages of these modules.
    gc.freeze()
    with socketserver.ForkingUnixStreamServer(f"{sys.argv[1]}.socket", CommandHandler) as server:
        print("ready", flush=True)
        server.serve_forever()
