"""Why a participant is not in a test of added value.

The report imports this module, so it must not import the statistics.
"""

from enum import StrEnum


class ExclusionReason(StrEnum):
    """The values are written to the summaries and to the exclusion logs under qc/."""

    NO_RESULT = "No result from this analysis"
    NO_VALUE = "No value of this measurement"
    NO_OUTCOME = "Too few follow-up values of the score"
    NOT_AT_RISK = "Not at risk of the event, or not followed for it"
    UNDATED = "Input has no date, visit or month"
    NOT_BASELINE = "Input is not from baseline"
    AFTER_LANDMARK = "Not known to be measured by the landmark"
    TRAINED_AUTOENCODER = "In the autoencoder's training set, so used for fitting only"
