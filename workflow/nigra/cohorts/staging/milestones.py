"""The status of each milestone at each month, and the interval of its first occurrence."""

import numpy as np
import pandas as pd

from nigra.cohorts.staging.conditions import Condition, ConditionEvaluator, convert_to_indicator
from nigra.resources import load_yaml

CLINICAL_DOMAIN = "clinical"
# A composite is reported only if this fraction of its milestones is collected.
_MIN_COLLECTED_FRACTION = 0.5
_MONTH_COLUMNS = ["last_free_month", "first_month", "first_assessed_month"]


def get_milestone_domains() -> dict[str, str]:
    """Return the domain of each event, in the order of the milestones table."""
    rules = load_yaml("staging/milestones.yaml")
    return (
        {name: name for name in ["any", *rules["domains"]]}
        | dict.fromkeys([*rules["clinical"], "death"], CLINICAL_DOMAIN)
        | {name: domain for domain, members in rules["domains"].items() for name in members}
    )


def assess_milestones(by_month: pd.DataFrame, group: str) -> pd.DataFrame:
    """Return 1 (present), 0 (absent) or NaN (unknown) for each condition of milestones.yaml.

    Parameters
    ----------
    by_month : the variables of one diagnostic group, whose protocol decides what is collected.
    group : the name of that group.

    Returns
    -------
    The rows of `by_month`, with one column for each condition that is collected, and for each
    composite. A composite is absent only if all its collected milestones are known to be absent,
    except for the optional ones.
    """
    rules = load_yaml("staging/milestones.yaml")
    milestones = {
        name: rule for members in rules["domains"].values() for name, rule in members.items()
    }
    definitions = milestones | rules["clinical"] | rules["conditions"]
    evaluator = ConditionEvaluator(by_month, definitions)
    conditions: dict[str, Condition] = {
        name: name
        for name in definitions
        if rules["groups"].get(name, group) == group and evaluator.is_collected(name)
    }
    for composite, members in ({"any": milestones} | rules["domains"]).items():
        collected = [name for name in members if name in conditions]
        if len(collected) >= _MIN_COLLECTED_FRACTION * len(members):
            conditions[composite] = {
                "any": [{"if_known": n} if n in rules["optional"] else n for n in collected]
            }
    return pd.DataFrame(
        {name: convert_to_indicator(evaluator.evaluate(c)) for name, c in conditions.items()},
        by_month.index,
    )


def find_first_occurrences(statuses: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each participant and column of `statuses` that was ever assessed.

    `statuses` holds 1, 0 or NaN, indexed by participant and month. The result has participant,
    milestone, first_month (first present), last_free_month (last absent before that) and
    first_assessed_month.
    """
    months = statuses.index.get_level_values("month").to_numpy()[:, None]

    def group_months(mask: pd.DataFrame) -> pd.api.typing.DataFrameGroupBy:
        table = pd.DataFrame(np.where(mask, months, np.nan), statuses.index, statuses.columns)
        return table.rename_axis(columns="milestone").groupby("participant")

    present_months = group_months(statuses == 1)
    is_before_first = ~(present_months.transform("min") <= months)
    columns = {
        "last_free_month": group_months((statuses == 0) & is_before_first).max(),
        "first_month": present_months.min(),
        "first_assessed_month": group_months(statuses.notna()).min(),
    }
    table = pd.DataFrame({name: values.stack() for name, values in columns.items()})
    return table.dropna(subset="first_assessed_month").reset_index()


def date_deaths(vital_status: pd.DataFrame, visit_months: pd.Series) -> pd.DataFrame:
    """Return the rows of the event `death`, with the columns of `find_first_occurrences`.

    Parameters
    ----------
    vital_status : as in `StagingVariables`. A death without a month gives no row.
    visit_months : the month of each visit, indexed by participant. A survivor is censored at the
        last visit, or at the exit from the study if that is later.
    """
    rows = vital_status.join(visit_months.groupby(level=0).agg(["min", "max"]), how="inner")
    # If no death has a month, the survivors' rows alone would say that nobody died.
    has_only_undated = (rows["deceased"] == 1).any() and rows["death_month"].isna().all()
    rows = rows[((rows["deceased"] == 0) & (not has_only_undated)) | rows["death_month"].notna()]
    # Visits have their planned month, which may be after a death that follows an early visit.
    first_month = np.maximum(rows["death_month"], np.maximum(rows["max"], rows["min"] + 1))
    last_free_month = (first_month - 1).fillna(np.fmax(rows["max"], rows["exit_month"]))
    columns = dict(zip(_MONTH_COLUMNS, [last_free_month, first_month, rows["min"]], strict=True))
    return pd.DataFrame(columns).rename_axis("participant").reset_index().assign(milestone="death")
