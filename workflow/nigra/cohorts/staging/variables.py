"""Gather the variables of the staging rules from the feature tables, by participant and month."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nigra.cohorts.instruments import list_items_with_role
from nigra.cohorts.registry import COHORTS
from nigra.cohorts.staging.norms import compute_putamen_ratios, look_up_upsit_percentiles
from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name

TIME_KEY = ["participant", "month"]
_PUTAMEN_COLUMNS = ["putamen_left", "putamen_right"]
_MAX_ITEM_SCORE = 4
_VITAL_STATUS_COLUMNS = ["deceased", "death_month", "exit_month"]


@dataclass(frozen=True)
class StagingVariables:
    """The inputs of the staging rules for one cohort. Every value is a float, and NaN if unknown.

    Attributes
    ----------
    by_month : the variables as measured, indexed by participant and month in ascending order.
    vital_status : deceased (1 or 0), death_month and exit_month, indexed by participant.
    dat_references : by DaT pipeline, the fit of the expected putamen ratio.
    ignored_columns : the user's columns that have a variable's name, but invalid values, or a
        diagnosis without a time.
    """

    by_month: pd.DataFrame
    vital_status: pd.DataFrame
    dat_references: list[dict[str, Any]]
    ignored_columns: list[str]


def gather_variables(features: Mapping[str, pd.DataFrame], cohort: str) -> StagingVariables:
    """Return the variables of `cohort`, from its rows of the feature tables in `features`.

    `features` has participants, scores, items, dat and staging_inputs, which may be empty.
    """
    definitions = load_yaml("staging/variables.yaml")
    participants = features["participants"].set_index("participant")
    scores = features["scores"].sort_values("date", kind="stable")
    items, ignored_columns = _select_items(features["items"])
    inputs = features["staging_inputs"]
    parts = [
        scores.groupby(TIME_KEY)[definitions["scores"]].last(),
        _pivot_by_month(items).combine_first(_pivot_by_month(inputs)),
        _infer_treatment_from_exams(features["items"], cohort).to_frame("has_treated_exam"),
    ]
    variables = pd.concat(parts, axis="columns").sort_index()
    names = [*definitions["items"], *definitions["columns"], *_list_motor_items()]
    variables = variables.reindex(columns=variables.columns.union(names)).astype(float)

    undated = pd.concat([items[items["month"].isna()], inputs[inputs["visit"].isna()]])
    attributes = _gather_attributes(undated, variables, participants)
    diagnoses = definitions["dated_diagnoses"]
    ignored_columns += [
        item
        for name, month_column in diagnoses.items()
        if attributes[month_column].isna().all()
        for item in undated.loc[undated["name"] == name, "item"].unique()
    ]
    constant_names = [name for name in definitions["columns"] if name not in diagnoses]
    variables[constant_names] = variables[constant_names].fillna(
        _broadcast_to_months(attributes[constant_names], variables)
    )
    ratios, dat_references = _compute_ratios_by_month(features["dat"], variables, participants)
    variables = variables.reindex(variables.index.union(ratios.index))
    variables["putamen_ratio"] = variables["putamen_ratio"].fillna(ratios)
    # Without enough controls, PPMI's own classification is the only source of the D anchor.
    if "curated_dat_deficit" in variables and ratios.empty:
        variables["dat_deficit"] = variables.pop("curated_dat_deficit")
    return StagingVariables(
        _add_derived_variables(_add_dated_diagnoses(variables, attributes), participants),
        attributes[_VITAL_STATUS_COLUMNS],
        dat_references,
        ignored_columns,
    )


def merge_baseline_months(by_month: pd.DataFrame) -> pd.DataFrame:
    """Merge the rows of `by_month` up to month 0 into month 0. The latest known value is kept."""
    months = np.maximum(by_month.index.get_level_values("month"), 0)
    return by_month.groupby([by_month.index.get_level_values("participant"), months]).last()


def _list_motor_items() -> list[str]:
    return list_items_with_role("updrs3_other", "updrs3_gait", "updrs3_tremor")


def _pivot_by_month(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the highest value of each name, which for Part III is the worse of ON and OFF."""
    return _convert_index_to_text(
        rows.groupby([*TIME_KEY, "name"])["value"].max().unstack("name")
    ).rename(columns=str)


def _convert_index_to_text[T: (pd.DataFrame, pd.Series)](table: T) -> T:
    """Replace a categorical participant level, so that tables of different sources align."""
    levels = [table.index.get_level_values(name) for name in TIME_KEY]
    return table.set_axis(pd.MultiIndex.from_arrays([levels[0].astype("str"), levels[1]]))


def _select_items(items: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the `items` that are variables, under their `name`, and those with invalid values."""
    definitions = load_yaml("staging/variables.yaml")
    variables_by_key = {
        normalize_name(name): name for name in [*definitions["items"], *_list_motor_items()]
    }
    for name, entry in definitions["columns"].items():
        variables_by_key |= {normalize_name(a): name for a in [name, *entry.get("aliases", [])]}
    names, ignored_columns = {}, []
    for item in items["item"].dropna().unique():
        if (name := variables_by_key.get(normalize_name(item))) is None:
            continue
        if entry := definitions["columns"].get(name):
            values = items.loc[items["item"] == item, "value"].dropna()
            is_valid = (
                values.isin(entry["codes"]) if "codes" in entry else values.between(*entry["range"])
            )
            if not is_valid.all():
                ignored_columns.append(item)
                continue
        names[item] = name
    rows = items.loc[items["item"].isin(list(names)), [*TIME_KEY, "item", "value"]]
    return rows.assign(name=rows["item"].astype("category").map(names)), ignored_columns


def _add_dated_diagnoses(variables: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """Turn each participant's month of a diagnosis into its status, with a row at that month."""
    for name, month_column in load_yaml("staging/variables.yaml")["dated_diagnoses"].items():
        if (onsets := attributes[month_column].dropna()).empty:
            continue
        keys = pd.MultiIndex.from_arrays([onsets.index, onsets], names=TIME_KEY)
        variables = variables.reindex(variables.index.union(keys))
        rows = _broadcast_to_months(attributes[[name, month_column]], variables)
        status = (rows[month_column] <= variables.index.get_level_values("month")).astype(float)
        is_undated = (rows[name] == 1) & rows[month_column].isna()
        variables[name] = variables[name].fillna(status.mask(is_undated))
    return variables


def _broadcast_to_months(attributes: pd.DataFrame, variables: pd.DataFrame) -> pd.DataFrame:
    participant_ids = variables.index.get_level_values("participant")
    return attributes.reindex(participant_ids).set_axis(variables.index)


def _infer_treatment_from_exams(items: pd.DataFrame, cohort: str) -> pd.Series:
    """Return 1 if a motor exam of the month was on treatment, and 0 if all were untreated.

    In a user's table, an exam that is OFF or has no state may be an untreated one.
    """
    states = {"untreated": 0.0, "on": 1.0}
    if cohort in COHORTS:
        states |= {"off": 1.0, "unknown": 1.0}
    exams = items[items["state"].isin(list(states))]
    is_treated = (exams["state"] != "untreated").astype(float)
    return _convert_index_to_text(is_treated.groupby([exams[name] for name in TIME_KEY]).max())


def _compute_ratios_by_month(
    dat: pd.DataFrame, variables: pd.DataFrame, participants: pd.DataFrame
) -> tuple[pd.Series, list[dict[str, Any]]]:
    """Return the expected putamen ratios, and each pipeline's fit. Occipital ratios come first."""
    columns = ["age", *_PUTAMEN_COLUMNS]
    sheet_scans = variables[columns].dropna(subset=_PUTAMEN_COLUMNS).reset_index()
    scans = pd.concat(
        [dat[[*TIME_KEY, "reference", *columns]], sheet_scans.assign(reference="unspecified")]
    )
    scans = scans.dropna(subset="month").sort_values(["reference", *TIME_KEY], ignore_index=True)
    scans = scans.join(participants[["group", "sex"]], on="participant").assign(ratio=np.nan)
    scans["age"] = scans["age"].fillna(
        scans["participant"].map(participants["age"]).astype(float) + scans["month"] / 12
    )
    fits = []
    for reference, rows in scans.groupby("reference"):
        ratios, fit = compute_putamen_ratios(rows)
        scans.loc[rows.index, "ratio"] = ratios
        fits.append({"reference": reference, "scans": len(rows)} | fit)
    return scans.groupby(TIME_KEY)["ratio"].first().dropna(), fits


def _gather_attributes(
    undated: pd.DataFrame, variables: pd.DataFrame, participants: pd.DataFrame
) -> pd.DataFrame:
    """Return the variables that belong to a participant, from the rows `undated` or any visit."""
    definitions = load_yaml("staging/variables.yaml")
    genes = definitions["genes"]
    attributes = (
        undated.astype({"participant": "str", "name": "str"})
        .pivot_table("value", "participant", "name", "max")
        .reindex(index=participants.index, columns=[*definitions["columns"], "exit_month"])
        .astype(float)
    )
    names = [*genes, "deceased", "death_month", *definitions["dated_diagnoses"].values()]
    attributes = attributes.fillna(variables[names].groupby("participant").max())
    # A participant was alive at the first visit, so a flag that is set there has no time.
    is_first_row = ~variables.index.get_level_values("participant").duplicated()
    is_flagged = variables["deceased"] == 1
    is_undated = (is_flagged & is_first_row).groupby("participant").transform("any")
    deaths = variables.index[is_flagged & ~is_undated].to_frame(index=False)
    attributes["death_month"] = attributes["death_month"].fillna(
        deaths.groupby("participant")["month"].min()
    )
    if (is_dated := attributes["death_month"].notna()).any():
        attributes["deceased"] = attributes["deceased"].fillna(0).mask(is_dated, 1.0)
    # The enrollment subgroup counts only without a genetic test.
    subgroups = "+" + participants["subgroup"] + "+"
    for gene in genes:
        for label, value in [(gene, 1.0), (f"{gene}_negative", 0.0)]:
            has_label = subgroups.str.contains(f"+{label}+", regex=False, na=False)
            attributes.loc[has_label & attributes[gene].isna(), gene] = value
    return attributes


def _add_derived_variables(variables: pd.DataFrame, participants: pd.DataFrame) -> pd.DataFrame:
    definitions = load_yaml("staging/variables.yaml")
    rows = _broadcast_to_months(participants[["age", "sex"]], variables)
    age = variables["age"].fillna(rows["age"] + variables.index.get_level_values("month") / 12)
    has_dose = (variables["ledd"] > 0).astype(float).where(variables["ledd"].notna())
    on_medication = (
        variables["on_medication"].fillna(has_dose).fillna(variables["has_treated_exam"])
    )
    derived = {
        "on_medication": on_medication,
        "NHY": variables[["NHY", "hoehn_yahr", "hoehn_yahr_on"]].max(axis="columns"),
        "bp_drop": variables["bp_drop"].fillna(variables["SYSSUP"] - variables["SYSSTND"]),
        "diastolic_drop": variables["DIASUP"] - variables["DIASTND"],
        "updrs1_noncognitive": variables["updrs1"] - variables["NP1COG"],
        "parkinsonism": _classify_parkinsonism(variables),
        "upsit_percentile": look_up_upsit_percentiles(variables["upsit"], age, rows["sex"]),
        "rbd": variables["rbd"].mask(
            variables["rbd"].groupby("participant").ffill().isna()
            & (variables["rbdsq"] < definitions["rbdsq_cutoff"]),
            0.0,
        ),
    }
    for name in definitions["zero_if_untreated"]:
        if variables[name].notna().any():
            derived[name] = variables[name].mask(variables[name].isna() & (on_medication == 0), 0.0)
    return variables.copy().assign(**derived)


def _classify_parkinsonism(variables: pd.DataFrame) -> pd.Series:
    """Return 1 or 0 where the bounds that the items and the total give decide it; otherwise NaN."""
    rule = load_yaml("staging/variables.yaml")["parkinsonism"]
    tremor = variables[rule["excluded_items"]]
    signs = variables[_list_motor_items()].drop(columns=tremor.columns)
    total = variables["updrs3"].fillna(variables["updrs3_on"])
    lower_bound = np.fmax(
        signs.sum(axis="columns"), total - tremor.fillna(_MAX_ITEM_SCORE).sum(axis="columns")
    )
    upper_bound = np.fmin(
        signs.fillna(_MAX_ITEM_SCORE).sum(axis="columns"), total - tremor.sum(axis="columns")
    )
    result = pd.Series(np.nan, variables.index).mask(upper_bound < rule["minimum"], 0.0)
    return result.mask(lower_bound >= rule["minimum"], 1.0)
