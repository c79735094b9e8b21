import pytest

from nigra.datasets import load_visits
from nigra.prognosis.estimator import PrognosisModel
from tests.unit.prognosis.cohorts import SETTINGS, draw_tables


@pytest.fixture(scope="session")
def tables():
    return draw_tables(300)


@pytest.fixture(scope="session")
def estimator(tables):
    return PrognosisModel(**SETTINGS).fit(load_visits(tables[0]), tables[1])
