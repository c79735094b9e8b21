"""The paper's protocol: feature selection on all samples, before any split."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from nigra.lipids.evaluation.signatures import compute_signatures, describe_patients
from nigra.lipids.inputs.dataset import LipidDataset
from nigra.lipids.selection.selection_tables import build_importance_table, build_vote_table
from nigra.lipids.selection.selector import LipidSelector, SelectionSettings


@dataclass(frozen=True)
class PaperSelection:
    """The contents of votes.parquet, importances.parquet and signatures.json."""

    votes: pd.DataFrame
    importances: pd.DataFrame
    signatures: dict[str, Any]


def select_on_all_samples(dataset: LipidDataset, settings: SelectionSettings) -> PaperSelection:
    """Select and describe the variables for each outcome of `dataset`, under `settings`."""
    votes, importances, signatures = {}, {}, {}
    for name in dataset.outcome_names.tolist():
        method = settings.get_method(name)
        selector = LipidSelector(dataset.select_outcome(name), method, settings.seed)
        votes[name] = build_vote_table(dataset, selector)
        importances[name] = build_importance_table(dataset, selector)
        signatures[name] = compute_signatures(dataset, name, votes[name], importances[name])
    return PaperSelection(
        _concatenate_outcomes(votes),
        _concatenate_outcomes(importances),
        {"cohort": describe_patients(dataset), "outcomes": signatures},
    )


def _concatenate_outcomes(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["outcome"]).reset_index("outcome").reset_index(drop=True)
