"""ComBat's batches: the participants who share a site, a scanner or a field strength."""

from collections.abc import Sequence

import pandas as pd

from nigra.fusion.inputs.views import SCANNER_COLUMNS
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.tables.parsing.field_strength import format_field_strength

# A site of two participants is a batch, as in the paper.
_MIN_SITE_SIZE = 2
_SITE_LEVELS = ["site and field strength", "site"]


def build_batch_keys(participants: pd.DataFrame) -> pd.DataFrame:
    """Return each participant's possible batch names, from the most specific column to the least.

    `participants` has any of the columns site and `SCANNER_COLUMNS`. A name is missing if one of
    its parts is.
    """
    rows = participants.reindex(columns=["site", *SCANNER_COLUMNS])
    site, manufacturer, scanner = (
        rows[name].astype("str") for name in ("site", "manufacturer", "scanner")
    )
    field = rows["field_strength"].map(format_field_strength, "ignore").astype("str")
    # A model can exist at several field strengths; a table may give the one that a sidecar lacks.
    scanner = scanner.mask(field.notna() & ~scanner.str.endswith(" T"), scanner + " " + field)
    return pd.DataFrame(
        {
            "site and scanner": site + ", " + scanner,
            "site and field strength": site + ", " + field,
            "site": site,
            "scanner": scanner.mask(scanner == field),
            "manufacturer and field strength": manufacturer + " " + field,
            "field strength": field,
        }
    )


def assign_batches(keys: pd.DataFrame) -> pd.Series:
    """Return the batch of each row of `keys`, from `build_batch_keys`; missing if it has no key.

    At each level, `MIN_GROUP_SIZE` unassigned participants who share a key form a batch. Fewer join
    the batch in which their key is most frequent, if there is one.
    """
    batches = pd.Series(None, keys.index, "str")
    for level, names in keys.items():
        # One site's field strengths are never pooled.
        candidates = names.mask(keys["field strength"].notna()) if level == "site" else names
        batches = _form_batches(batches, candidates, MIN_GROUP_SIZE)
        frequent_batches = batches.dropna().groupby(names).agg(lambda group: group.mode()[0])
        batches = batches.fillna(candidates.map(frequent_batches).astype("str"))
        if level in _SITE_LEVELS:
            batches = _form_batches(batches, candidates, _MIN_SITE_SIZE)
    return batches.fillna(keys["field strength"]).fillna(keys["site"])


def _form_batches(batches: pd.Series, names: pd.Series, min_size: int) -> pd.Series:
    names = names[batches.isna()]
    return batches.fillna(names[names.map(names.value_counts()) >= min_size])


def match_batches(keys: pd.DataFrame, stored_names: Sequence[str]) -> pd.DataFrame:
    """Return the most specific key of each row of `keys` that is in `stored_names`.

    The columns are its name and its level; both are missing if there is none.
    """
    is_stored = keys.isin(stored_names)
    # A site that was stored with other field strengths does not describe this one.
    is_stored["site"] &= keys["field strength"].isna() | ~keys["site"].map(
        lambda site: any(name.startswith(f"{site}, ") for name in stored_names)
    ).astype(bool)
    return pd.DataFrame(
        {
            "name": keys.where(is_stored).bfill(axis="columns").iloc[:, 0],
            "level": is_stored.idxmax(axis="columns").where(is_stored.any(axis="columns")),
        }
    )


def add_shared_keys(
    corrections: pd.DataFrame, batches: pd.Series, keys: pd.DataFrame
) -> pd.DataFrame:
    """Return `corrections`, indexed by batch, with a row for each other key that enough share.

    That row is the mean over the participants in `batches` and `keys` who have the key. Only the
    batches in `corrections` contribute, so it discloses nothing about a smaller one.
    """
    batches = batches[batches.isin(corrections.index)]
    rows = corrections.loc[batches].set_axis(batches.index)
    for _, names in keys.items():
        groups = rows.groupby(names)
        shared = groups.mean()[groups.size() >= MIN_GROUP_SIZE]
        corrections = pd.concat([corrections, shared[~shared.index.isin(corrections.index)]])
    return corrections.sort_index()
