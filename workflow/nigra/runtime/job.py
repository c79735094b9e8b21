"""The setup of every workflow script: thread limits, the log file and error reporting."""

import atexit
import gc
import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, TextIO

from nigra.exceptions import InputError

# Snakemake sets the first few itself, but not those of numba, ITK and joblib.
_THREAD_VARIABLES = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
    "LOKY_MAX_CPU_COUNT",
]
# The environment variable in which the command `nigra` passes a ConsoleMode to its jobs.
CONSOLE_VARIABLE = "NIGRA_CONSOLE"
# Starts the last entry of a failed job's log, which the command `nigra` prints.
ERROR_PREFIX = "error: "
_ERASE_LINE = "\r\x1b[2K"


class ConsoleMode(StrEnum):
    """What a job writes to the terminal under the command `nigra`, which reports errors itself."""

    SILENT = auto()
    LINES = auto()
    # As LINES, after erasing the progress bar.
    BAR = auto()


@contextmanager
def configure_job(snakemake: Any) -> Iterator[logging.Logger]:
    """Set up the process for the job `snakemake`, and yield the logger `nigra`.

    All output goes to the job's log file. Messages of level INFO and above also go to the
    terminal, after the job's name. An exception is logged and ends the process with status 1.
    Import numerical libraries inside the block, since they read the thread limits at import.
    """
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(snakemake.threads)))
    # At the default threshold, a short job spends a third of its time in garbage collection.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    job_name = " ".join([snakemake.rule, *filter(None, snakemake.wildcards)])
    with (
        os.fdopen(os.dup(2), "w", errors="backslashreplace") as terminal,
        Path(snakemake.log[0]).open("wb") as log_file,
    ):
        # Redirect the file descriptors, which also captures the output of compiled libraries.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log_file.fileno(), stream.fileno())
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
        terminal_handler = _build_terminal_handler(terminal, job_name)
        logger = logging.getLogger("nigra")
        logger.setLevel(logging.DEBUG)
        logger.handlers, logger.propagate = [logging.StreamHandler(), terminal_handler], False
        try:
            yield logger
        except Exception as error:
            if not isinstance(error, InputError):
                level = logging.DEBUG if isinstance(error, MemoryError) else logging.ERROR
                logger.log(level, traceback.format_exc())
            logger.error("%s%s", ERROR_PREFIX, _describe_error(error, snakemake))
            raise SystemExit(1) from None
        finally:
            logger.removeHandler(terminal_handler)


def _build_terminal_handler(terminal: TextIO, job_name: str) -> logging.Handler:
    mode = os.environ.get(CONSOLE_VARIABLE)
    handler = logging.StreamHandler(terminal)
    handler.setLevel(logging.INFO)
    if mode:
        handler.addFilter(
            lambda record: mode != ConsoleMode.SILENT and record.levelno < logging.ERROR
        )
    prefix = f"{_ERASE_LINE if mode == ConsoleMode.BAR else ''}{job_name}"
    handler.setFormatter(logging.Formatter("%(prefix)s: %(message)s", defaults={"prefix": prefix}))
    return handler


def _describe_error(error: Exception, snakemake: Any) -> str:
    """Return the cause of `error` in the job `snakemake`, and its remedy."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return (
            "out of memory. Use fewer --cores, or on a cluster raise --set-resources "
            f"{snakemake.rule}:mem_mb=..."
        )
    remedy = (
        "Check the disk's free space and the file's permissions, and run again. The traceback is in"
        if isinstance(error, OSError)
        else "This is probably a defect in Nigra. Report it with the traceback in"
    )
    return (
        f"The rule {snakemake.rule} raised {type(error).__name__}: {str(error).rstrip('.')}. "
        f"{remedy} {Path(snakemake.log[0]).absolute()}"
    )
