"""Comparison of the baseline characteristics of two cohorts' patients."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gaussian_kde, ks_2samp

from nigra.progression.inputs.items import get_item_instruments
from nigra.progression.preprocessing.dataset import LongitudinalDataset

_MIN_PARTICIPANTS = 10
_DENSITY_MEASURES = ["Age, years", "MDS-UPDRS III"]
_SUMMED_INSTRUMENTS = ["MDS-UPDRS I", "MDS-UPDRS II", "MDS-UPDRS III", "Epworth"]


def compute_baseline_measures(
    dataset: LongitudinalDataset, participants: pd.DataFrame
) -> pd.DataFrame:
    """Return demographics and baseline totals, with one row per patient of `dataset`.

    `participants` is the participants feature table. MDS-UPDRS III may be ON or OFF.
    """
    items = pd.DataFrame(dataset.values[:, 0], dataset.participant_ids, dataset.items)[
        dataset.is_patient
    ]
    participants = participants.set_index("participant").reindex(items.index)
    measures = {
        "Age, years": participants["age"],
        "Women, %": participants["sex"].map({"female": 100, "male": 0}),
        "Years since diagnosis": participants["duration"],
    }
    for name in _SUMMED_INSTRUMENTS:
        instrument_items = [
            item
            for item, instrument in get_item_instruments().items()
            if instrument == name and item != "NHY"
        ]
        measures[name] = items.reindex(columns=instrument_items).sum(axis="columns", skipna=False)
    return pd.DataFrame(measures | {"MoCA": items.get("MCATOT")}).astype(float)


def compare_cohorts(discovery: pd.DataFrame, external: pd.DataFrame) -> list[dict[str, Any]]:
    """Return means, SDs, the standardized difference and a Kolmogorov-Smirnov test per measure.

    `discovery` and `external` are results of `compute_baseline_measures`.
    """
    rows = []
    for name in discovery:
        pair = [table[name].dropna() for table in (discovery, external)]
        if min(map(len, pair)) < _MIN_PARTICIPANTS or min(values.nunique() for values in pair) < 2:
            continue
        row = {
            "measure": name,
            "means": [values.mean() for values in pair],
            "sds": [values.std() for values in pair],
            "difference": (pair[1].mean() - pair[0].mean())
            / np.mean([sample.var() for sample in pair]) ** 0.5,
            "p": ks_2samp(*pair, method="asymp").pvalue,
        }
        if name in _DENSITY_MEASURES:
            low, high = np.quantile(np.concatenate(pair), [0.005, 0.995])
            grid = np.linspace(np.floor(low / 5) * 5, np.ceil(high / 5) * 5, 60)
            row["density"] = [
                grid.tolist(),
                *(gaussian_kde(sample)(grid).tolist() for sample in pair),
            ]
        rows.append(row)
    return rows
