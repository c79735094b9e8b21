import pandas as pd
import pyarrow.parquet as pq
import pytest

from nigra.tables.schemas import FEATURE_SCHEMAS
from nigra.tables.store import conform_to_schema, write_features, write_tsv


@pytest.mark.parametrize("name", FEATURE_SCHEMAS)
@pytest.mark.parametrize("participant_ids", [[], pd.Categorical(["007"])])
def test_write_features_stores_schema_and_format_version(tmp_path, name, participant_ids):
    key = FEATURE_SCHEMAS[name].names[0]
    write_features(name, pd.DataFrame({key: participant_ids}), tmp_path / "t.parquet")
    stored = pq.ParquetFile(tmp_path / "t.parquet")
    assert stored.schema_arrow.equals(FEATURE_SCHEMAS[name])
    assert stored.metadata.metadata[b"nigra_format"] == b"1"
    assert stored.read()[key].to_pylist() == list(participant_ids)


def test_conform_to_schema_equals_the_stored_table(tmp_path):
    frame = pd.DataFrame({"age": [61], "participant": pd.Categorical(["007"])}, index=[5])
    write_features("participants", frame, tmp_path / "t.parquet")
    expected = pd.read_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(conform_to_schema("participants", frame), expected)


def test_write_tsv_escapes_formulas(tmp_path):
    write_tsv(pd.DataFrame({"name": ["=1+1", "@x", "a-b", None], "n": -1}), tmp_path / "t.tsv")
    rows = (tmp_path / "t.tsv").read_text().splitlines()
    assert rows[1:] == ["'=1+1\t-1", "'@x\t-1", "a-b\t-1", "\t-1"]
