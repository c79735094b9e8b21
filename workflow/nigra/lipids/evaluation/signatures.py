"""Descriptive statistics of the selected lipids: by severity tertile and sex, and in controls."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from nigra.lipids.inputs.dataset import LipidDataset
from nigra.lipids.inputs.preprocessing import fit_preprocessor
from nigra.lipids.selection.selector import MIN_VOTES_TO_REPORT
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.stats.group_tests import compute_tukey_hsd
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL

_MAX_DESCRIBED_LIPIDS = 8
_MAX_CLASS_RADARS, _MIN_RADAR_AXES = 2, 3


def compute_signatures(
    dataset: LipidDataset, outcome: str, votes: pd.DataFrame, importances: pd.DataFrame
) -> dict[str, Any]:
    """Describe the top classes in `votes` and species in `importances`, by tertile of `outcome`.

    Values are in the input units of `dataset`, averaged over each participant's samples.
    """
    preprocessor = fit_preprocessor(dataset.select_outcome(outcome), "raw")
    variables = preprocessor.transform(dataset.species, dataset.covariates)
    metadata = dataset.describe_variables()
    # Undo the imputation of covariates, which would give controls an age at onset.
    variables[:, metadata["kind"] == "covariate"] = dataset.covariates
    scores = dataset.get_outcome_values(outcome).reset_index(drop=True)
    is_described = (scores.notna() | dataset.is_control).to_numpy()
    groups = dataset.groups[is_described]
    values = pd.DataFrame(variables)[is_described].groupby(groups).mean()
    scores = scores[is_described].groupby(groups).mean()
    sexes = pd.Series(dataset.sex[is_described]).groupby(groups).first()
    # Tied scores stay in one tertile, so the tertiles may differ in size.
    edges = scores.quantile([1 / 3, 2 / 3], "lower").unique()
    indices = pd.Series(np.searchsorted(edges, scores), scores.index).where(scores.notna())
    labels = scores.groupby(indices).agg(lambda part: f"{part.min():.3g} to {part.max():.3g}")
    tertiles = indices.map(labels)

    reported = votes[(votes["kind"] == "class") & (votes["votes"] >= MIN_VOTES_TO_REPORT)]
    class_names = reported.sort_values(["votes", "importance"], ascending=False)["name"]
    species_columns = importances.loc[importances["kind"] == "species", "variable"].to_numpy()
    columns_by_kind = {
        "classes": pd.Index(dataset.class_names).get_indexer(class_names)[:_MAX_DESCRIBED_LIPIDS],
        "species": species_columns[:_MAX_DESCRIBED_LIPIDS],
    }
    masks = {label: tertiles == label for label in labels} | {"controls": scores.isna()}
    masks = {label: mask for label, mask in masks.items() if mask.sum() >= MIN_GROUP_SIZE}

    age_columns = dataset.find_age_variables()
    demographics = values[age_columns].set_axis(metadata["name"][age_columns], axis="columns")
    demographics = demographics.join(_encode_sex(sexes, scores.notna()))

    def compute_radar_profile(columns: np.ndarray) -> dict[str, Any]:
        lipids = values[columns].set_axis(metadata["name"][columns], axis="columns")
        axes = pd.concat([lipids, demographics], axis="columns")
        z_scores = (axes - axes[scores.notna()].mean()) / axes[scores.notna()].std()
        means = {label: _compute_means(z_scores[mask]) for label, mask in masks.items()}
        return {"names": axes.columns.tolist(), "groups": means}

    class_radars = {}
    for class_index in pd.Index(dataset.class_names).get_indexer(class_names):
        class_name = metadata["name"][class_index]
        members = species_columns[
            metadata["lipid_class"][species_columns].eq(class_name).to_numpy()
        ]
        radar = compute_radar_profile(np.r_[class_index, members[: _MAX_DESCRIBED_LIPIDS - 1]])
        # The only species of a class would repeat it.
        has_several_species = (dataset.class_indices == class_index).sum() > 1
        if len(members) and has_several_species and len(radar["names"]) >= _MIN_RADAR_AXES:
            class_radars[class_name] = radar
    doses = pd.Series(dataset.dose[is_described]).groupby(groups).mean()

    return {
        "bands": labels.tolist(),
        "sizes": {label: int(mask.sum()) for label, mask in masks.items()},
        **{
            kind: [
                {
                    "name": metadata["name"][column],
                    **_compare_tertiles(values[column], tertiles, sexes),
                }
                for column in columns
            ]
            for kind, columns in columns_by_kind.items()
        },
        "radars": {
            kind: compute_radar_profile(columns)
            for kind, columns in columns_by_kind.items()
            if len(columns)
        },
        "class_radars": dict(list(class_radars.items())[:_MAX_CLASS_RADARS]),
        "dose": _describe_doses(doses, tertiles, labels.tolist()),
    }


def describe_patients(dataset: LipidDataset) -> list[dict[str, Any]]:
    """Return the sample count, mean and SD of each outcome and covariate of `dataset`."""
    names = [*dataset.outcome_names, *dataset.covariate_names]
    table = pd.DataFrame(np.hstack([dataset.outcomes, dataset.covariates])[~dataset.is_control])
    return [
        {"name": name, "samples": values.count(), "mean": values.mean(), "sd": values.std()}
        for name, (_, values) in zip(names, table.items(), strict=True)
        if values.count() >= MIN_GROUP_SIZE
    ]


def _encode_sex(sexes: pd.Series, is_patient: pd.Series) -> pd.DataFrame:
    """Return an indicator of one of the `sexes`; no column unless the patients have two."""
    counts = sexes[is_patient & (sexes != "")].value_counts()
    levels = sorted(counts.index[counts >= MIN_GROUP_SIZE])
    if len(levels) != 2:
        return pd.DataFrame(index=sexes.index)
    indicator = (sexes == levels[1]).astype(float).where(sexes.isin(levels))
    return indicator.to_frame(f"Sex: {levels[1]}")


def _compute_means(values: pd.DataFrame) -> list[float]:
    """Return the mean of each column of `values`; NaN if too few participants have it."""
    return np.where(values.count() >= MIN_GROUP_SIZE, values.mean(), np.nan).tolist()


def _describe_doses(doses: pd.Series, tertiles: pd.Series, labels: list[str]) -> list[Any]:
    """Return the mean of `doses` in each of `tertiles`; nothing if no patient is treated."""
    table = doses.groupby(tertiles).agg(people="count", mean="mean", error="sem")
    table = table.reindex(list(dict.fromkeys(labels)))
    table = table[table["people"] >= MIN_GROUP_SIZE]
    return table.reset_index(names="band").to_dict("records") if table["mean"].any() else []


def _compare_tertiles(values: pd.Series, tertiles: pd.Series, sexes: pd.Series) -> dict[str, Any]:
    """Return the means of `values` by tertile and sex, and the significant Tukey and t tests."""
    values, tertiles, sexes = (series[tertiles.notna()] for series in (values, tertiles, sexes))
    sex_levels = sorted(sexes[sexes != ""].value_counts().index[:2])
    masks = {"all": tertiles.notna()} | {level: sexes == level for level in sex_levels}
    lines = {}
    for name, mask in masks.items():
        table = values[mask].groupby(tertiles).agg(people="size", mean="mean", error="sem")
        lines[name] = table[table["people"] >= MIN_GROUP_SIZE].to_dict("index")
    contrasts = compute_tukey_hsd(values.to_frame(), tertiles)
    tests = [
        {"between": f"{row.second} against {row.first}", "difference": row.difference, "p": row.p}
        for row in contrasts[contrasts["p"] < SIGNIFICANCE_LEVEL].itertuples()
    ]
    for label in sorted(set(tertiles)) if len(sex_levels) == 2 else []:
        first, second = (values[(tertiles == label) & (sexes == level)] for level in sex_levels)
        if min(len(first), len(second)) < MIN_GROUP_SIZE or first.nunique() + second.nunique() <= 2:
            continue
        if (p := ttest_ind(first, second).pvalue) < SIGNIFICANCE_LEVEL:
            between = f"sex {sex_levels[0]} against {sex_levels[1]}, at {label}"
            tests.append({"between": between, "difference": first.mean() - second.mean(), "p": p})
    return {"lines": lines, "tests": tests}
