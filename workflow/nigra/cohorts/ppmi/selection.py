"""Select the PPMI participants whom the feature tables cover."""

import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.exceptions import InputError
from nigra.tables.columns.unused import list_unused_columns
from nigra.tables.reader import read_table


def select_participants(
    participants: pd.DataFrame, selection: str, import_log: ImportLog
) -> pd.Index:
    """Return the identifiers of those `participants` whom `selection` includes.

    `selection` is "de_novo", "all" or the path of a table. `import_log` records the exclusions.
    """
    reasons = pd.Series(index=participants.index, dtype="str")
    # Without any enrollment dates, screening failures cannot be identified.
    never_enrolled = (
        participants["enrolled"].isna()
        & ~participants["original"]
        & participants["enrolled"].notna().any()
    )
    if selection == "de_novo":
        reasons = reasons.mask(~participants["de_novo"], "not in the de novo cohort")
        reasons = reasons.mask(never_enrolled, "never enrolled")
        remedy = (
            "The de novo cohort is patients and controls enrolled by 2013, found from "
            "Participant_Status (Patient_Status in a legacy download). Add that table if it is "
            "missing, or set cohort to all or to a table of participants."
        )
    elif selection == "all":
        reasons = reasons.mask(never_enrolled, "never enrolled")
        remedy = "Its tables have no PATNO values; download them again."
    else:
        table = read_table(selection, settings=import_log.table_settings)
        import_log.unused_columns += list_unused_columns(table, "cohort", [])
        listed_ids = table.read_identifiers().dropna()
        import_log.record_unmatched_ids(
            table.source, listed_ids[~listed_ids.isin(participants.index)]
        )
        reasons = reasons.mask(~participants.index.isin(listed_ids), "not in the cohort table")
        remedy = (
            f"The table has identifiers like {list(listed_ids[:3])}, and the download has "
            f"{list(participants.index[:3])}. List PPMI's PATNO values."
        )
    if reasons.notna().all():
        raise InputError(f"cohort: {selection} selects no participant in data.ppmi. {remedy}")
    import_log.record_excluded_participants(reasons.dropna())
    return participants.index[reasons.isna()]
