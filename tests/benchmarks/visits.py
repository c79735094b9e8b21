"""Benchmark the import of a custom cohort's visits against pandas.read_csv of the same file."""

import time

import numpy as np
import pandas as pd

from nigra.cohorts.feature_tables import import_cohorts
from nigra.tables.columns.updrs_items import list_updrs_items
from nigra.tables.settings import TableSettings
from tests.unit.tables.visits import layouts

REPEAT_COUNT = 3


def measure_cpu_seconds(function, *arguments, **keywords):
    seconds = []
    for _ in range(REPEAT_COUNT):
        started = time.process_time()
        function(*arguments, **keywords)
        seconds.append(time.process_time() - started)
    return min(seconds)


def write_tables(directory, participant_count):
    """Return the paths of a wide, a long and a REDCap table, each with all MDS-UPDRS items."""
    visits, codes = layouts.draw_visits(0, participant_count), list(list_updrs_items())
    ratings = np.random.default_rng(0).integers(0, 5, (len(visits), len(codes)))
    items = pd.DataFrame(ratings, columns=codes)
    wide, keys = visits.join(items), ["participant", "group", "month"]
    export = layouts.build_redcap_export(visits)
    is_event = export["redcap_repeat_instrument"].isna()
    tables = {
        "wide": wide,
        "long": wide.melt(keys, [*codes, *layouts.SCORES, "grip"], "item").dropna(),
        "REDCap": pd.concat([export[is_event].join(items), export[~is_event]]).convert_dtypes(),
    }
    layouts.DICTIONARY.to_csv(directory / "dictionary.csv", index=False)
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv", index=False)
    return {name: directory / f"{name}.csv" for name in tables}


def benchmark_import(directory):
    """Up to 4 visits with 70 measures for each participant; least CPU time of 3 runs"""
    for participant_count in (1500, 15_000):
        for name, path in write_tables(directory, participant_count).items():
            dictionary = str(directory / "dictionary.csv") if name == "REDCap" else None
            settings = TableSettings(dictionary=dictionary)
            seconds = measure_cpu_seconds(import_cohorts, {}, None, path, table_settings=settings)
            reference_seconds = measure_cpu_seconds(pd.read_csv, path, low_memory=False)
            print(
                f"  {participant_count:,} participants, {name}, {path.stat().st_size / 1e6:.1f} MB:"
                f" {seconds:.2f} s; pandas.read_csv {reference_seconds:.2f} s"
            )
