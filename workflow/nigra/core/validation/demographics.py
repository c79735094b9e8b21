"""The demographic features by which every model's cohorts are compared."""

import pandas as pd


def encode_demographics(participants: pd.DataFrame | None, index: pd.Index) -> pd.DataFrame:
    """Return the numeric columns age, male and duration for the participants in `index`.

    `participants` has rows of the participants feature table. Unknown values are NaN.
    """
    table = pd.DataFrame() if participants is None else participants.set_index("participant")
    table = table.reindex(index, columns=["age", "sex", "duration"])
    table["sex"] = table["sex"].map({"female": 0, "male": 1})
    return table.rename(columns={"sex": "male"}).astype(float)
