from nigra.imaging.conversion.ida import read_collections
from nigra.tables.source import Source


def test_read_collections_removes_thousands_separators(tmp_path):
    (tmp_path / "a.csv").write_text('Image Data ID,Subject\nI1,"3,001"\nI2,002_S_0295\n')
    actual = read_collections([Source(tmp_path / "a.csv")])
    assert actual["participant"].tolist() == ["3001", "002_S_0295"]
