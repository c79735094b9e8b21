from itertools import product

import numpy as np
import pandas as pd
import pytest

from nigra.cohorts.staging.conditions import ConditionEvaluator, convert_to_indicator

VARIABLES = pd.DataFrame(product([0, 1, np.nan], repeat=3), columns=["a", "b", "c"])
OPERANDS = ["a == 1", "b == 1", "c == 1"]


@pytest.mark.parametrize(
    ("condition", "function"),
    [
        ({"all": OPERANDS}, lambda a, b, c: a and b and c),
        ({"any": OPERANDS}, lambda a, b, c: a or b or c),
        ({"at_least_two": OPERANDS}, lambda a, b, c: a + b + c >= 2),
        ({"all": [{"not": "a > 0"}, "b_or_c"]}, lambda a, b, c: not a and (b or c)),
    ],
)
def test_evaluate_is_known_exactly_if_all_completions_agree(condition, function):
    evaluator = ConditionEvaluator(VARIABLES, {"b_or_c": {"any": OPERANDS[1:]}})
    expected = []
    for row in VARIABLES.to_numpy():
        completions = product(*([0, 1] if np.isnan(value) else [value] for value in row))
        results = {bool(function(*values)) for values in completions}
        expected.append(results.pop() if len(results) == 1 else np.nan)
    np.testing.assert_array_equal(convert_to_indicator(evaluator.evaluate(condition)), expected)


def test_evaluate_resolves_unknowns_only_with_if_known_and_first_known():
    evaluator = ConditionEvaluator(VARIABLES, {})
    first_known = convert_to_indicator(evaluator.evaluate({"first_known": OPERANDS}))
    np.testing.assert_array_equal(first_known, VARIABLES.bfill(axis="columns")["a"])
    np.testing.assert_array_equal(evaluator.evaluate({"if_known": "a == 1"}), VARIABLES["a"] == 1)


def test_is_collected_needs_enough_variables_for_a_true_value():
    evaluator = ConditionEvaluator(VARIABLES.assign(c=np.nan), {})
    operators = ["all", "any", "at_least_two"]
    assert [evaluator.is_collected({name: OPERANDS}) for name in operators] == [False, True, True]


def test_evaluate_rejects_unknown_operator():
    with pytest.raises(ValueError, match="unknown operator 'either'"):
        ConditionEvaluator(VARIABLES, {}).evaluate({"either": OPERANDS})
