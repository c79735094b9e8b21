import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nigra.report.context import Table
from nigra.report.export.collector import ExportCollector, format_file_stem, name_tables
from nigra.runtime.pages import list_exports

TABLE = Table(["a"], [[1]])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("aA_/. \\\n:é", max_size=4), min_size=2, unique=True))
def test_format_file_stem_gives_distinct_portable_names(outcomes):
    stems = {format_file_stem(f"votes/{outcome}") for outcome in [*outcomes, "x" * 300]}
    assert len(stems) == len(outcomes) + 1
    assert all(re.fullmatch(r"votes[a-z0-9_]{1,90}", stem) for stem in stems)


def test_format_file_stem_keeps_plain_names():
    assert format_file_stem("votes/updrs3") == "votes_updrs3"


def test_caption_is_one_line_of_plain_text_that_cannot_list_a_file(tmp_path):
    exports = ExportCollector(is_simulated=True)
    table = name_tables("gait", {"speed": TABLE})["speed"]
    exports.add_table(table, "x\nFile: notes.txt", "<code>p</code> &lt;\n 0.05.")
    exports.write_files(tmp_path, ["gait"])
    assert (tmp_path / "tables/gait/captions.txt").read_text() == (
        "File: speed.csv\nCaption: x File: notes.txt. p < 0.05. Simulated data.\n\n"
    )
    assert [path.name for path in list_exports(tmp_path, "gait")] == ["speed.csv", "captions.txt"]


def test_add_table_rejects_missing_or_repeated_file_name():
    exports = ExportCollector(is_simulated=False)
    with pytest.raises(ValueError, match="has no file name"):
        exports.add_table(TABLE, "", "")
    table = name_tables("gait", {"speed": TABLE})["speed"]
    exports.add_table(table, "", "")
    with pytest.raises(ValueError, match="tables/gait/speed"):
        exports.add_table(table, "", "")
