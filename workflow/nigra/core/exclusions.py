"""The log of which participants or samples a step excluded, and why."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypedDict

import pandas as pd


class FlowStep(TypedDict):
    """One row of a participant flow table: the reason, and the excluded and remaining counts."""

    step: str
    left_out: int
    remaining: int


@dataclass
class ExclusionLog:
    """Exclusions in the order in which they were made.

    Attributes
    ----------
    key_columns : the columns that identify what was excluded.
    rows : for each exclusion, the values of `key_columns` and then the reason.
    flow : the counts of each `add_step` call. Unlike `rows`, they hold no identifier.
    """

    key_columns: tuple[str, ...] = ("participant",)
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    flow: list[FlowStep] = field(default_factory=list)

    def add_participants(self, participants: Iterable[str], reason: str) -> None:
        """Record one `reason` for all `participants`. The log must have one key column."""
        self.rows += [(participant, reason) for participant in participants]

    def add_step(self, participants: pd.Index, reason: str, remaining_count: int) -> None:
        """As `add_participants`, and append a flow step after which `remaining_count` remain."""
        self.add_participants(participants, reason)
        self.flow.append(
            FlowStep(step=reason, left_out=len(participants), remaining=remaining_count)
        )

    def add_reasons(self, reasons: pd.Series, **keys: Any) -> None:
        """Record the entries of `reasons` that are not missing.

        The index of `reasons` fills the first key column. `keys` gives each other key column as
        a constant, or as a Series with that index.
        """
        table = reasons.dropna().to_frame("reason").assign(**keys)
        self.add_table(table.dropna(subset="reason").reset_index(names=self.key_columns[0]))

    def add_table(self, table: pd.DataFrame) -> None:
        """Record each row of `table`, which has the key columns and `reason`."""
        self.rows += table[[*self.key_columns, "reason"]].itertuples(index=False, name=None)

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each exclusion, with the key columns and `reason`."""
        return pd.DataFrame(self.rows, columns=[*self.key_columns, "reason"])
