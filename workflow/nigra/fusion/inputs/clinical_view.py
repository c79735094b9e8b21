"""The clinical view of a custom cohort: the baseline values of its visits table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from nigra.core.timepoints import select_baseline_rows
from nigra.fusion.inputs.views import View
from nigra.tables.columns.vocabulary import get_score_names
from nigra.tables.store import get_features_or_empty
from nigra.tables.visits.item_names import ON_SUFFIX, STATES, find_non_symptoms, match_item_names

CLINICAL_VIEW = "clinical"
_MIN_FEATURES = 3
# The totals that stand for their items in the view, as in the paper, by the items' prefix.
_TOTALS = {"NP1": "updrs1", "NP2": "updrs2", "NP3": "updrs3", "NP4": "updrs4"}


def build_custom_clinical_view(features: Mapping[str, pd.DataFrame]) -> View | None:
    """Return every baseline score and item of the custom cohort in the feature tables `features`.

    Returns None if that cohort has no visits.
    """
    scores, items = (
        get_features_or_empty(name, features.get(name)) for name in ("scores", "items")
    )
    if (scores := scores[scores["cohort"] == "own"]).empty:
        return None
    baseline = select_baseline_rows(scores).groupby("participant").first()
    items = items[items["cohort"] == "own"]
    items = items.iloc[
        items["state"].map(STATES.index, "ignore").astype(float).to_numpy().argsort(kind="stable")
    ]
    item_values = select_baseline_rows(items).groupby(["participant", "item"])["value"].first()
    values = baseline.filter(get_score_names()).dropna(axis="columns", how="all")
    values = values.join(item_values.unstack().drop(columns=values.columns, errors="ignore"))
    values = values.rename_axis(columns=None)
    month = pd.Series(0.0, values.index)
    return View(CLINICAL_VIEW, values, age=baseline["age"], month=month)


def select_clinical_features(
    view: View, patient_ids: pd.Index, custom_views: Sequence[View], notes: list[str]
) -> View | None:
    """Return `view` with one feature for each symptom measure, or None if too few remain.

    Of an OFF and an ON score, the one that more of `patient_ids` have is kept. A feature that one
    of `custom_views` has is left to it. The choices are appended to `notes`.
    """
    counts = view.values[view.values.index.isin(patient_ids)].count()
    reasons = {}
    for name in counts.index.intersection(get_score_names()):
        if (on_name := name + ON_SUFFIX) in counts:
            reasons[name if counts[on_name] > counts[name] else on_name] = "Other medication state"
    measured = {
        name.removesuffix(ON_SUFFIX) for name in counts.index if 2 * counts[name] >= counts.max()
    }
    # Tremor and PIGD are computed from the same items as the totals.
    totals = {name for name in measured if name[:3] not in _TOTALS} - {"tremor", "pigd"}
    if len(totals - find_non_symptoms(totals).keys()) >= _MIN_FEATURES:
        reasons |= {
            name: "Item of a total" for name in counts.index if _TOTALS.get(name[:3]) in measured
        }
    names = [name for name in counts.index if name not in reasons]
    non_symptoms = find_non_symptoms([name.removesuffix(ON_SUFFIX) for name in names])
    reasons |= {
        name: reason for name in names if (reason := non_symptoms.get(name.removesuffix(ON_SUFFIX)))
    }
    other_features = [feature for other in custom_views for feature in other.values]
    reasons |= dict.fromkeys(match_item_names(counts.index, other_features), "In fusion.views")
    for reason in dict.fromkeys(reasons.values()):
        excluded = ", ".join(name for name in counts.index if reasons.get(name) == reason)
        notes.append(f"{view.name}: not used ({reason[0].lower()}{reason[1:]}): {excluded}.")
    values = view.values.drop(columns=list(reasons))
    if values.shape[1] < _MIN_FEATURES:
        notes.append(
            f"{view.name}: excluded, because data.scores has {values.shape[1]} symptom measures at "
            f"baseline, and the minimum is {_MIN_FEATURES}."
        )
        return None
    return replace(view, values=values)
