"""The result of validating one saved model, which a rule `validate_<analysis>` writes."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from nigra.core.exclusions import ExclusionLog
from nigra.core.validation.comparison import CohortComparison
from nigra.core.validation.miscalibration import flag_miscalibration
from nigra.core.validation.outcomes import OutcomeValidation
from nigra.exceptions import InputError, InsufficientDataError
from nigra.tables.store import write_json, write_tsv


@dataclass(frozen=True)
class ModelValidation:
    """The validation of one model on one cohort.

    Attributes
    ----------
    participant_count : the number of participants that the model was applied to.
    outcomes : the result for each outcome, or the reason why it has none.
    comparison : the cohort's differences from the training cohort.
    exclusions : one row for each participant, scan or sample that was not used, with the reason.
    notes : sentences for the report, without identifiers.
    skip_reason : why the model could not be applied.
    is_input_error : whether `skip_reason` may quote a path, an identifier or a participant's value.
        The report then omits it.
    """

    participant_count: int = 0
    outcomes: list[OutcomeValidation] = field(default_factory=list)
    comparison: CohortComparison | None = None
    exclusions: pd.DataFrame = field(default_factory=lambda: ExclusionLog().to_frame())
    notes: list[str] = field(default_factory=list)
    skip_reason: str | None = None
    is_input_error: bool = False

    @property
    def has_results(self) -> bool:
        """Whether any outcome was evaluated."""
        return not all(outcome["obstacle"] for outcome in self.outcomes)

    def build_summary(self) -> dict[str, Any]:
        """Return the content of `validate/<analysis>.json`."""
        outcomes, skip_reason = flag_miscalibration(self.outcomes), self.skip_reason
        if not skip_reason and not self.has_results:
            reasons = [f"{outcome['obstacle']}" for outcome in outcomes] or ["The model has none."]
            # The first outcome's reason may not be that of the others.
            distinct_reasons = [reason for reason, _ in Counter(reasons).most_common(2)]
            skip_reason = " ".join(["No outcome can be evaluated.", *distinct_reasons])
        return {
            "obstacle": skip_reason,
            "is_input_error": self.is_input_error,
            "participants": self.participant_count,
            "left_out": len(self.exclusions),
            "outcomes": outcomes,
            "comparison": self.comparison,
            "notes": self.notes,
        }

    def write_files(self, paths: Mapping[str, str]) -> None:
        """Write the JSON file `paths["summary"]` and the TSV file `paths["exclusions"]`."""
        write_json(self.build_summary(), paths["summary"])
        write_tsv(self.exclusions, paths["exclusions"])


def run_validation[**P](
    validate: Callable[P, ModelValidation], *args: P.args, **kwargs: P.kwargs
) -> ModelValidation:
    """Call `validate` with `args` and `kwargs`. An InputError becomes the result's `skip_reason`.

    So a model that does not suit the cohort stops no other model.
    """
    try:
        return validate(*args, **kwargs)
    except InputError as error:
        is_input_error = not isinstance(error, InsufficientDataError)
        return ModelValidation(skip_reason=str(error), is_input_error=is_input_error)
