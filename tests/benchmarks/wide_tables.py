"""Reading a view with 20,000 columns, against pandas.read_csv with the file's options."""

import csv
import time
from functools import partial

import numpy as np
import pandas as pd

from nigra.fusion.inputs.loader import read_custom_views
from nigra.tables.columns import vocabulary
from nigra.tables.frames import read_frame
from nigra.tables.parsing.text import normalize_name
from nigra.tables.reader import read_table
from nigra.tables.settings import TableSettings

ROW_COUNT, COLUMN_COUNT, REPEAT_COUNT, SEED = 200, 20_000, 2, 4411
# By dialect: the options of DataFrame.to_csv and of pandas.read_csv, and data.missing_codes.
DIALECTS = {
    "pandas": ({}, {}, []),
    "six digits": ({"float_format": "%.6g"}, {}, []),
    "R": ({"float_format": "%.15g", "na_rep": "NA", "quoting": csv.QUOTE_NONNUMERIC}, {}, []),
    "German Excel": (
        {
            "float_format": "%.6g",
            "sep": ";",
            "decimal": ",",
            "encoding": "utf-8-sig",
            "lineterminator": "\r\n",
        },
        {"sep": ";", "decimal": ","},
        [],
    ),
    "missing code": ({"float_format": "%.6g", "na_rep": "-999"}, {"na_values": [-999]}, [-999]),
    "counts": ({"float_format": "%.0f"}, {}, []),
}


def draw_view(is_count, row_count=ROW_COUNT):
    """Return lognormal values, or their integer parts, with 2% missing and a column of notes."""
    rng = np.random.default_rng(SEED)
    values = rng.lognormal(rng.normal(1, 2, COLUMN_COUNT), 0.5, (row_count, COLUMN_COUNT))
    values = np.floor(values) if is_count else values
    values[rng.random(values.shape) < 0.02] = np.nan
    index = pd.Index([f"P{number:04}" for number in range(row_count)], name="participant")
    names = [f"ENSG{number:011}" for number in range(COLUMN_COUNT)]
    return pd.DataFrame(values, index, names).assign(notes="fasting, morning")


def read_view(read, source, settings):
    """Read and validate a view as `fusion_prepare` does, with no header cached."""
    for function in [normalize_name, *vars(vocabulary).values()]:
        getattr(function, "cache_clear", lambda: None)()
    inputs = read_custom_views(None, {"omics": read(source, settings=settings)}, [], ["pd"])
    assert inputs.views[0].values.shape[1] == COLUMN_COUNT


def measure_cpu_seconds(function):
    start_time = time.process_time()
    function()
    return time.process_time() - start_time


def benchmark_wide_view(directory):
    """200 x 20,000 values in six CSV dialects, and as a DataFrame; the lesser of two CPU times."""
    path = directory / "view.csv"
    for name, (write_options, read_options, missing_codes) in DIALECTS.items():
        frame = draw_view(name == "counts")
        frame.to_csv(path, **write_options)
        # A count of 9 or 99 can stand far enough from its column to be reported as a code.
        valid_values = [7, 8, 9, 99] if name == "counts" else []
        settings = TableSettings(missing_codes=missing_codes, valid_values=valid_values)
        readers = [
            partial(pd.read_csv, path, **read_options),
            partial(read_view, read_table, path, settings),
        ]
        if name == "pandas":
            readers.append(partial(read_view, partial(read_frame, name="view"), frame, settings))
        seconds = np.min([[*map(measure_cpu_seconds, readers)] for _ in range(REPEAT_COUNT)], 0)
        figures = ", ".join(f"{value:.2f} s ({value / seconds[0]:.1f}x)" for value in seconds[1:])
        size = path.stat().st_size / 1e6
        print(f"  {name}, {size:.0f} MB: pandas {seconds[0]:.2f} s; {figures}", flush=True)
