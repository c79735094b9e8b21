"""Read PPMI's genotypes and risk scores as one row per participant and marker."""

import re

import pandas as pd

from nigra.cohorts.ppmi.download import PpmiDownload
from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table
from nigra.tables.wide import read_numeric_columns

_APOE_MARKER = "apoe"


def read_genetics(
    download: PpmiDownload, assays: pd.DataFrame, curated: list[Table]
) -> pd.DataFrame:
    """Return the genetics table of `download`.

    The dedicated tables take precedence, then the latest run in `assays`, then the `curated`
    tables. APOE has its sorted alleles as text (e3/e4), and its number of e4 alleles as value.
    """
    columns = load_yaml("ppmi/columns.yaml")["genetics"]
    parts = []
    if (table := download.open_table("genetic_consensus")) is not None:
        parts.append(_parse_apoe(table.read_identifiers(), table.read_text(columns["apoe"])))
    for name in columns["numeric_tables"]:
        if (table := download.open_table(name)) is not None:
            participant_ids = table.read_identifiers()
            values = read_numeric_columns(table)[0]
            rows = values.set_axis(pd.Index(participant_ids, name="participant")).rename_axis(
                columns="marker"
            )
            parts.append(rows.stack().dropna().rename("value").reset_index())
    if len(assays):
        parts += _extract_assay_genotypes(assays)
    parts += [
        _parse_apoe(table.read_identifiers(), table.read_text(columns["apoe"])) for table in curated
    ]
    if not parts:
        return pd.DataFrame()
    rows = pd.concat(parts).astype({"marker": "str"}).drop_duplicates(["participant", "marker"])
    return rows.sort_values(
        ["participant", "marker"], key=lambda names: names.str.casefold(), ignore_index=True
    )


def _extract_assay_genotypes(assays: pd.DataFrame) -> list[pd.DataFrame]:
    definitions = load_yaml("ppmi/assays.yaml")
    tests = assays["test"].dropna().unique()

    def select_tests(pattern: str) -> pd.DataFrame:
        names = [test for test in tests if re.fullmatch(pattern, normalize_name(test))]
        rows = assays[assays["test"].isin(names)].dropna(subset="text")
        rows = rows.astype({"participant": "str", "test": "str"})
        return rows.sort_values("run_date", ascending=False, kind="stable")

    apoe, others = (
        select_tests(definitions["apoe_test"]),
        select_tests(definitions["genetic_tests"]),
    )
    return [
        _parse_apoe(apoe["participant"], apoe["text"]),
        others[["participant", "test", "value", "text"]].rename(columns={"test": "marker"}),
    ]


def _parse_apoe(participant_ids: pd.Series, genotype_text: pd.Series) -> pd.DataFrame:
    alleles = {text: sorted(re.findall("[234]", text)) for text in genotype_text.dropna().unique()}
    genotypes = {text: "e{}/e{}".format(*pair) for text, pair in alleles.items() if len(pair) == 2}
    text = genotype_text.map(genotypes).astype("str")
    rows = {
        "participant": participant_ids,
        "marker": _APOE_MARKER,
        "value": text.str.count("4"),
        "text": text,
    }
    return pd.DataFrame(rows).dropna()
