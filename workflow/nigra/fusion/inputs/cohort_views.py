"""The five views of Markello et al., from PPMI's feature tables."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from nigra.core.assay_methods import (
    ASSAY_METHOD_COLUMNS,
    format_method_names,
    select_best_covered_method,
)
from nigra.core.baseline_window import is_baseline_month, select_nearest_rows
from nigra.core.timepoints import aggregate_baseline, select_baseline_rows
from nigra.exceptions import InputError
from nigra.fusion.inputs.clinical_view import (
    CLINICAL_VIEW,
    build_custom_clinical_view,
    select_clinical_features,
)
from nigra.fusion.inputs.views import View
from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name

# Complete cases are the default, so one rare view would otherwise empty the cohort.
_MIN_COVERAGE = 0.25

# Maps a measure's name, its rows and the columns that identify a method to one method's rows.
MethodSelector = Callable[[str, pd.DataFrame, list[str]], pd.DataFrame]


def select_cohort_views(
    features: Mapping[str, pd.DataFrame],
    patient_ids: pd.Index,
    requested_views: Sequence[str] | None,
    mri_views: Sequence[View] = (),
    custom_views: Sequence[View] = (),
) -> tuple[list[View], list[str]]:
    """Return the cohort's views for fitting, and notes on how they were chosen.

    Parameters
    ----------
    features : the cohort's feature tables by name. Without PPMI's, the candidates are the
        clinical view of data.scores and `mri_views`.
    patient_ids : the participants to cluster.
    requested_views : fusion.cohort_views. None selects the views that 25% of the patients have.
    mri_views : views from T1 scans. Each replaces FreeSurfer's unless it has fewer patients.
    custom_views : those of fusion.views. One named clinical replaces that of data.scores.
    """
    notes: list[str] = []

    def count_patients(view: View) -> int:
        return len(view.participant_ids.intersection(patient_ids))

    ppmi_views = build_cohort_views(features, patient_ids, notes, {}) if "dat" in features else []
    candidates = {view.name: _select_regions(view, notes) for view in ppmi_views}
    is_requested = requested_views is None or CLINICAL_VIEW in requested_views
    is_replaced = any(view.name == CLINICAL_VIEW for view in custom_views)
    if is_requested and not (ppmi_views or is_replaced):
        clinical = build_custom_clinical_view(features)
        if clinical and (
            clinical := select_clinical_features(clinical, patient_ids, custom_views, notes)
        ):
            candidates[CLINICAL_VIEW] = clinical
    for view in mri_views:
        scan_count = count_patients(view)
        freesurfer_count = count_patients(candidates.get(view.name, view))
        if scan_count >= freesurfer_count:
            candidates[view.name] = view
            notes.append(f"{view.name}: from the T1 scans.")
        else:
            notes.append(
                f"{view.name}: from FreeSurfer, which covers {freesurfer_count} patients; "
                f"the T1 scans cover {scan_count}."
            )
    views = []
    for view in candidates.values():
        patient_count = count_patients(view)
        if requested_views is not None:
            if view.name not in requested_views:
                continue
            if not patient_count:
                raise InputError(
                    f"fusion.cohort_views names {view.name}, which no patient in data.ppmi has. "
                    "Add its table to the download, or remove it from fusion.cohort_views."
                )
            views.append(view)
        elif not patient_count:
            notes.append(f"{view.name}: excluded, because no patient has it in this download.")
        elif patient_count >= _MIN_COVERAGE * len(patient_ids):
            views.append(view)
        else:
            notes.append(
                f"{view.name}: excluded, because only {patient_count} of {len(patient_ids)} "
                "patients have it. List it in fusion.cohort_views to include it."
            )
    return views, notes


def build_cohort_views(
    features: Mapping[str, pd.DataFrame],
    patient_ids: pd.Index,
    notes: list[str],
    methods: Mapping[str, str],
) -> list[View]:
    """Return all five views. The MRI views have every region, since a model names its features.

    Parameters
    ----------
    features : PPMI's feature tables scores, dat, assays and freesurfer, by name. Without
        them, the only view is the clinical one of a custom cohort.
    patient_ids : the participants whose coverage chooses each assay and the DaT reference region.
    notes : a list to which those choices are appended.
    methods : a saved model's choices, by analyte or "dat". They take precedence over coverage.
    """
    if "dat" not in features:
        return list(filter(None, [build_custom_clinical_view(features)]))
    definitions = load_yaml("fusion_views.yaml")

    def select_method(name: str, rows: pd.DataFrame, method_columns: list[str]) -> pd.DataFrame:
        if name in methods:
            return rows[format_method_names(rows, method_columns) == methods[name]]
        return select_best_covered_method(rows, method_columns, patient_ids)

    scores = features["scores"]
    return [
        _build_clinical_view(scores, definitions["clinical"]),
        _build_dat_view(features["dat"], definitions["dat"], select_method, notes),
        _build_assay_view(features["assays"], scores, definitions["assays"], select_method, notes),
        _build_freesurfer_view(features["freesurfer"], "cortical_thickness", "thickness"),
        _build_freesurfer_view(features["freesurfer"], "subcortical_volume", "volume"),
    ]


def _select_regions(view: View, notes: list[str]) -> View:
    """Keep the regions that fusion_views.yaml lists for a FreeSurfer `view`; note the others."""
    pattern = load_yaml("fusion_views.yaml")["freesurfer_regions"].get(view.name, "")
    unused_regions = [name for name in view.values if not re.search(pattern, normalize_name(name))]
    if not unused_regions:
        return view
    notes.append(
        f"{view.name}: FreeSurfer regions that are not part of this view: "
        f"{', '.join(unused_regions)}."
    )
    return replace(view, values=view.values.drop(columns=unused_regions))


def _build_clinical_view(scores: pd.DataFrame, names: Sequence[str]) -> View:
    values = aggregate_baseline(scores[["participant", "visit", "age", *names]])
    month = pd.Series(0.0, values.index)
    return View("clinical", values[list(names)], age=values["age"], month=month)


def _build_dat_view(
    scans: pd.DataFrame, regions: Sequence[str], select_method: MethodSelector, notes: list[str]
) -> View:
    scans, methods = select_method("dat", select_baseline_rows(scans), ["reference"]), {}
    if len(scans):
        methods["dat"] = reference = scans["reference"].iloc[0]
        notes.append(f"dat: binding ratios against the {reference.replace('_', ' ')} reference.")
    scans = scans.drop_duplicates("participant").set_index("participant")
    month = pd.Series(0.0, scans.index)
    return View("dat", scans[list(regions)], age=scans["age"], methods=methods, month=month)


def _build_assay_view(
    assays: pd.DataFrame,
    scores: pd.DataFrame,
    analytes: Sequence[str],
    select_method: MethodSelector,
    notes: list[str],
) -> View:
    results = assays[assays["analyte"].isin(analytes) & assays["value"].notna()]
    # A sample's latest run takes precedence. The paper takes assays from the baseline visit.
    results = results.sort_values(["run_date", "value"], ascending=False)
    columns, descriptions, methods = {}, [], {}
    for analyte, rows in select_baseline_rows(results, "BL").groupby("analyte"):
        rows = select_method(analyte, rows, ASSAY_METHOD_COLUMNS).drop_duplicates("participant")
        if not rows.empty:
            methods[analyte] = format_method_names(rows, ASSAY_METHOD_COLUMNS).iloc[0]
            columns[analyte] = rows.set_index("participant")["value"]
            descriptions.append(_describe_assay(rows))
    if descriptions:
        notes.append(f"assays: one assay for each analyte: {'; '.join(descriptions)}.")
    age = aggregate_baseline(scores[["participant", "visit", "age"]], "BL")["age"]
    values = pd.DataFrame(columns, columns=list(analytes), dtype=float)
    return View("assays", values, age=age, methods=methods, month=pd.Series(0.0, values.index))


def _describe_assay(rows: pd.DataFrame) -> str:
    test, project = rows.iloc[0][["test", "project"]]
    details = [f"project {project}"] if pd.notna(project) else []
    if censored_count := rows["censored"].notna().sum():
        details.append(f"{censored_count} censored, set to the assay's limit")
    return f"{test} ({', '.join(details)})" if details else str(test)


def _build_freesurfer_view(freesurfer: pd.DataFrame, name: str, measure: str) -> View:
    """Return the view `name`: the regional `measure` at each participant's baseline scan."""
    key = ["participant", "visit"]
    rows = freesurfer[freesurfer["measure"] == measure]
    scans = rows.drop_duplicates(key).sort_values(["month", "visit"])
    scans = scans.loc[select_nearest_rows(scans["participant"], scans["month"])]
    is_baseline = is_baseline_month(scans["month"])
    absent_ids, scans = scans.loc[~is_baseline, "participant"], scans[is_baseline]

    def get_scan_values(scan_measure: str) -> pd.Series:
        values = freesurfer[freesurfer["measure"] == scan_measure].merge(scans[key])
        return values.groupby("participant")["value"].first()

    return View(
        name,
        rows.merge(scans[key]).pivot(index="participant", columns="region", values="value"),
        is_mri=True,
        age=scans.set_index("participant")["age"],
        intracranial_volume=get_scan_values("intracranial_volume"),
        month=scans.set_index("participant")["month"],
        field_strength=get_scan_values("field_strength"),
        absence_reasons=pd.Series("No FreeSurfer scan is from baseline", absent_ids, "str"),
    )
