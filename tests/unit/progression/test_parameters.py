import pytest

from nigra.exceptions import InputError
from nigra.progression.parameters import check_parameters
from tests.unit.progression.cohorts import ANCHORS


@pytest.mark.parametrize("months", [[], [0], [12, 24], [0, 24, 12], [0, 12, 12], [0, 1]])
def test_check_parameters_rejects_invalid_months(months):
    with pytest.raises(InputError, match=r"progression\.months"):
        check_parameters(months, ANCHORS)


def test_check_parameters_rejects_equal_anchors():
    check_parameters([0, 2], ANCHORS)
    with pytest.raises(InputError, match=r"progression\.anchors"):
        check_parameters(None, {"motor": "NHY", "cognitive": "nhy"})
