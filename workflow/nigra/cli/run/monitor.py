"""Run Snakemake in this process, and follow it through its logger plugin interface."""

import logging
import os
import sys
from dataclasses import dataclass, field
from typing import Any, ClassVar

from snakemake.cli import args_to_api
from snakemake.exceptions import print_exception
from snakemake.logging import logger as snakemake_logger
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from nigra.cli.run.arguments import Invocation
from nigra.cli.run.displays import Display
from nigra.cli.run.failures import JobFailure
from nigra.runtime.job import CONSOLE_VARIABLE

_PLUGIN_NAME = "nigra"
# Snakemake has no event for SIGINT and SIGTERM.
_INTERRUPTION_PREFIXES = ("Terminating processes on user request", "Will exit after finishing")


@dataclass
class RunMonitor:
    """The state of a run, as its log records tell it.

    Attributes
    ----------
    display : replaces Snakemake's console output; with None, that output stays.
    failures : by job ID, the jobs whose last attempt failed.
    errors : the messages of level ERROR other than those of failed jobs.
    log_path : Snakemake's full log, once it is open.
    """

    display: Display | None
    failures: dict[int, JobFailure] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    log_path: str | None = None
    is_interrupted: bool = False
    done_count: int = 0
    total_count: int = 0
    _running_jobs: dict[int, str] = field(default_factory=dict)
    _finished_jobs: list[str] = field(default_factory=list)

    def handle_record(self, record: logging.LogRecord) -> None:
        """Update the state and the display with one of Snakemake's log records."""
        fields, message = vars(record), record.getMessage()
        match fields.get("event"):
            case LogEvent.RUN_INFO if "stats" in fields:
                self.total_count = fields["stats"]["total"]
            case LogEvent.JOB_INFO:
                wildcards = filter(None, fields["wildcards"].values())
                self._running_jobs[fields["jobid"]] = " ".join([fields["rule_name"], *wildcards])
                self.failures.pop(fields["jobid"], None)
            case LogEvent.JOB_FINISHED:
                self._finished_jobs.append(self._running_jobs.pop(fields["job_id"], ""))
                self.failures.pop(fields["job_id"], None)
            case LogEvent.PROGRESS:
                self.done_count, self.total_count = fields["done"], fields["total"]
                if self.display:
                    job_names = ", ".join(self._finished_jobs)
                    self.display.show_finished_job(job_names, self.done_count, self.total_count)
                self._finished_jobs.clear()
            case LogEvent.JOB_ERROR:
                name = self._running_jobs.pop(fields["jobid"], fields["rule_name"])
                self.failures[fields["jobid"]] = JobFailure(name, fields["log"], fields["rule_msg"])
                if self.display and self._running_jobs and not self.is_interrupted:
                    self.display.show_message(f"{name} failed. Waiting for the running jobs.")
            case _:
                self._handle_message(message, record.levelno)
        if self.display:
            self.display.update(
                list(self._running_jobs.values()), self.done_count, self.total_count
            )

    def _handle_message(self, message: str, level: int) -> None:
        is_interruption = message.startswith(_INTERRUPTION_PREFIXES)
        self.is_interrupted |= is_interruption
        if level >= logging.ERROR:
            self.errors.append(message)
        elif self.display and (is_interruption or level >= logging.WARNING):
            self.display.show_message(message)


class LogHandler(LogHandlerBase):
    """The logger plugin. Snakemake instantiates it, so its `monitor` is a class attribute."""

    monitor: ClassVar[RunMonitor]

    writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = True

    @property
    def writes_to_stream(self) -> bool:
        """Whether Snakemake is to omit its own console output."""
        return self.monitor.display is not None

    def emit(self, record: logging.LogRecord) -> None:
        """Pass `record` to the monitor."""
        for handler in snakemake_logger.handlers:
            if isinstance(handler, logging.FileHandler):
                self.monitor.log_path = handler.baseFilename
        try:
            self.monitor.handle_record(record)
        except Exception:
            # An exception, as from a closed terminal, would end the thread that delivers records.
            self.handleError(record)


def run_snakemake(invocation: Invocation) -> bool:
    """Do what `python -m snakemake` does with `invocation`, and return whether it succeeded."""
    try:
        return args_to_api(invocation.options, invocation.parser)
    except Exception as error:
        print_exception(error)
        return False


def run_monitored(invocation: Invocation, monitor: RunMonitor) -> bool:
    """As `run_snakemake`, with every log record passed to `monitor`."""
    registry: Any = LoggerPluginRegistry()
    registry.register_plugin(f"{registry.module_prefix}{_PLUGIN_NAME}", sys.modules[__name__])
    LogHandler.monitor = monitor
    invocation.options.logger = [*invocation.options.logger, _PLUGIN_NAME]
    if monitor.display is None:
        return run_snakemake(invocation)
    os.environ[CONSOLE_VARIABLE] = monitor.display.console_mode
    try:
        return run_snakemake(invocation)
    finally:
        del os.environ[CONSOLE_VARIABLE]
        monitor.display.close()
