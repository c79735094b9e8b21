"""The clinical baseline and the outcomes against which every measurement is tested."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from nigra.stats.added_value.outcomes import estimate_rates

# A scan or sample up to this month counts as baseline, so no outcome is measured before it.
MAX_BASELINE_MONTH = 3.5
# Visits up to this fraction beyond the horizon belong to it: month 66 for five years.
_HORIZON_TOLERANCE = 0.1


@dataclass(frozen=True)
class OutcomeDataset:
    """One row per participant in `table`, under (role, name) columns.

    ===========  ===========================================================================
    Role         Content
    ===========  ===========================================================================
    demographic  age, sex as 1 for male, and an indicator "group=name" of each group but the first
    baseline     each score's last value at the landmark
    replicate    each score's first later value
    rate         a score's annual change over the later visits only
    change       or its annual change from the landmark, if most have only one later value
    weight       the inverse variance of the rate or change
    time         the months from the landmark to an event or the end of follow-up
    status       1 for the event, 0 if censored, 2 for a competing event; NaN if not at risk
    ===========  ===========================================================================
    """

    table: pd.DataFrame
    landmark: float
    horizon: float

    def get_role(self, role: str) -> pd.DataFrame:
        """Return the columns of `role` by name; none if it has none."""
        return self.table[role] if role in self.table else pd.DataFrame(index=self.table.index)

    def list_outcomes(self) -> list[tuple[str, str]]:
        """Return the role (rate, change or time) and name of each outcome, in the table's order."""
        return [column for column in self.table if column[0] in ("rate", "change", "time")]

    @classmethod
    def from_follow_up(
        cls,
        demographics: pd.DataFrame,
        visits: pd.DataFrame,
        scores: list[str],
        events: Mapping[str, pd.DataFrame],
        *,
        landmark: float,
        horizon: float,
    ) -> Self:
        """Split `visits` at the month `landmark`, and summarize the next `horizon` months.

        Parameters
        ----------
        demographics : the columns age, sex and optionally group, indexed by participant.
        visits : the scores of the clinical baseline, with a sorted index of participant and month.
        scores : the columns of `visits` whose change is an outcome.
        events : by name, `stop` (months from `landmark`) and `status` of the participants at risk.
        """
        months = visits.index.get_level_values("month")
        start = max(landmark, MAX_BASELINE_MONTH)
        later = visits[(months > start) & (months <= landmark + horizon * (1 + _HORIZON_TOLERANCE))]
        baseline = visits[months <= landmark].groupby("participant").last()
        columns = {
            ("demographic", "age"): demographics["age"],
            ("demographic", "sex"): demographics["sex"].map({"female": 0.0, "male": 1.0}),
        }
        groups = demographics.get("group", pd.Series()).dropna()
        for group in sorted(groups.unique())[1:]:
            columns["demographic", f"group={group}"] = groups == group
        replicates = later.groupby("participant").first()
        for name in baseline.columns[baseline.nunique() > 1]:
            columns |= {("baseline", name): baseline[name], ("replicate", name): replicates[name]}
        for name in scores:
            values = later[name].dropna()
            role, rates = "rate", estimate_rates(values)
            if ("baseline", name) in columns and 2 * len(rates) < replicates[name].count():
                last = values.reset_index("month").groupby("participant").last()
                years = (last["month"] - landmark) / 12
                change = (last[name] - baseline[name]) / years
                role, rates = "change", pd.DataFrame({"rate": change, "weight": years**2})
            columns |= {(role, name): rates["rate"], ("weight", name): rates["weight"]}
        for name, at_risk in events.items():
            at_risk = at_risk[at_risk["stop"] > start - landmark]
            columns |= {("time", name): at_risk["stop"], ("status", name): at_risk["status"]}
        aligned = {key: values.reindex(demographics.index) for key, values in columns.items()}
        return cls(pd.DataFrame(aligned, dtype=float), landmark, horizon)


@dataclass(frozen=True)
class Measurement:
    """A set of predictors that is tested as a whole.

    Attributes
    ----------
    name : its title in the results.
    source : features, predictors (the user's tables), or the analysis that it comes from.
    values : indexed by participant. Columns that are not floating-point are categorical.
    reasons : why a participant is excluded from its tests, by participant.
    is_cross_fitted : it is one column, higher for a worse course, predicted out of fold by a model
        of the outcomes' visits.
    groups : each participant's group for the incidence curves, if `values` does not define them.
    """

    name: str
    source: str
    values: pd.DataFrame
    reasons: pd.Series = field(default_factory=lambda: pd.Series(dtype="str"))
    is_cross_fitted: bool = False
    groups: pd.Series | None = None
