"""Turn the features of an export into species: parse values, sum isomers and choose adducts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray
from nigra.cohorts.lipids.export_samples import ExportSamples
from nigra.cohorts.lipids.exports.raw_export import (
    RawExport,
    ReadOptions,
    matches_export_pattern,
    parse_numbers,
)
from nigra.cohorts.lipids.exports.worksheets import clean_cells
from nigra.exceptions import InputError
from nigra.tables.columns.concentrations import validate_concentrations
from nigra.tables.columns.vocabulary import get_score_names
from nigra.tables.parsing.lipid_names import (
    CHAINLESS_SOURCE,
    OVERRIDE_SOURCE,
    STANDARD_REASON,
    TRIVIAL_NAME_SOURCE,
    UNRECOGNIZED_LIPID_REASON,
    WEAKER_ADDUCT_REASON,
    classify_species,
    is_standard,
    matches_pattern,
    remove_confidence_prefix,
    select_lipids,
)
from nigra.tables.parsing.numbers import is_missing
from nigra.tables.settings import TableSettings
from nigra.tables.source import Source

_VENDOR_SOURCE = "the export"
_CLINICAL_NAMES = ["group", "sex", "age", "onset_age", "duration", "education"]


def move_clinical_features(export: RawExport, settings: TableSettings) -> RawExport:
    """Return `export` with the features that are clinical columns, such as MoCA, as its fields."""
    clinical_names = {*_CLINICAL_NAMES, *get_score_names()}
    names = clean_cells(export.features["name"]).tolist()
    is_clinical = {name: settings.identify_column(name) in clinical_names for name in set(names)}
    indices = [index for index, name in enumerate(names) if is_clinical[name]]
    features = export.features.reindex(columns=["name", "adduct", "lipid_class", "reason"])
    features = features.astype(object).fillna("").reset_index(drop=True).assign(name=names)
    features.loc[indices, "reason"] = "a clinical field"
    fields = export.fields.assign(
        **{names[index]: [cell.strip() for cell in export.cells[index]] for index in indices}
    )
    return replace(export, features=features, fields=fields)


def build_export_species(
    export: RawExport,
    samples: ExportSamples,
    is_included: pd.Series,
    source: Source,
    options: ReadOptions,
    split_dihydro: bool,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the concentrations of the samples where `is_included`, and the species' status.

    Features with one name and adduct are isomers or transitions, and are summed; exact duplicates
    count once. Of several adducts, that with the highest median is used. Replicates are averaged
    over those in which the species is detected.

    Returns
    -------
    Samples by species, with NaN below the detection limit. The status is that of
    `classify_species`, with the number of summed features in `peaks`.
    """
    features = export.features.assign(reason=_find_excluded_features(export.features, options))
    is_record_included = is_included.to_numpy()[samples.sample_indices]
    is_candidate = (features["reason"] == "").to_numpy()
    if not is_candidate.any():
        raise InputError(
            f"{source} was read as {export.format_name}, but none of its {len(features)} features "
            f"({', '.join(features['name'].unique()[:3])} ...) is a usable lipid. Use the export "
            "that has the lipids, or list the species and their classes in lipids.classes."
        )
    values = _read_values(export, is_candidate, is_record_included, source, options.settings)
    candidates = features[is_candidate]
    values = validate_concentrations(
        pd.DataFrame(values.T, np.flatnonzero(is_record_included), candidates["name"]),
        str(source),
        options.settings,
        lambda name, record: _describe_cell(
            export, int(candidates.index[candidates["name"] == name][-1]), record
        ),
        export.may_have_codes,
    )
    peaks = values.set_axis(candidates.index, axis="columns").T
    # Two peaks may agree by chance in one sample, but not in several.
    is_duplicate = candidates.duplicated(["name", "adduct"], keep=False) & (peaks.shape[1] > 1)
    repeated = pd.concat([candidates[["name", "adduct"]], peaks], axis="columns")[is_duplicate]
    is_duplicate[is_duplicate] = repeated.duplicated()
    groups = peaks[~is_duplicate].groupby([candidates["name"], candidates["adduct"]], sort=False)
    sample_indices = samples.sample_indices[is_record_included]
    ions = groups.sum(min_count=1).T.groupby(sample_indices).mean()

    ranks, is_weaker = _rank_columns(ions), _find_weaker_adducts(ions)
    status = classify_species(
        ranks[~is_weaker].droplevel("adduct"), options.class_overrides, split_dihydro
    )
    status = _apply_vendor_classes(status, candidates.groupby("name")["lipid_class"].max())
    status["peaks"] = groups.size()[~is_weaker].to_numpy()
    concentrations = ions.loc[:, ~is_weaker].droplevel("adduct", axis="columns")

    weaker_ions = groups.size()[is_weaker].reset_index(name="peaks")
    excluded = pd.concat(
        [
            features[~is_candidate].groupby(["name", "reason"]).size().reset_index(name="peaks"),
            weaker_ions.assign(
                name=(weaker_ions["name"] + " " + weaker_ions["adduct"]).str.strip(),
                reason=WEAKER_ADDUCT_REASON,
            ),
        ]
    )
    names = excluded["name"].replace("", "(unnamed)")
    names = names.mask(names.isin(status.index) | names.duplicated(), names + " (excluded peaks)")
    status = pd.concat([status, excluded[["reason", "peaks"]].set_axis(names)])
    return concentrations, status.rename_axis("species")


def _rank_columns(values: pd.DataFrame) -> pd.Series:
    """Return a distinct rank for each column of `values`, which increases with its median."""
    levels = values.fillna(0)
    # The mean ranks the columns that are undetected in most samples.
    order = np.lexsort([-levels.mean().to_numpy(), -levels.median().to_numpy()])
    return pd.Series(-np.argsort(order).astype(float), values.columns)


def _find_weaker_adducts(ions: pd.DataFrame) -> pd.Series:
    """Return whether each column of `ions`, a name and an adduct, has a stronger adduct.

    MS-DIAL names each adduct by its own evidence, as in "TG 52:2|TG 16:0_18:1_18:1" and
    "no MS2: TG 52:2", so the adducts of one sum composition are compared.
    """
    compositions = [remove_confidence_prefix(n).partition("|")[0].strip() for n, _ in ions.columns]
    keys = pd.MultiIndex.from_arrays([compositions, ions.columns.get_level_values("adduct")])
    ranks = _rank_columns(ions.T.set_axis(keys).groupby(level=[0, 1], sort=False).sum().T)
    is_weaker = ranks < ranks.groupby(level=0).transform("max")
    return is_weaker.reindex(keys).set_axis(ions.columns)


def _find_excluded_features(features: pd.DataFrame, options: ReadOptions) -> pd.Series:
    """Return why each feature is excluded whatever its values; empty if it is a candidate."""
    names = features["name"]
    distinct_names = names.unique().tolist()
    is_lipid = names.isin(select_lipids(distinct_names, options.class_overrides))
    is_lipid |= features["lipid_class"] != ""
    standards = [name for name in distinct_names if is_standard(name)]
    unidentified = [name for name in distinct_names if matches_export_pattern("unidentified", name)]
    ignored = list(filter(options.settings.is_ignored, distinct_names))
    reasons = features["reason"].mask(names.isin(standards) & is_lipid, STANDARD_REASON)
    reasons = reasons.mask(names.str.casefold().isin(options.class_overrides), "")
    reasons = reasons.mask(reasons.eq("") & ~is_lipid, UNRECOGNIZED_LIPID_REASON)
    reasons = reasons.mask(names.isin(ignored), "in data.ignored_columns")
    return reasons.mask(names.isin(unidentified), "not identified")


def _read_values(
    export: RawExport,
    is_candidate: BoolArray,
    is_record_included: BoolArray,
    source: Source,
    settings: TableSettings,
) -> FloatArray:
    """Return the selected cells of `export` as numbers, with NaN where nothing was detected."""
    selection = np.ix_(is_candidate, is_record_included)
    cells = export.cells[selection]
    values = parse_numbers(cells, source)
    names = export.features["name"][is_candidate]
    text_codes: set[str] = set()
    for index, name in enumerate(names if settings.missing_codes or settings.codes else []):
        meanings = settings.get_codes(export.quantity) | settings.get_codes(name)
        codes = [code for code, meaning in meanings.items() if not meaning]
        values[index, np.isin(values[index], [c for c in codes if isinstance(c, float)])] = np.inf
        text_codes.update(code for code in codes if isinstance(code, str))
    rows, columns = np.nonzero(np.isnan(values))
    values[np.isinf(values)] = np.nan
    markers = pd.Series(cells[rows, columns], dtype=object)
    for index, raw_marker in markers.drop_duplicates().items():
        marker = raw_marker.strip()
        if matches_export_pattern("above_range", marker):
            is_above = (markers == raw_marker).to_numpy()
            maxima = np.fmax.reduce(values, axis=1)
            values[rows[is_above], columns[is_above]] = maxima[rows[is_above]]
        elif not (
            is_missing(marker)
            or matches_pattern("below_detection", marker)
            or matches_export_pattern("unmeasured", marker)
            or marker.casefold() in text_codes
        ):
            feature, record = selection[0][rows[index], 0], selection[1][0, columns[index]]
            raise InputError(
                f"{_describe_cell(export, feature, record)} is neither an unambiguous number nor "
                "a below-detection marker such as <LOD. Correct it, or empty the cell."
            )
    if export.is_undetected is not None:
        values[export.is_undetected[selection]] = np.nan
    if export.detection_limits is not None:
        values[values < export.detection_limits[selection]] = np.nan
    return values


def _describe_cell(export: RawExport, feature: int, record: int) -> str:
    return f"{export.describe_position(feature, record)}: {export.cells[feature, record][:60]!r}"


def _apply_vendor_classes(status: pd.DataFrame, vendor_classes: pd.Series) -> pd.DataFrame:
    """Use the vendor's class where a name has no class abbreviation, as in oleamide (18:1)."""
    vendor_classes = vendor_classes.reindex(status.index)
    is_trivial_name = status["source"].isin([CHAINLESS_SOURCE, TRIVIAL_NAME_SOURCE])
    is_trivial_name |= status["lipid_class"].str.islower()
    is_replaced = is_trivial_name & vendor_classes.ne("") & (status["source"] != OVERRIDE_SOURCE)
    is_recognized = is_replaced & (status["reason"] == UNRECOGNIZED_LIPID_REASON)
    return status.assign(
        lipid_class=status["lipid_class"].mask(is_replaced, vendor_classes),
        source=status["source"].mask(is_replaced, _VENDOR_SOURCE),
        reason=status["reason"].mask(is_recognized),
    )
