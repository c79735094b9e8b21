"""Training on totals of a download, and applying that model to a table of totals."""

import numpy as np
import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.progression.external.validation import validate_cohort
from nigra.progression.inputs.loader import build_imported_cohort
from nigra.progression.model import fit_model
from nigra.progression.preprocessing.item_selection import select_requested_items
from nigra.progression.preprocessing.pipeline import prepare_dataset
from nigra.tables.store import conform_to_schema
from tests.unit.progression.cohorts import ANCHORS, TOTALS, draw_totals


def import_download(requested_items):
    rows = draw_totals(0).assign(cohort="ppmi")
    rows["visit"] = rows["month"].map("V{:g}".format).replace("V0", "BL")
    return build_imported_cohort(
        "ppmi",
        conform_to_schema("participants", rows[["participant", "group"]].drop_duplicates()),
        conform_to_schema("items", pd.DataFrame()),
        conform_to_schema("scores", rows.drop(columns="group").assign(gds=3)),
        is_simulated=False,
        requested_items=requested_items,
    )


def test_model_of_a_downloads_totals_validates_on_a_table_with_other_spellings(read_cohort):
    dataset = prepare_dataset(select_requested_items(import_download(TOTALS), TOTALS), None).dataset
    model = fit_model(dataset, ANCHORS, False)
    assert model.items == TOTALS and model.axes[:2] == ["motor", "cognitive"]
    np.testing.assert_array_equal(model.subtype_model.scaler.is_reversed, [False, True, False])
    table = draw_totals(1).rename(columns={"updrs3": "mds_updrs_3", "moca": "moca_total"})
    result = validate_cohort(model, read_cohort(table), "data.scores")
    assert not any(outcome["obstacle"] for outcome in result.outcomes)


@pytest.mark.parametrize(
    ("name", "message"),
    [("updrs33", r"no values for updrs33\."), ("updrs2", "no values"), ("moca_total", "same item")],
)
def test_absent_or_repeated_item_names_the_setting(name, message):
    with pytest.raises(InputError, match=rf"progression\.items: .*{message}"):
        select_requested_items(import_download([*TOTALS, name]), [*TOTALS, name])
