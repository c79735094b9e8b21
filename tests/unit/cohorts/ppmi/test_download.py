"""Selecting one of several copies of a table."""

import pytest

from nigra.exceptions import InputError
from tests.unit.cohorts.helpers import SDMT, format_sdmt_csv, list_cells


def test_open_table_reads_only_newest_copy(load):
    tables = load(
        {
            f"{SDMT}_30Dec2024": format_sdmt_csv(1),
            f"new/{SDMT}_05Jan2025": format_sdmt_csv(2),
            SDMT: format_sdmt_csv(3),
            f"{SDMT}-Archived_06Jan2025": format_sdmt_csv(4, "F_STATUS") + "3002,BL,4,\n",
            "Epworth_Sleepiness_Scale": "participant_id,GUID,visit_name\nPD-1,x,M0\n",
        }
    )
    assert list_cells(tables["scores"], "participant sdmt") == [("3001", 2)]
    assert tables["files"]["fate"].value_counts().to_dict() == {"ignored": 4, "used": 2}


def test_open_table_prefers_current_layout_by_header(load):
    files = {f"a/{SDMT}": format_sdmt_csv(1, "F_STATUS"), f"b/{SDMT}": format_sdmt_csv(2)}
    assert list_cells(load(files)["scores"], "sdmt") == [2]


def test_open_table_skips_copy_without_rows(load):
    files = {SDMT: "PATNO,EVENT_ID,SDMTOTAL\n", f"{SDMT}-Archived": format_sdmt_csv(4, "F_STATUS")}
    assert list_cells(load(files)["scores"], "sdmt") == [4]


def test_open_table_rejects_different_copies_of_equal_rank(load):
    assert list_cells(
        load({SDMT: format_sdmt_csv(1), f"{SDMT} (1)": format_sdmt_csv(1)})["scores"], "sdmt"
    ) == [1]
    with pytest.raises(InputError, match="different copies of one table"):
        load({SDMT: format_sdmt_csv(1), f"{SDMT} (1)": format_sdmt_csv(2)})
