"""Read the small molecule summary of an mzTab-M file, or of an mzTab 1.0 file."""

import csv
import re
from collections import defaultdict
from pathlib import PurePosixPath

import pandas as pd

from nigra.cohorts.lipids.exports.raw_export import RawExport, ReadOptions, build_position_describer
from nigra.cohorts.lipids.exports.worksheets import (
    Worksheet,
    build_grid,
    clean_cells,
    find_column,
    trim_row,
)
from nigra.exceptions import InputError
from nigra.tables.parsing.lipid_names import is_lipid

_ABUNDANCE_HEADER = re.compile(r"(?:smallmolecule_)?abundance_(assay\[\d+\])", re.IGNORECASE)
_SAMPLE_PROPERTY = re.compile(
    r"(sample\[\d+\]|assay\[\d+\])-(custom|description|species|tissue|cell_type|disease)(\[\d+\])?"
)
_ASSAY_LIST = re.compile(r"(study_variable\[\d+\])-assay_refs")
_DATABASE_PREFIX = re.compile(r"^\w+:(?=[^\W\d])(?=.*\d:\d)")
_NAME_COLUMNS = ["chemicalname", "description", "optgloballipidspecies", "(database)?identifier"]


def read_mztab(worksheets: list[Worksheet], options: ReadOptions) -> RawExport | None:
    """Return the abundance of each molecule in each assay, or None for another format."""
    # Free text may have an unclosed quote, so `head` is only searched, and then lines are split.
    for worksheet in worksheets:
        if any("mzTab-version" in cell for row in worksheet.head for cell in row[:3]):
            sections = defaultdict(list)
            for number, row in enumerate(worksheet.read_rows(True), 1):
                sections[row[0].strip() if row else ""].append((number, row))
            if sections["MTD"]:
                break
    else:
        return None
    metadata = {row[1].strip(): row[2].strip() for _, row in sections["MTD"] if len(row) > 2}
    header = pd.Series([cell.strip() for _, row in sections["SMH"][:1] for cell in trim_row(row)])
    assays = {
        position: match[1].lower()
        for position, name in enumerate(header)
        if (match := _ABUNDANCE_HEADER.fullmatch(name))
    }
    if not assays or not sections["SML"]:
        raise InputError(
            f"{worksheet} is an mzTab file without small molecules (SML rows) that have "
            "abundance_assay columns. Export it again, with the abundance in each assay."
        )
    for number, row in sections["SML"]:
        if len(row) <= max(assays):
            raise InputError(
                f"{worksheet}, row {number}: the header has {len(header)} cells and this row has "
                f"{len(row)}. If the file is truncated, export it again."
            )
    body = build_grid(sections["SML"], len(header))

    def read_column(pattern: str) -> pd.Series:
        column = find_column(header, pattern)
        return (
            clean_cells(body[column]).replace("null", "") if column else body[0].map(lambda _: "")
        )

    name_columns = [read_column(pattern) for pattern in _NAME_COLUMNS]
    # In an identifier such as lipidblast:TG 52:2, the prefix is not part of the class.
    name_columns[-1] = name_columns[-1].str.replace(_DATABASE_PREFIX, "", regex=True)
    names = [
        next((n for n in candidates if is_lipid(n, options.class_overrides)), None)
        or next(filter(None, candidates), "")
        for candidates in zip(*name_columns, strict=True)
    ]
    sample_names, fields = _describe_assays(list(assays.values()), metadata)
    unit = _parse_parameter(metadata.get("small_molecule-quantification_unit", ""))[0]
    unused_names = header.drop([0, *assays])
    return RawExport(
        "mzTab-M",
        f"Abundance ({unit})" if unit else "Abundance",
        pd.DataFrame({"name": names, "adduct": read_column("adductions").tolist()}),
        sample_names,
        fields,
        body[list(assays)].to_numpy(),
        build_position_describer(worksheet, body.index, header[list(assays)].tolist()),
        {
            re.sub(r"\[\d+\]$", "", name): "describes the species, or summarizes assays"
            for name in unused_names
            if name not in ("chemical_name", "adduct_ions")
        },
    )


def _describe_assays(assays: list[str], metadata: dict[str, str]) -> tuple[list[str], pd.DataFrame]:
    """Return the name and the annotations of each of `assays`, from the `metadata` section."""
    properties: dict[str, dict[str, str]] = defaultdict(dict)
    for key, text in metadata.items():
        if match := _SAMPLE_PROPERTY.fullmatch(key):
            name, value = _parse_parameter(text)
            if match[2] == "custom":
                properties[match[1]][name] = value
            else:
                properties[match[1]].setdefault(match[2], name)
        elif match := _ASSAY_LIST.fullmatch(key):
            label = metadata.get(match[1]) or metadata.get(f"{match[1]}-description", match[1])
            for assay in re.findall(r"assay\[\d+\]", text):
                labels = [properties[assay].get("study_variable"), _parse_parameter(label)[0]]
                properties[assay]["study_variable"] = " | ".join(filter(None, labels))
    references = [metadata.get(f"{assay}-sample_ref", "") for assay in assays]
    fields = pd.DataFrame(
        [
            properties[sample] | properties[assay]
            for assay, sample in zip(assays, references, strict=True)
        ],
        range(len(assays)),
        dtype=object,
    ).fillna("")
    sample_names = [metadata.get(reference, reference) for reference in references]
    assay_names = [_get_assay_name(assay, metadata) for assay in assays]
    if len(set(assay_names)) < len(assays):
        assay_names = assays
    if all(map(metadata.get, references)) and len(set(sample_names)) == len(assays):
        return sample_names, fields.assign(Assay=assay_names)
    # The assays of one sample must stay together in cross-validation.
    if all(references) and 1 < len(set(sample_names)) < len(assays):
        fields = fields.assign(**{"Source sample": sample_names})
    return assay_names, fields


def _get_assay_name(assay: str, metadata: dict[str, str]) -> str:
    run = metadata.get(f"{assay}-ms_run_ref", "").partition("|")[0].strip()
    location = metadata.get(f"{run}-location", "").replace("\\", "/").replace("null", "")
    return metadata.get(assay) or PurePosixPath(location).stem or assay


def _parse_parameter(text: str) -> tuple[str, str]:
    """Return the name and value of `[label, accession, name, value]`; other `text` is a name."""
    if not (text.startswith("[") and text.endswith("]")):
        return text, ""
    parts = [*next(csv.reader([text[1:-1]], skipinitialspace=True), []), "", "", "", ""]
    return parts[2].strip(), parts[3].strip()
