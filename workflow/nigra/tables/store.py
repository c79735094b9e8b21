"""Write and read the workflow's output tables and summaries."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nigra.tables.schemas import FEATURE_SCHEMAS, FORMAT_VERSION

_FORMULA_PREFIX = r"^([=+\-@\t\r])"


def write_features(name: str, frame: pd.DataFrame, path: Path | str | BinaryIO) -> None:
    """Write `frame` to `path` as the feature table `name`. Columns that it lacks are null."""
    schema = FEATURE_SCHEMAS[name]
    if unknown_columns := set(frame.columns) - set(schema.names):
        raise ValueError(f"the {name} schema has no column {sorted(unknown_columns)}")
    columns = {}
    for field in schema:
        if field.name not in frame or frame.empty:
            columns[field.name] = pa.nulls(len(frame), field.type)
            continue
        column = pa.array(frame[field.name], from_pandas=True)
        # Categoricals are written dictionary-encoded, which is fast, and read back as strings.
        is_categorical = pa.types.is_dictionary(column.type) and column.null_count < len(column)
        columns[field.name] = column if is_categorical else column.cast(field.type)
    table = pa.table(columns)
    with pq.ParquetWriter(path, table.schema, store_schema=False, write_statistics=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"nigra_format": str(FORMAT_VERSION)})


def conform_to_schema(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with the columns and dtypes that a rule reads from feature table `name`."""
    write_features(name, frame, buffer := io.BytesIO())
    return pd.read_parquet(buffer)


def read_features(path: Path | str, cohort: str, **values_by_column: list[str]) -> pd.DataFrame:
    """Return the rows of `cohort` in the feature table at `path`.

    Each keyword in `values_by_column` restricts that column to the listed values.
    """
    filters = [
        ("cohort", "in", [cohort]),
        *((name, "in", values) for name, values in values_by_column.items()),
    ]
    return pd.read_parquet(path, filters=filters)


def read_by_participant(path: Path | str) -> pd.DataFrame:
    """Return the parquet table at `path`, indexed by participant."""
    return pd.read_parquet(path).set_index("participant")


def write_tsv(frame: pd.DataFrame, path: Path | str) -> None:
    """Write `frame` to `path`, prefixing an apostrophe to text that would run as a formula."""
    escaped = frame.copy()
    for name in escaped.select_dtypes(exclude="number"):
        escaped[name] = escaped[name].astype("str").str.replace(_FORMULA_PREFIX, r"'\1", regex=True)
    escaped.to_csv(path, sep="\t", index=False, encoding="utf-8")


def write_json(content: Mapping[str, Any], path: Path | str) -> None:
    """Write `content` to `path` as indented JSON. NaN and infinity become null."""
    text = json.dumps(content, default=lambda number: number.item())
    without_nan = json.loads(text, parse_constant=lambda _: None)
    Path(path).write_text(json.dumps(without_nan, indent=2) + "\n", encoding="utf-8")


def read_json(path: Path | str) -> Any:
    """Return the content of the JSON file at `path`."""
    return json.loads(Path(path).read_bytes())


def read_results(paths: Mapping[str, str]) -> dict[str, Any]:
    """Return the content of each parquet, JSON or npy file in `paths`, under the same key."""
    readers: dict[str, Any] = {".parquet": pd.read_parquet, ".json": read_json, ".npy": np.load}
    return {name: readers[Path(path).suffix](path) for name, path in paths.items()}


def get_features_or_empty(name: str, table: pd.DataFrame | None) -> pd.DataFrame:
    """Return `table` or, if it is None, an empty frame with the feature table `name`'s schema."""
    return FEATURE_SCHEMAS[name].empty_table().to_pandas() if table is None else table
