"""Write simulated tables, and the marker that labels a directory as simulated."""

import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from nigra.core.data_origin import SIMULATION_MARKER


def write_simulation_marker(output_directory: Path) -> None:
    """Create `output_directory`, with the marker file that labels its content as simulated."""
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / SIMULATION_MARKER).write_text(
        "Nigra simulated these files. Nobody in them exists.\n"
    )


def write_csv(table: pd.DataFrame, header: list[str], path: Path, encoding: str) -> None:
    """Write exactly the `header` columns of `table` to `path` in `encoding`, all quoted."""
    rows = pa.Table.from_pandas(table.reindex(columns=header), preserve_index=False)
    text = pa.table([column.cast(pa.string()).fill_null("") for column in rows.columns], header)
    content = io.BytesIO()
    arrow_csv.write_csv(text, content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.getvalue().decode().encode(encoding))
