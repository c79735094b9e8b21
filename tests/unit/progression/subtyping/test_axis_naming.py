import pytest

from nigra.exceptions import InputError
from nigra.progression.model import fit_model
from nigra.progression.subtyping.axis_naming import check_anchors
from tests.unit.progression.cohorts import ANCHORS, draw_cohort


def test_check_anchors_notes_absent_item_and_rejects_unknown_one():
    dataset = draw_cohort(3)[0]
    absent_anchors = ANCHORS | {"cognitive": "MCATOT"}
    model = fit_model(dataset, absent_anchors, False)
    assert model.axes == ["motor", "axis2", "axis3"]
    assert "MCATOT is absent" in check_anchors(model, absent_anchors)[0]
    with pytest.raises(InputError, match=r"anchors\.motor.*no item mvoe1.*move1"):
        check_anchors(model, ANCHORS | {"motor": "mvoe1"})
