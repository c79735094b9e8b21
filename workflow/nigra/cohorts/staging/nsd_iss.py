"""The NSD-ISS stage at each month (Simuni et al. 2024), with its S, D and G anchors."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nigra.cohorts.staging.conditions import (
    FALSE,
    TRUE,
    Condition,
    ConditionEvaluator,
    convert_to_indicator,
)
from nigra.resources import load_yaml

_LEVELS = range(6, 1, -1)
_FLAG_VARIABLES = ["rbd", "parkinsonism", "on_medication"]
_NUMERIC_VARIABLES = ["putamen_ratio", "upsit_percentile", "moca", "updrs1_noncognitive", "updrs2"]


def assign_stages(by_month: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of the stages table for each row of `StagingVariables.by_month`.

    Only `nsd_stage` and `saa_positive` use a later month, and only where `uses_later_data`: before
    a participant's first seed amplification result, which is then carried backward.
    """
    rules = load_yaml("staging/nsd_iss.yaml")
    genes = by_month[load_yaml("staging/variables.yaml")["genes"]].groupby("participant").ffill()
    variables = by_month[rules["carried_forward"]].groupby("participant").ffill().join(genes)
    evaluator = ConditionEvaluator(variables, rules["conditions"])
    saa = variables["saa"].groupby("participant").bfill()
    retrospective = ConditionEvaluator(variables.assign(saa=saa), rules["conditions"])

    def evaluate_flag(name: str) -> pd.Series:
        return pd.Series(convert_to_indicator(evaluator.evaluate(name)), variables.index)

    flags = {
        "saa_positive": saa,
        "saa_positive_prospective": variables["saa"],
        "dat_deficit": evaluate_flag("has_dat_deficit"),
        "genetic_variant": evaluate_flag("genetic_variant"),
        "hyposmia": evaluate_flag("hyposmia"),
    } | {name: variables[name] for name in _FLAG_VARIABLES}
    levels = {str(level): f"level_{level}" for level in _LEVELS} | {"1": {"not": "level_2"}}
    return variables[_NUMERIC_VARIABLES].assign(
        nsd_stage=_select_first_rule(retrospective, rules["rules"]),
        nsd_stage_prospective=_select_first_rule(evaluator, rules["rules"]),
        uses_later_data=saa.notna() & variables["saa"].isna(),
        functional_level=_select_first_rule(evaluator, levels).astype(float),
        genotype=_format_genotypes(genes),
        np1cog=variables["NP1COG"],
        **{name: values.astype("boolean") for name, values in flags.items()},
    )


def _select_first_rule(
    evaluator: ConditionEvaluator, rules: Mapping[str, Condition]
) -> pd.api.extensions.ExtensionArray:
    """Return the name of the first of `rules` that is not false; null if that one is unknown."""
    values = np.array([evaluator.evaluate(condition) for condition in rules.values()])
    indices = (values != FALSE).argmax(axis=0)
    is_decided = values[indices, np.arange(len(indices))] == TRUE
    return pd.array(list(rules), "str").take(np.where(is_decided, indices, -1), allow_fill=True)


def _format_genotypes(genes: pd.DataFrame) -> pd.Series:
    """Join the names of the genes with a variant; `none` if no tested gene has one."""
    names = pd.Series("", genes.index, "str")
    for gene in genes.columns:
        names = names.mask(genes[gene] == 1, names + f"+{gene}")
    return names.str.removeprefix("+").replace("", "none").where(genes.notna().any(axis="columns"))
