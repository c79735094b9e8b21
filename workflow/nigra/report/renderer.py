"""Render the Jinja templates in workflow/report/."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from nigra.report.filters import FILTERS
from nigra.stats.verdicts import Verdict


def create_environment(template_directory: Path, is_simulated: bool) -> Environment:
    """Return a Jinja environment that escapes every value and rejects undefined names.

    All templates in `template_directory` can use `Verdict`, `is_simulated` and the filters of
    `FILTERS`. The macros export no figure or table unless the global `exports` is set.
    """
    environment = Environment(
        loader=FileSystemLoader(template_directory),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= FILTERS
    environment.globals |= {"Verdict": Verdict, "is_simulated": is_simulated, "exports": None}
    return environment
