import pytest

from nigra.cohorts.inspection import inspect_custom_cohort
from nigra.tables.settings import TableSettings


@pytest.fixture
def inspect_text(tmp_path):
    """Return a function that inspects CSV lines as data.scores, under table settings."""

    def inspect_lines(*lines, **settings):
        (tmp_path / "visits.csv").write_text("\n".join(lines))
        return inspect_custom_cohort(None, tmp_path / "visits.csv", TableSettings(**settings))

    return inspect_lines


@pytest.fixture
def import_text(inspect_text):
    """As `inspect_text`, but return the feature tables, and fail on any problem."""

    def import_lines(*lines, **settings):
        inspection = inspect_text(*lines, **settings)
        assert inspection.problems == []
        return inspection.features

    return import_lines
