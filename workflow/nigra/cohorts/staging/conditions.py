"""Evaluate the conditions of resources/staging/ in Kleene's three-valued logic.

A truth value is 0 (false), 0.5 (unknown) or 1 (true), so that conjunction is the minimum and
disjunction the maximum.
"""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray

FALSE, UNKNOWN, TRUE = 0.0, 0.5, 1.0

# A comparison such as "NHY >= 3", the name of another condition, or {operator: operands}.
type Condition = str | Mapping[str, Any]

_COMPARISONS: dict[str, Callable[[Any, float], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


class ConditionEvaluator:
    """Evaluates conditions on each row of `variables`, in which NaN is unknown.

    `definitions` has the conditions that others may refer to by name.
    """

    def __init__(self, variables: pd.DataFrame, definitions: Mapping[str, Condition]) -> None:
        self._variables, self._definitions = variables, definitions

    def evaluate(self, condition: Condition) -> FloatArray:
        """Return the truth value of `condition` in each row."""
        return self._reduce(condition, self._compare)

    def is_collected(self, condition: Condition) -> bool:
        """Return whether the variables with any value suffice for `condition` to be true.

        Otherwise it could only ever be false or unknown, and would seem never to occur.
        `condition` must not contain `not`. An operand of `if_known` does not count, since its
        absence leaves the condition unknown.
        """

        def assume_true(variable: str, *_: str) -> FloatArray:
            return np.array([TRUE if self._variables[variable].notna().any() else UNKNOWN])

        return bool(self._reduce(condition, assume_true, skips_optional=True)[0] == TRUE)

    def _compare(self, variable: str, symbol: str, threshold: str) -> FloatArray:
        values = self._variables[variable].to_numpy(float)
        return np.where(np.isnan(values), UNKNOWN, _COMPARISONS[symbol](values, float(threshold)))

    def _reduce(
        self, condition: Condition, compare: Callable[..., FloatArray], skips_optional: bool = False
    ) -> FloatArray:
        if isinstance(condition, str):
            if " " in condition:
                return compare(*condition.split())
            return self._reduce(self._definitions[condition], compare, skips_optional)
        ((name, operands),) = condition.items()
        operands = operands if isinstance(operands, list) else [operands]
        values = np.array([self._reduce(operand, compare, skips_optional) for operand in operands])
        match name:
            case "all":
                result = values.min(axis=0)
            case "any":
                result = values.max(axis=0)
            case "at_least_two":
                result = np.sort(values, axis=0)[-2]
            case "not":
                result = TRUE - values[0]
            case "if_known":
                result = np.zeros_like(values[0]) if skips_optional else np.floor(values[0])
            case "first_known":
                result = values[(values != UNKNOWN).argmax(axis=0), np.arange(values.shape[1])]
            case _:
                raise ValueError(f"The condition {condition!r} has the unknown operator {name!r}.")
        return np.asarray(result)


def convert_to_indicator(truth_values: FloatArray) -> FloatArray:
    """Return `truth_values` as 1, 0 or NaN."""
    return np.where(truth_values == UNKNOWN, np.nan, truth_values)
