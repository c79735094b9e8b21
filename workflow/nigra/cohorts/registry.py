"""The cohorts that have a dedicated reader: one `CohortSpec` each.

Workflow planning imports this module, so it must not import pandas. Each loader therefore imports
its reader inside the function, with a static import that the code digest can follow.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nigra.cohorts.pdbp import file_catalog as pdbp_catalog
from nigra.cohorts.ppmi import file_catalog as ppmi_catalog
from nigra.tables.source import Source

if TYPE_CHECKING:
    import pandas as pd

    from nigra.cohorts.import_log import ImportLog

type FeatureTables = dict[str, pd.DataFrame]

# The value of the `cohort` column for the rows of data.participants and data.scores.
CUSTOM_COHORT = "own"
# The feature tables that a reader may yield, in the order in which rules list them.
COHORT_TABLES = (
    "participants",
    "items",
    "scores",
    "assays",
    "genetics",
    "dat",
    "freesurfer",
    "staging_inputs",
)


@dataclass(frozen=True)
class ImportOptions:
    """The options of one import, which every loader receives.

    Attributes
    ----------
    selection : the config key `cohort`: "de_novo", "all" or the path of a participant table.
    cohort_names : the names of all registered cohorts in this import.
    thread_count : the number of threads that a reader may use.
    """

    selection: str
    cohort_names: Collection[str]
    thread_count: int


@dataclass(frozen=True)
class CohortSpec:
    """A cohort's reader, as plain data.

    Attributes
    ----------
    name : the key under `data` in the configuration, and the value of the `cohort` column.
    label : the name in the report and in messages.
    tables : the feature tables that `load` returns; a subset of `COHORT_TABLES`.
    select_files : given all tables of a download, returns those that `load` may open. A change
        of their content reruns the import; the other files count by name only.
    load : given the download's directory or zip file, the options and the import log, returns
        `tables` by name.
    """

    name: str
    label: str
    tables: tuple[str, ...]
    select_files: Callable[[Sequence[Source]], list[Source]]
    load: Callable[[Path, ImportOptions, ImportLog], FeatureTables]

    @property
    def config_key(self) -> str:
        """The dotted key that holds the path of the download, such as "data.ppmi"."""
        return f"data.{self.name}"


def _load_ppmi(path: Path, options: ImportOptions, import_log: ImportLog) -> FeatureTables:
    from nigra.cohorts.ppmi.loader import import_ppmi

    return import_ppmi(path, options.selection, import_log, options.thread_count)


def _load_pdbp(path: Path, options: ImportOptions, import_log: ImportLog) -> FeatureTables:
    from nigra.cohorts.pdbp.loader import import_pdbp

    return import_pdbp(path, "ppmi" in options.cohort_names, import_log)


# In order of precedence: the first configured cohort is the discovery cohort.
COHORTS = {
    spec.name: spec
    for spec in [
        CohortSpec(
            name="ppmi",
            label="PPMI",
            tables=COHORT_TABLES,
            select_files=ppmi_catalog.select_candidate_files,
            load=_load_ppmi,
        ),
        CohortSpec(
            name="pdbp",
            label="PDBP",
            tables=("participants", "items", "scores"),
            select_files=pdbp_catalog.select_candidate_files,
            load=_load_pdbp,
        ),
    ]
}


def list_feature_tables(cohort_names: Collection[str], has_custom_scores: bool) -> list[str]:
    """Return the names of the feature tables that an import yields.

    `cohort_names` are the configured keys of `COHORTS`, and `has_custom_scores` is whether
    a custom visits table is imported. Every import yields the participants table.
    """
    tables = {"participants", "items", "scores"} if has_custom_scores else {"participants"}
    tables.update(*(COHORTS[name].tables for name in cohort_names))
    return [table for table in COHORT_TABLES if table in tables]
