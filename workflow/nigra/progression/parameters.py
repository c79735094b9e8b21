"""Validation of the progression parameters. Planning imports this, so it must stay light."""

from collections.abc import Mapping, Sequence

from nigra.exceptions import InputError

# Visits up to month 1 are merged into baseline.
_MIN_FOLLOW_UP_MONTH = 2


def check_parameters(months: Sequence[float] | None, anchors: Mapping[str, str]) -> None:
    """Raise InputError unless `months` is a valid schedule or None, and the `anchors` differ."""
    if months is not None and (
        len(months) < 2
        or months[0] != 0
        or list(months) != sorted(set(months))
        or months[1] < _MIN_FOLLOW_UP_MONTH
    ):
        raise InputError(
            f"Setting progression.months: {months} must start with 0 and increase strictly, with "
            f"the first follow-up at month {_MIN_FOLLOW_UP_MONTH} or later."
        )
    if anchors["motor"].casefold() == anchors["cognitive"].casefold():
        raise InputError(
            "Setting progression.anchors: motor and cognitive must be different items."
        )
