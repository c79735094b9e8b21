"""Validation of measured concentrations, whether they come from a file or from memory."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from nigra.exceptions import InputError
from nigra.tables.columns.sentinels import check_values
from nigra.tables.settings import TableSettings

_MAX_NEGATIVE_FRACTION = 0.05


def validate_concentrations(
    values: pd.DataFrame,
    source: str,
    settings: TableSettings,
    describe_cell: Callable[[str, Any], str],
    check_codes: bool = True,
) -> pd.DataFrame:
    """Return `values` (samples by species), with NaN for those that are zero or negative.

    Raises InputError, which names `source`, if they are logarithms or z-scores, or, with
    `check_codes`, if they contain undeclared missing-value codes. `settings` and `describe_cell`
    are as in `check_values`.
    """
    if (values < 0).mean(axis=None) > _MAX_NEGATIVE_FRACTION:
        raise InputError(
            f"{source} has over {_MAX_NEGATIVE_FRACTION:.0%} negative values, which suggests "
            "logarithms or z-scores. Class totals are sums of species, so provide concentrations "
            "or ratios, and set lipids.transform to log if needed."
        )
    values = values.where(values > 0)
    if check_codes:
        check_values(values, settings, describe_cell)
    return values
