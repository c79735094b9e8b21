"""Read the Metabolomics Workbench's mwTab files, as text or as JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nigra.cohorts.lipids.exports.raw_export import RawExport, ReadOptions
from nigra.cohorts.lipids.exports.worksheets import Worksheet, clean_cells, trim_row
from nigra.exceptions import InputError
from nigra.tables.formats.cells import format_cell
from nigra.tables.formats.delimited import decode_text
from nigra.tables.parsing.lipid_names import parse_lipid_class
from nigra.tables.parsing.text import normalize_name
from nigra.tables.source import Source

_BLOCK_START = re.compile(r"((?:MS|NMR)_METABOLITE_DATA|METABOLITES)_START")
_SIGNATURE = "metabolomicsworkbench.*|msmetabolitedatastart|subjectsamplefactors"
_JSON_SIGNATURE = re.compile(r'\s*[\[{].*"(METABOLOMICS WORKBENCH|SUBJECT_SAMPLE_FACTORS)"', re.S)
_JSON_HEAD_BYTES = 1 << 20
_LOGARITHMIC_UNIT = re.compile(r"(?i)\blog(?:[\W\d_e]|arithm|$)|\bz.?scor")
_SUBJECT = "Subject ID"


@dataclass
class _Analysis:
    """One data block: each feature's name, position in the file, and cells by sample."""

    unit: str
    samples: list[str]
    names: list[str] = field(default_factory=list)
    positions: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)


@dataclass
class _Study:
    """The analyses of a file, the annotations by sample, and the RefMet name by feature."""

    analyses: list[_Analysis] = field(default_factory=list)
    annotations: dict[str, dict[str, str]] = field(default_factory=dict)
    standard_names: dict[str, str] = field(default_factory=dict)

    def add_standard_name(self, name: str, annotations: dict[str, Any]) -> None:
        """Record the RefMet name of the feature `name`, if its `annotations` have one."""
        for key, value in annotations.items():
            if normalize_name(key) in ("refmetname", "refmet") and value:
                self.standard_names[name] = str(value)


def read_mwtab(worksheets: list[Worksheet], _: ReadOptions) -> RawExport | None:
    """Return the analyses of the mwTab text in `worksheets`, or None for another format."""
    worksheets = [
        worksheet
        for worksheet in worksheets
        if worksheet.find_header_row(_SIGNATURE) is not None
        or any(row and row[0].startswith("#METABOLOMICS WORKBENCH") for row in worksheet.head[:5])
    ]
    studies = (_parse_text(worksheet) for worksheet in worksheets)
    # Only the right separator gives a block with samples.
    study = next((s for s in studies if any(a.samples for a in s.analyses)), _Study())
    return _build_export(study, worksheets[0].source) if worksheets else None


def read_mwtab_json(source: Source, data: bytes) -> RawExport | None:
    """Return the analyses in `data`, the bytes of `source`, or None unless it is mwTab JSON."""
    if not _JSON_SIGNATURE.match(decode_text(data[:_JSON_HEAD_BYTES])[0]):
        return None
    study = _Study()
    try:
        for document in _decode_documents(decode_text(data)[0], source):
            _add_document(study, document)
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(
            f"{source} does not have the structure of mwTab JSON ({error!r}). Download it again, "
            "or use the study's mwTab text file."
        ) from error
    return _build_export(study, source)


def _decode_documents(text: str, source: Source) -> Iterator[Any]:
    """Yield each analysis. A study's download concatenates their JSON documents."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while match := re.compile(r"[^\s,]").search(text, position):
        try:
            document, position = decoder.raw_decode(text, match.start())
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source}, line {error.lineno}: invalid JSON ({error.msg}). Download it again, or "
                "use the study's mwTab text file."
            ) from error
        yield from document if isinstance(document, list) else [document]


def _add_document(study: _Study, document: dict[str, Any]) -> None:
    def convert_value(value: object) -> str:
        return "" if value is None else format_cell(value).strip()

    for entry in document.get("SUBJECT_SAMPLE_FACTORS", []):
        annotations = {
            _SUBJECT: entry.get(_SUBJECT),
            **(entry.get("Factors") or {}),
            **(entry.get("Additional sample data") or {}),
        }
        study.annotations[convert_value(entry["Sample ID"])] = {
            key.strip(): convert_value(value) for key, value in annotations.items()
        }
    block = document.get("MS_METABOLITE_DATA") or document.get("NMR_METABOLITE_DATA") or {}
    entries = block.get("Data") or []
    keys = [key for key in dict.fromkeys(k for entry in entries for k in entry) if key.strip()]
    keys = [key for key in keys if key != "Metabolite"]
    analysis = _Analysis(convert_value(block.get("Units")), [key.strip() for key in keys])
    for entry in entries:
        analysis.names.append(convert_value(entry["Metabolite"]))
        analysis.positions.append(f"metabolite {analysis.names[-1]}")
        analysis.rows.append([convert_value(entry.get(key)) for key in keys])
    study.analyses.append(analysis)
    for entry in block.get("Metabolites") or []:
        study.add_standard_name(convert_value(entry.get("Metabolite")), entry)


def _parse_text(worksheet: Worksheet) -> _Study:
    study, unit = _Study(), ""
    rows = enumerate(worksheet.read_rows(True), 1)
    for start_number, row in rows:
        key, *cells = (cell.strip() for cell in [*row, "", "", "", "", ""])
        if key == "SUBJECT_SAMPLE_FACTORS":
            subject, sample, factors, additional_data = cells[:4]
            study.annotations[sample] = {
                _SUBJECT: subject,
                **_parse_pairs(factors, "|", ":"),
                **_parse_pairs(additional_data, ";", "="),
            }
        elif key.endswith("METABOLITE_DATA:UNITS"):
            unit = cells[0]
        elif match := _BLOCK_START.fullmatch(key):
            block = []
            for number, block_row in rows:
                if block_row and block_row[0].strip() == f"{match[1]}_END":
                    break
                if trimmed_row := trim_row(block_row):
                    block.append((number, list(trimmed_row)))
            else:
                raise InputError(
                    f"{worksheet}, row {start_number}: {key} has no {match[1]}_END. If the file is "
                    "truncated, download it again."
                )
            if match[1] == "METABOLITES":
                for _, values in block[1:]:
                    annotations = dict(zip(block[0][1], values, strict=False))
                    study.add_standard_name(values[0].strip(), annotations)
            elif block:
                study.analyses.append(_parse_data_block(block, unit, study, worksheet))
    return study


def _parse_data_block(
    block: list[tuple[int, list[str]]], unit: str, study: _Study, worksheet: Worksheet
) -> _Analysis:
    """Return the analysis in `block`, and add the factors that `study` does not have yet."""
    analysis = _Analysis(unit, [cell.strip() for cell in block[0][1][1:]])
    for number, (name, *cells) in block[1:]:
        if name.strip() == "Factors":
            for sample, factors in zip(analysis.samples, cells, strict=False):
                study.annotations.setdefault(sample, _parse_pairs(factors, "|", ":"))
            continue
        if len(cells) > len(analysis.samples) > 0:
            raise InputError(
                f"{worksheet}, row {number} has {len(cells)} values for {len(analysis.samples)} "
                "samples. Remove the extra cells, or quote a name that contains the separator."
            )
        analysis.names.append(name)
        analysis.positions.append(f"row {number}")
        analysis.rows.append(cells + [""] * (len(analysis.samples) - len(cells)))
    return analysis


def _parse_pairs(text: str, separator: str, assignment: str) -> dict[str, str]:
    """Parse `text` such as "Sex:F | Time:08:00". A value without a name is called Factors."""
    pairs = (item.partition(assignment) for item in text.split(separator) if item.strip())
    return {
        (name.strip() if has_name else "Factors"): (value if has_name else name).strip()
        for name, has_name, value in pairs
    }


def _build_export(study: _Study, source: Source) -> RawExport:
    analyses = [analysis for analysis in study.analyses if analysis.rows and analysis.samples]
    if not analyses:
        raise InputError(
            f"{source} is an mwTab file without values in an MS_METABOLITE_DATA block. If it names "
            "a separate results file, set lipids.table to that file."
        )
    units = ", ".join(dict.fromkeys(analysis.unit for analysis in analyses if analysis.unit))
    if _LOGARITHMIC_UNIT.search(units):
        raise InputError(
            f"{source} has the unit {units!r}, which suggests logarithms or z-scores. Class totals "
            "are sums of species, so provide concentrations or peak areas."
        )
    # A sample that a block repeats is a replicate, so records are keyed by name and occurrence.
    frames = []
    for analysis in analyses:
        samples = pd.Series(analysis.samples)
        keys = pd.MultiIndex.from_arrays([samples, samples.groupby(samples).cumcount()])
        frames.append(pd.DataFrame(analysis.rows, columns=keys, dtype=object))
    cells = pd.concat(frames, sort=False).fillna("")
    sample_names = cells.columns.get_level_values(0).tolist()
    positions = [position for analysis in analyses for position in analysis.positions]
    names = clean_cells(pd.Series([name for analysis in analyses for name in analysis.names]))
    # Like an adduct, each analysis measures the whole species, so their values are not summed.
    labels = [
        f"analysis {number + 1}" if len(analyses) > 1 else "" for number in range(len(analyses))
    ]
    features = {
        "name": names,
        "adduct": np.repeat(labels, [len(analysis.rows) for analysis in analyses]),
        "lipid_class": [
            parse_lipid_class(study.standard_names.get(name, "")) or "" for name in names
        ],
    }
    fields = pd.DataFrame(
        [study.annotations.get(name, {}) for name in sample_names],
        range(len(sample_names)),
        dtype=object,
    ).fillna("")
    # Many studies give every sample the identifier of the study's one SUBJECT section.
    if _SUBJECT in fields and fields[_SUBJECT].nunique() == 1:
        fields = fields.drop(columns=_SUBJECT)
    return RawExport(
        "mwTab",
        f"Abundance ({units})" if units else "Abundance",
        pd.DataFrame(features),
        sample_names,
        fields,
        cells.to_numpy(),
        lambda feature, record: f"{source}, sample {sample_names[record]}, {positions[feature]}",
        may_have_codes=True,
    )
