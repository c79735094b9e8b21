"""Load the cohorts to which the targets predict and validate apply a saved model."""

from collections.abc import Mapping, Sequence

from nigra.progression.inputs.loader import (
    ProgressionCohort,
    read_custom_cohort,
    read_imported_cohort,
)
from nigra.progression.inputs.visits import CUSTOM_COHORT
from nigra.progression.model import ProgressionModel
from nigra.tables.settings import TableSettings
from nigra.tables.store import read_json


def load_model_cohorts(
    model: ProgressionModel,
    paths: Mapping[str, str],
    cohort_names: Sequence[str],
    visits_path: str | None,
    settings: TableSettings,
) -> dict[str, ProgressionCohort]:
    """Return the cohorts by the setting that they come from.

    Parameters
    ----------
    model : the saved model, whose items are never taken for metadata.
    paths : the feature tables under `<name>_table`, and the import's summary under `imported`.
    cohort_names : the imported cohorts to read.
    visits_path, settings : the setting progression.visits, and how to read that table.
    """
    cohorts = {}
    for name in cohort_names:
        cohorts[get_source_setting(name)] = read_imported_cohort(
            name,
            paths["participants_table"],
            paths["items_table"],
            paths["scores_table"],
            resolve_origin(name, read_json(paths["imported"])["simulated"]),
            model.items,
        )
    if visits_path:
        cohorts["progression.visits"] = read_custom_cohort(
            visits_path, paths.get("participants_table"), settings.with_features(model.items)
        )
    return cohorts


def get_source_setting(cohort_name: str) -> str:
    """Return the setting from which the cohort `cohort_name` is imported."""
    return "data.scores" if cohort_name == CUSTOM_COHORT else f"data.{cohort_name}"


def resolve_origin(cohort_name: str, is_simulated: bool | None) -> bool | None:
    """Return `is_simulated`, or None if `cohort_name` is a custom cohort without a marker."""
    return (is_simulated or None) if cohort_name == CUSTOM_COHORT else is_simulated
