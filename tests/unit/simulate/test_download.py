import pandas as pd
import pytest

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.ppmi.loader import import_ppmi
from nigra.simulate.download import write_download

LAYOUTS = ["legacy", "current", "mixed"]


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    results = {}
    for layout in LAYOUTS:
        directory, import_log = tmp_path_factory.mktemp(layout), ImportLog()
        truth = write_download(directory, 150, layout, seed=5)
        results[layout] = (
            import_ppmi(directory, "de_novo", import_log, thread_count=2),
            truth,
            import_log,
            directory,
        )
    return results


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_write_download_gives_ground_truth_participants(downloads, layout):
    features, truth, import_log, _ = downloads[layout]
    expected = truth[truth["arm"].isin(["de_novo", "control"])].reset_index(drop=True)
    participants = features["participants"]
    for column in ["participant", "group", "sex"]:
        assert participants[column].tolist() == expected[column].tolist()
    assert participants["site"].astype(int).tolist() == expected["site"].tolist()
    assert (participants["age"] - expected["age"]).abs().max() < 0.06
    summary = import_log.build_summary()
    assert summary["simulated"]
    assert (summary["absent_tables"], summary["unmatched_identifiers"]) == ([], 1)


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["legacy", "mixed"])
def test_write_download_gives_equal_scores_in_every_layout(downloads, layout):
    pd.testing.assert_frame_equal(downloads[layout][0]["scores"], downloads["current"][0]["scores"])


@pytest.mark.slow
def test_import_ppmi_reads_download_resaved_by_spreadsheet(downloads, tmp_path):
    features, _, _, directory = downloads["current"]
    for path in directory.glob("*.csv"):
        table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="cp1252")
        for name, column in table.items():
            months = pd.to_datetime(column, format="%m/%Y", errors="coerce").dt.strftime("%b-%y")
            table[name] = months.fillna(
                column.str.replace(r"^(-?\d+)\.(\d+)$", r"\1,\2", regex=True)
            )
        text = table.rename(columns=str.lower).to_csv(sep=";", index=False)
        (tmp_path / path.name.lower()).write_text(f"Exported by hand\n\n{text};;\n", "cp1252")
    for name, frame in import_ppmi(tmp_path, "de_novo", ImportLog()).items():
        numbers = frame.select_dtypes(["number", "datetime"])
        pd.testing.assert_frame_equal(numbers, features[name][numbers.columns])


@pytest.mark.slow
def test_write_download_is_deterministic_at_minimum_size(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        write_download(tmp_path / name, 10, "current", seed)
    a, b, c = ([p.read_bytes() for p in sorted((tmp_path / name).iterdir())] for name in "abc")
    assert a == b != c


def test_write_download_rejects_unknown_layout(tmp_path):
    with pytest.raises(ValueError, match=r"layout must be one of .*, not 'dmr'"):
        write_download(tmp_path, 10, "dmr", seed=1)
