"""Read the curated table's precomputed scores for the forms that a download lacks."""

from collections.abc import Collection, Sequence

import pandas as pd

from nigra.cohorts.ppmi.download import PpmiDownload
from nigra.cohorts.ppmi.visits import keep_one_row_per_visit, read_visit_rows
from nigra.resources import load_yaml
from nigra.tables.table import Table


def read_curated_scores(
    download: PpmiDownload, curated: Sequence[Table], form_names: Collection[str]
) -> list[pd.DataFrame]:
    """Read the scores that cannot be computed from the forms in `form_names`.

    Each score comes from the first of the `curated` tables of `download` that has it. Returns, for
    each table used, rows with participant, visit, date and scores.
    """
    columns_by_score = {
        score: column
        for score, (*required_forms, column) in load_yaml("ppmi/columns.yaml")[
            "curated_scores"
        ].items()
        if not set(required_forms) <= set(form_names)
    }
    score_tables = []
    for table in [table for table in curated if table.has_column("EVENT_ID")]:
        values = pd.DataFrame(
            {
                score_name: table.read_numbers(header, strict=False)
                for score_name, header in columns_by_score.items()
            }
        )
        if not (values := values.dropna(axis="columns", how="all")).empty:
            download.import_log.notes.append(
                f"Precomputed values read from {table.source.name}: {', '.join(values.columns)}."
            )
            rows = read_visit_rows(download, table, ["visit_date"])
            score_tables.append(keep_one_row_per_visit(download, table, rows.join(values)))
            columns_by_score = {
                score: column for score, column in columns_by_score.items() if score not in values
            }
    return score_tables
