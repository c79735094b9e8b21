import pytest

from nigra.progression.inputs.loader import read_custom_cohort
from nigra.progression.model import fit_model
from nigra.tables.settings import DEFAULT_SETTINGS
from tests.unit.progression.cohorts import ANCHORS, draw_cohort


@pytest.fixture
def read_cohort(tmp_path):
    """A function that writes a DataFrame or CSV text to a file, and reads it as a cohort."""

    def write_and_read(table, settings=DEFAULT_SETTINGS):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "visits.csv").write_text(text)
        return read_custom_cohort(tmp_path / "visits.csv", settings=settings)

    return write_and_read


@pytest.fixture(scope="session")
def model():
    return fit_model(draw_cohort(0, "skewed", patient_count=250)[0], ANCHORS, False)


@pytest.fixture(scope="session")
def new_patients():
    return draw_cohort(1, "skewed", patient_count=600, control_count=0)[0]
