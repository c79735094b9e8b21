"""Visual ratings of the QC images: 0 is a failure, 1 a conditional pass and 2 a pass."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from nigra.exceptions import InputError
from nigra.tables.columns.unused import UnusedColumn, list_unused_columns
from nigra.tables.parsing.identifiers import match_identifiers, normalize_integer_text
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table

RATING_COLUMNS = ["segmentation", "registration"]


def read_ratings(table: Table, scans: pd.DataFrame) -> pd.DataFrame:
    """Match the ratings in `table` to `scans`, which has the columns participant and session.

    Returns the columns scan (an index label of `scans`), rater and `RATING_COLUMNS`. A row without
    a session applies to all of its participant's scans.
    """
    if missing := [name for name in RATING_COLUMNS if not table.find_column(name)]:
        raise InputError(
            f"{table.source} has no column named {missing[0]}. It needs participant, session, "
            "rater, segmentation and registration, with one row for each rater and scan."
        )
    rows = pd.DataFrame(
        {name: table.read_numbers(table.find_column(name)) for name in RATING_COLUMNS}
    )
    for name in RATING_COLUMNS:
        if len(invalid_rows := rows.index[~rows[name].isin([0, 1, 2]) & rows[name].notna()]):
            raise table.build_cell_error(
                table.find_column(name),
                invalid_rows[0],
                "is not a rating. Give 0, 1 or 2, or translate it in data.codes",
            )
    names = table.read_identifiers().fillna("")
    rows = rows.assign(
        participant=names.map(match_identifiers(names, scans["participant"])).astype("str"),
        rated_session=table.read_text(
            _find_session_column(table),
            lambda cell: normalize_name(normalize_integer_text(cell).lower().removeprefix("ses-")),
        ).fillna(""),
        rater=table.read_text(table.find_column("rater"), str.casefold).fillna(""),
    )
    pairs = rows.reset_index().merge(scans[["participant", "session"]].assign(scan=scans.index))
    pairs = pairs[
        (pairs["rated_session"] == "")
        | (pairs["rated_session"] == pairs["session"].map(normalize_name))
    ]
    # An unmatched row is an error, because a typo would otherwise keep a rejected scan.
    if len(unmatched_rows := rows.index.difference(pairs["row"])):
        raise table.build_cell_error(
            table.key,
            unmatched_rows[0],
            "with this session is not in qc/morphometry/scans.tsv. Correct or remove the row",
        )
    pairs = pairs.drop_duplicates(["scan", "rater", *RATING_COLUMNS])
    if len(duplicate_rows := pairs.loc[pairs.duplicated(["scan", "rater"]), "row"]):
        raise table.build_cell_error(
            table.key,
            duplicate_rows.iloc[0],
            "has two ratings of one scan. Keep one, or name the raters in a column rater",
        )
    return pairs[["scan", "rater", *RATING_COLUMNS]]


def list_unused_rating_columns(table: Table) -> list[UnusedColumn]:
    """List the columns of `table` that `read_ratings` does not read."""
    used = [_find_session_column(table), *map(table.find_column, ["rater", *RATING_COLUMNS])]
    return list_unused_columns(table, "morphometry.ratings", used)


def _find_session_column(table: Table) -> str:
    """A column named session takes precedence over one that names the clinical visit."""
    return table.choose_column(
        *table.settings.get_mapped_columns("visit"), "session", table.find_column("visit")
    )


def find_rejected_scans(ratings: pd.DataFrame) -> pd.Series:
    """Return the scans with a 0 from any rater in either column of `ratings`, as in the paper."""
    return ratings.loc[(ratings[RATING_COLUMNS] == 0).any(axis="columns"), "scan"]


def find_accepted_scans(ratings: pd.DataFrame) -> pd.Index:
    """Return the scans whose lowest rating, by any rater, is 2 in both columns of `ratings`."""
    lowest_ratings = ratings.groupby("scan")[RATING_COLUMNS].min()
    return lowest_ratings.index[(lowest_ratings == 2).all(axis="columns")]


def compute_rater_agreement(ratings: pd.DataFrame) -> dict[str, Any]:
    """Return the numbers of scans and raters in `ratings`, and Cohen's kappa for each column.

    Kappa is the mean over the pairs of raters for which it is defined.
    """
    kappas = {}
    for column in RATING_COLUMNS:
        wide = ratings.pivot(index="scan", columns="rater", values=column)
        pair_kappas = [
            _compute_kappa(wide[list(pair)].dropna().to_numpy(int))
            for pair in combinations(wide, 2)
        ]
        kappas[column] = pd.Series(pair_kappas, dtype=float).mean()
    return {
        "rated": ratings["scan"].nunique(),
        "raters": ratings["rater"].nunique(),
        "kappa": kappas,
    }


def _compute_kappa(pairs: np.ndarray) -> float:
    first, second = (
        np.bincount(rater_scores, minlength=3) / max(1, len(rater_scores))
        for rater_scores in pairs.T
    )
    chance_agreement = first @ second
    return (
        (np.mean(pairs[:, 0] == pairs[:, 1]) - chance_agreement) / (1 - chance_agreement)
        if len(pairs) and chance_agreement < 1
        else np.nan
    )
