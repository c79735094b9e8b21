"""The views of a run's progress on stderr: a bar, plain lines, or nothing."""

import sys
from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column

from nigra.cli.console import escape_control_characters, print_lines
from nigra.runtime.job import ConsoleMode


class Display:
    """The base class, which shows nothing. `console_mode` says what jobs write to the terminal."""

    console_mode = ConsoleMode.SILENT

    def update(self, running_jobs: Sequence[str], done_count: int, total_count: int) -> None:
        """Show the names of the `running_jobs`, and that `done_count` of `total_count` are done."""

    def show_finished_job(self, job_name: str, done_count: int, total_count: int) -> None:
        """Show that `job_name` has finished, as number `done_count` of `total_count`."""

    def show_message(self, message: str) -> None:
        """Show `message` permanently."""

    def close(self) -> None:
        """Restore the terminal."""


class LineDisplay(Display):
    """One line for each finished job, for a file or a pipe."""

    console_mode = ConsoleMode.LINES

    def show_finished_job(self, job_name: str, done_count: int, total_count: int) -> None:
        self.show_message(f"[{done_count}/{total_count}] {job_name}")

    def show_message(self, message: str) -> None:
        print_lines([message], sys.stderr)


class BarDisplay(Display):
    """A progress bar on `console`. It takes one line, which a job erases before it writes."""

    console_mode = ConsoleMode.BAR

    def __init__(self, console: Console) -> None:
        self._progress = Progress(
            BarColumn(bar_width=20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn(
                "{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)
            ),
            console=console,
            expand=True,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._task = self._progress.add_task("planning", total=None)
        self._progress.start()

    def update(self, running_jobs: Sequence[str], done_count: int, total_count: int) -> None:
        description = escape_control_characters(", ".join(running_jobs))
        if not total_count:
            description = "planning"
        self._progress.update(
            self._task, description=description, completed=done_count, total=total_count or None
        )

    def show_message(self, message: str) -> None:
        self._progress.console.out(escape_control_characters(message), highlight=False)

    def close(self) -> None:
        self._progress.stop()


def create_display(has_color: bool) -> Display:
    """Return a bar if stderr is a terminal that can redraw a line, and otherwise plain lines."""
    console = Console(stderr=True, no_color=None if has_color else True)
    return BarDisplay(console) if sys.stderr.isatty() and console.is_interactive else LineDisplay()
