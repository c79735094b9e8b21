"""Load the result files from which a page is built.

The rules write_report and write_explorer name their inputs by this contract:

==================  ======================================================================
Input name          Content
==================  ======================================================================
`participants`      features/participants.parquet
`scores`            features/scores.parquet
`imported`          features/import.json
`converted`         features/images.json
`changes`           features/changes.json
`stages_summary`    The counts of stages and milestones
`<step>_<result>`   One result of a step, such as `fusion_axes`. `<step>` has no underscore
`<step>_record`     The step's run.json
==================  ======================================================================

Every input is optional. An analysis that stopped for insufficient data has only
`<step>_preparation`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from nigra.core.data_origin import CLINICAL_SETTINGS, check_single_origin
from nigra.tables.store import read_results

_SHARED_INPUT_NAMES = ("participants", "scores", "imported", "converted", "changes")
# The inputs that record whether their data is simulated, and the settings that they come from.
_IMPORT_SETTINGS = {
    "imported": CLINICAL_SETTINGS,
    "converted": "data.images",
    "lipids_imported": "lipids.table",
}

# A JSON object of a result file. docs/outputs.md lists the keys.
type Summary = Mapping[str, Any]
# A step's results by name: a Summary, a data frame or an array, according to the file type.
type StepResults = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class ReportInputs:
    """The results on one page. A field is None if the page does not show it.

    `cohort_labels` maps the name of each cohort with a reader to its label, in order of
    precedence. It is passed in because importing the registry would put every reader into the
    report's code digest.
    """

    steps: Mapping[str, StepResults] = field(default_factory=dict)
    participants: pd.DataFrame | None = None
    scores: pd.DataFrame | None = None
    import_summary: Summary | None = None
    conversion_summary: Summary | None = None
    changes: Summary | None = None
    is_simulated: bool = False
    cohort_labels: Mapping[str, str] = field(default_factory=dict)

    def get_results(self, step: str) -> StepResults:
        """Return the results of `step` by name; empty if it did not run."""
        return self.steps.get(step, {})


def _group_by_step[T](inputs: Mapping[str, T]) -> dict[str, dict[str, T]]:
    """Return the `<step>_<result>` entries of `inputs`, by step and then by result.

    Raises ValueError for a name that is neither of that form nor one of the shared inputs.
    """
    steps: dict[str, dict[str, T]] = {}
    for input_name, value in inputs.items():
        if input_name in _SHARED_INPUT_NAMES:
            continue
        step, _, result_name = input_name.partition("_")
        if not (step and result_name):
            raise ValueError(
                f"Report input {input_name!r} must be named <step>_<result>, or be one of "
                f"{_SHARED_INPUT_NAMES}."
            )
        steps.setdefault(step, {})[result_name] = value
    return steps


def load_report_inputs(
    input_paths: Mapping[str, str], cohort_labels: Mapping[str, str] | None = None
) -> ReportInputs:
    """Read the files in `input_paths`, whose keys follow the contract of this module.

    `cohort_labels` is as in `ReportInputs`. Raises InputError if simulated and real data are mixed.
    """
    contents = read_results(input_paths)
    origins = {
        setting: contents[name]["simulated"]
        for name, setting in _IMPORT_SETTINGS.items()
        if name in contents
    }
    return ReportInputs(
        steps=_group_by_step(contents),
        participants=contents.get("participants"),
        scores=contents.get("scores"),
        import_summary=contents.get("imported"),
        conversion_summary=contents.get("converted"),
        changes=contents.get("changes"),
        is_simulated=check_single_origin(origins),
        cohort_labels=cohort_labels or {},
    )
