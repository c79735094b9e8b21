"""Series metadata from the paths and CSV files of the LONI Image and Data Archive (IDA)."""

import re
from collections.abc import Iterable

import pandas as pd

from nigra.core.scan_dates import parse_scan_date
from nigra.imaging.conversion.series import Series, get_full_path
from nigra.tables.formats.header import MissingKeyColumnError
from nigra.tables.parsing.identifiers import normalize_integer_text
from nigra.tables.reader import read_table
from nigra.tables.source import Source

_PATH_PATTERN = re.compile(
    r"/(?P<participant>[^/]+)/(?P<description>[^/]+)/(?P<date>\d{4}-\d\d-\d\d)_\d\d_\d\d_\d\d\.\d"
    r"/(?P<identifier>[IS]\d+)/[^/]+$"
)
_IMAGE_NUMBER_PATTERN = re.compile(r"[_/]I(\d+)(?:\.[a-z.]+$|/[^/]+$)", re.IGNORECASE)


def read_collections(sources: Iterable[Source]) -> pd.DataFrame:
    """Read the collection and search CSV files among `sources`.

    The result has the columns participant, visit, group and date, and is indexed by image number.
    """
    parts = [pd.DataFrame(columns=["participant", "visit", "group", "date"], dtype="str")]
    for source in sources:
        if not source.name.lower().endswith(".csv"):
            continue
        try:
            table = read_table(source, ["Image Data ID", "Image ID"])
        except MissingKeyColumnError:
            continue
        dates = table.read_dates(table.choose_column("Acq Date", "Study Date"), strict=False)
        columns = {
            "participant": table.read_text(
                table.choose_column("Subject", "Subject ID"), normalize_integer_text
            ),
            "visit": table.read_text("Visit"),
            "group": table.read_text(table.choose_column("Group", "Research Group"), str.casefold),
            "date": dates.dt.strftime("%Y-%m-%d").fillna("").map(parse_scan_date),
        }
        parts.append(pd.DataFrame(columns).set_axis(table.read_identifiers().str.lstrip("Ii")))
    rows = pd.concat(parts).fillna("")
    return rows[~rows.index.duplicated(keep="last")]


def parse_path_participant(source: Source) -> str:
    """Return the participant in the path of `source`, or "" if it is not an IDA path."""
    return (
        match["participant"] if (match := _PATH_PATTERN.search(str(get_full_path(source)))) else ""
    )


def apply_ida_metadata(series: Series, collections: pd.DataFrame) -> None:
    """Update `series` from its IDA path and from its row of `collections`.

    These override the DICOM header, which sites fill in by hand.
    """
    path = str(get_full_path(series.files[0]))
    if (number := _IMAGE_NUMBER_PATTERN.search(path)) and number[1] in collections.index:
        row = collections.loc[number[1]]
        series.participant, series.visit = row["participant"], row["visit"]
        series.identifier, series.date = f"I{number[1]}", series.date or row["date"]
        if row["group"] == "phantom":
            series.mark_skipped("a phantom, according to the collection's CSV file")
    if match := _PATH_PATTERN.search(path):
        series.participant = match["participant"]
        series.date = parse_scan_date(match["date"]) or series.date
        series.identifier = f"I{number[1]}" if number else match["identifier"]
        series.description = match["description"].replace("_", " ")
