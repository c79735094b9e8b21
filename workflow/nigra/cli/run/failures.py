"""Reduce Snakemake's errors and the failed jobs' logs to messages without tracebacks."""

import difflib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nigra.cli import COMMAND_MODULES
from nigra.planning.registry import STEPS
from nigra.runtime.job import ERROR_PREFIX

_EXCEPTION_HEADER = re.compile(r"\A(?:\w+(?:Error|Exception)(?: in [^\n]*)?:\n)+(?:Error: )?")
_INPUT_FUNCTION_ERROR = re.compile(
    r"Error:\n  (?:(?:Input|InsufficientData)Error: |WorkflowError[^\n]*:\n +)?(.*)\nWildcards:.*",
    re.DOTALL,
)
_TRACEBACK_LINE = re.compile(r'\n +File ".*", line \d+, in .*')
_UNKNOWN_TARGET = re.compile(r"No rule to produce (.*?) \(if you use input functions")
# What Snakemake logs about any failed job.
_GENERIC_ERRORS = (
    "Exiting because a job execution failed",
    "At least one job did not complete successfully",
    "Error in group",
)
_SCRIPT_ERROR = re.compile(r"(?:CalledProcessError|Command '.*' (?:returned non-zero|died with))")
_KILLED_SCRIPT = re.compile(r"SIGKILL|exit status 137")


class JobFailure(NamedTuple):
    """The job `name` failed. It has the `log_paths`, and its executor gave `executor_message`."""

    name: str
    log_paths: Sequence[str]
    executor_message: str | None = None


def describe_failures(
    failures: Iterable[JobFailure], errors: Sequence[str], working_directory: Path
) -> list[str]:
    """Return one message for each distinct cause of a failed run.

    `errors` are Snakemake's other messages of level ERROR. The log paths of `failures` are
    relative to `working_directory`.
    """
    job_errors = [(job, _read_job_error(job, working_directory)) for job in failures]
    messages = [message for _, message in job_errors if message]
    other_errors = [
        simplify_error(error)
        for error in errors
        if not any(text in error for text in _GENERIC_ERRORS) and not _SCRIPT_ERROR.search(error)
    ]
    # In a failed group, Snakemake also reports the jobs that never started.
    if not (messages or other_errors):
        is_killed = any(map(_KILLED_SCRIPT.search, errors))
        messages = [_describe_crash(job, is_killed, working_directory) for job, _ in job_errors]
    return list(dict.fromkeys([*other_errors, *messages] or map(simplify_error, errors)))


def simplify_error(text: str) -> str:
    """Return Snakemake's formatted exception `text` without its location and traceback."""
    if match := _UNKNOWN_TARGET.search(text):
        return _describe_unknown_target(match[1])
    message = _EXCEPTION_HEADER.sub("", text)
    if match := _INPUT_FUNCTION_ERROR.fullmatch(message):
        message = match[1]
    if message.startswith("Traceback (most recent call last):"):
        message = message.rstrip().rpartition("\n")[2]
    return _TRACEBACK_LINE.sub("", message).strip()


def _read_job_error(job: JobFailure, working_directory: Path) -> str | None:
    for path in job.log_paths[:1]:
        with suppress(OSError):
            text = (working_directory / path).read_text(encoding="utf-8", errors="replace")
            _, prefix, message = f"\n{text}".rpartition(f"\n{ERROR_PREFIX}")
            return message.strip() if prefix else None
    return None


def _describe_crash(job: JobFailure, is_killed: bool, working_directory: Path) -> str:
    log_paths = ", ".join(str(working_directory / path) for path in job.log_paths)
    cause = job.executor_message or "It logged no error."
    if is_killed:
        cause = "It was killed, probably for lack of memory. Run again with fewer --cores."
    return f"The job {job.name} failed. {cause.strip()} Its log: {log_paths}"


def _describe_unknown_target(name: str) -> str:
    if name in COMMAND_MODULES:
        return f"The command {name} must be the first argument: nigra {name} ..."
    similar_names = difflib.get_close_matches(name, [*COMMAND_MODULES, *STEPS, "all", "report"], 1)
    hint = f"Did you mean {similar_names[0]}?" if similar_names else "See nigra --help."
    return f"{name} is not a command, a target or a file that a rule writes. {hint}"
