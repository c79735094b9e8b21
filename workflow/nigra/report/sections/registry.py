"""The list of the report's sections. A new analysis adds its module here.

The imports must stay static and absolute, because the rule's code digest follows them.
"""

from collections.abc import Iterable
from typing import Protocol

from matplotlib.figure import Figure

from nigra.report.context import SectionContext
from nigra.report.loader import ReportInputs
from nigra.report.sections import cross_analysis, morphometry
from nigra.report.sections.datscan import section as datscan
from nigra.report.sections.fusion import section as fusion
from nigra.report.sections.lipids import section as lipids
from nigra.report.sections.prognosis import section as prognosis
from nigra.report.sections.progression import section as progression
from nigra.report.sections.validate import section as validate


class Section(Protocol):
    """The interface of a section module.

    `NAME` is the step whose results it shows, its HTML anchor, and the directory of its templates
    under workflow/report/sections/. `TITLE` is the text of its navigation link.
    """

    NAME: str
    TITLE: str

    def build_context(self, inputs: ReportInputs) -> SectionContext:
        """Return the template variables derived from `inputs`, even if the step did not run."""

    def plot_figures(self, inputs: ReportInputs) -> Iterable[tuple[str, Figure]]:
        """Yield the name and figure of each plot. Called only if the context has results."""


# In the order of the verdicts, the bodies and the methods text.
SECTIONS: list[Section] = [
    fusion,
    progression,
    prognosis,
    datscan,
    lipids,
    morphometry,
    cross_analysis,
    validate,
]
