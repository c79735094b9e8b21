"""Read the exports whose headers combine a sample with a quantity.

LipidSearch 4 and 5 write `Area[s1-1]`. Skyline writes `S1 Area`, if replicates are pivoted.
"""

import re
from collections import Counter, defaultdict
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from nigra.cohorts.lipids.exports.raw_export import (
    RawExport,
    ReadOptions,
    build_position_describer,
    get_format_patterns,
    list_other_quantities,
    parse_numbers,
    select_quantity,
)
from nigra.cohorts.lipids.exports.worksheets import Worksheet, clean_cells, find_column
from nigra.tables.parsing.lipid_names import STANDARD_REASON
from nigra.tables.parsing.text import normalize_name

# The position of each sample's column, by quantity.
type ColumnsByQuantity = dict[str, dict[str, int]]

_BRACKETED_HEADER = re.compile(r"(?P<quantity>[^\[]+?)\s*\[(?P<sample>[^\]]+)\]")
_SAMPLE_DECLARATION = re.compile(r"#\s*\[(?P<sample>[^\]]+)\]\s*:\s*(?P<file>.+)")
_INJECTION_KEY = re.compile(r"\w+-\d+")
_RAW_FILE_SUFFIX = re.compile(r"(?i)\.(raw|mzml|mzxml|wiff2?|d)$")
_MIN_CONSTANT_FRACTION = 0.7
_ISOTOPE_LABEL = re.compile(r"^(light|heavy) | (light|heavy)$")


def read_lipidsearch(worksheets: list[Worksheet], options: ReadOptions) -> RawExport | None:
    """Return the alignment in `worksheets`, or None if they have another format."""
    patterns = get_format_patterns("lipidsearch")
    for worksheet in worksheets:
        header_row = worksheet.find_header_row("|".join(patterns["name"]))
        if header_row is not None and any(
            _BRACKETED_HEADER.fullmatch(cell.strip()) for cell in worksheet.head[header_row]
        ):
            break
    else:
        return None
    header, body = _read_body(worksheet, header_row)
    columns: ColumnsByQuantity = defaultdict(dict)
    for position, name in enumerate(header):
        if match := _BRACKETED_HEADER.fullmatch(name):
            columns[match["quantity"]][match["sample"]] = position
    # A key such as s1 is a group, whose value summarizes its injections s1-1, s1-2 and so on.
    injection_columns = {
        quantity: injections
        for quantity, samples in columns.items()
        if (injections := {k: v for k, v in samples.items() if _INJECTION_KEY.fullmatch(k)})
    }
    has_injection_abundances = any(
        re.fullmatch("|".join(patterns["quantities"]), normalize_name(quantity))
        for quantity in injection_columns
    )
    candidates = columns
    if has_injection_abundances:
        candidates = columns | injection_columns if options.quantity else injection_columns
    quantity = _select_columns(candidates, body, patterns["quantities"], options, worksheet)
    keys, positions = list(candidates[quantity]), list(candidates[quantity].values())
    file_names = {
        match["sample"].casefold(): _RAW_FILE_SUFFIX.sub("", PureWindowsPath(match["file"]).name)
        for row in worksheet.head[:header_row]
        if row and (match := _SAMPLE_DECLARATION.fullmatch(row[0].strip()))
    }
    annotations, used_columns = _read_annotations(header, body, patterns)
    is_rejected = annotations.pop("rejected").str.casefold().isin(["1", "1.0", "true"])
    unused_names = header[~header.map(_BRACKETED_HEADER.fullmatch).astype(bool)].drop(used_columns)
    return RawExport(
        "LipidSearch",
        quantity,
        annotations.assign(reason=np.where(is_rejected, "rejected in LipidSearch", "")),
        [file_names.get(key.casefold(), key) for key in keys],
        pd.DataFrame({"Sample key": keys} if file_names else {}, range(len(keys)), dtype=object),
        body[positions].to_numpy(),
        build_position_describer(worksheet, body.index, header[positions].tolist()),
        dict.fromkeys(unused_names[unused_names != ""], "describes the species")
        | list_other_quantities(list(columns), quantity),
    )


def read_pivoted_skyline(worksheets: list[Worksheet], options: ReadOptions) -> RawExport | None:
    """Return the report in `worksheets`, or None if it is not one with pivoted replicates."""
    patterns = get_format_patterns("skyline")
    # The shortest sample name leaves the longest measure: Total Area rather than Area.
    expression = re.compile(rf"(?P<sample>.+?)[ .](?P<quantity>{patterns['measures']})", re.I)
    for worksheet in worksheets:
        header_row = worksheet.find_header_row("|".join(patterns["name"]))
        if header_row is None:
            continue
        names = [" ".join(cell.split()) for cell in worksheet.head[header_row]]
        is_long = any(re.fullmatch(patterns["measures"], name, re.I) for name in names)
        is_long |= (
            find_column(pd.Series(names), [patterns["sample"], "sample(name|id)?"]) is not None
        )
        if not is_long and any(map(expression.fullmatch, names)):
            break
    else:
        return None
    header, body = _read_body(worksheet, header_row)
    columns: ColumnsByQuantity = defaultdict(dict)
    for position, name in enumerate(header):
        if match := expression.fullmatch(name):
            sample = _ISOTOPE_LABEL.sub("", match["sample"])
            is_heavy = sample != match["sample"] and "heavy" in match["sample"]
            columns[f"heavy {match['quantity']}" if is_heavy else match["quantity"]][sample] = (
                position
            )
    quantity = _select_columns(columns, body, patterns["quantities"], options, worksheet)
    samples, positions = list(columns[quantity]), list(columns[quantity].values())
    annotations, used_columns = _read_annotations(header, body, patterns)
    is_standard = annotations.pop("isotope_label").str.casefold().eq("heavy")
    other_names = header.drop([*used_columns, *(p for c in columns.values() for p in c.values())])
    fields, unused_columns = _read_replicate_fields(other_names[other_names != ""], body, samples)
    return RawExport(
        "Skyline",
        quantity,
        annotations.assign(reason=np.where(is_standard, STANDARD_REASON, "")),
        samples,
        fields,
        body[positions].to_numpy(),
        build_position_describer(worksheet, body.index, header[positions].tolist()),
        unused_columns | list_other_quantities(list(columns), quantity),
    )


def _read_body(worksheet: Worksheet, header_row: int) -> tuple[pd.Series, pd.DataFrame]:
    grid = worksheet.read_grid(header_row)
    body = grid.iloc[header_row + 1 :]
    return clean_cells(grid.iloc[header_row]), body[(body.to_numpy() != "").sum(axis=1) > 1]


def _select_columns(
    columns: ColumnsByQuantity,
    body: pd.DataFrame,
    preferences: list[str],
    options: ReadOptions,
    worksheet: Worksheet,
) -> str:
    def count_values(quantity: str) -> int:
        cells = body[list(columns[quantity].values())].to_numpy()
        return int((parse_numbers(cells, worksheet.source) > 0).sum())

    return select_quantity(list(columns), preferences, count_values, options.quantity, worksheet)


def _read_annotations(
    header: pd.Series, body: pd.DataFrame, patterns: dict[str, list[str]]
) -> tuple[pd.DataFrame, list[int]]:
    """Return the feature annotations that `patterns` lists, and the positions of those present."""
    columns = {key: find_column(header, patterns[key]) for key in patterns["annotations"]}
    annotations = {
        key: "" if column is None else clean_cells(body[column]) for key, column in columns.items()
    }
    used_columns = [column for column in columns.values() if column is not None]
    return pd.DataFrame(annotations, body.index, dtype=object), used_columns


def _read_replicate_fields(
    names: pd.Series, body: pd.DataFrame, samples: list[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the columns such as `S1 Condition` that are constant down the rows, and the others."""
    prefixes = "|".join(map(re.escape, sorted(samples, key=len, reverse=True)))
    expression = re.compile(rf"(?:light |heavy )?(?P<sample>{prefixes})[ .](?P<field>.+)")
    fields: dict[str, dict[str, str]] = defaultdict(dict)
    unused_columns = {}
    for position, name in names.items():
        if not (match := expression.fullmatch(name)):
            unused_columns[name] = "describes the species"
            continue
        counts = Counter(body[position])
        # An edited cell or a row of totals must not hide the sample type or the group.
        if counts and max(counts.values()) >= _MIN_CONSTANT_FRACTION * len(body):
            fields[match["field"]][match["sample"]] = counts.most_common(1)[0][0].strip()
        else:
            unused_columns[match["field"]] = "describes the measurement"
    table = pd.DataFrame({k: v for k, v in fields.items() if k not in unused_columns}, samples)
    return table.astype(object).fillna("").reset_index(drop=True), unused_columns
