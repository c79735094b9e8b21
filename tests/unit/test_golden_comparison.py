import json

import pandas as pd

from tests.golden.comparison import find_differences


def write_results(directory, value, digest, extra_name):
    (directory / "logs").mkdir(parents=True)
    (directory / "logs/job.log").write_text(digest)
    (directory / "run.json").write_text(json.dumps({"code": {"a.py": digest}, "settings": {}}))
    (directory / "index.html").write_text(f"<p>{digest}</p>\n<p>{value:.1f}</p>")
    pd.DataFrame({"value": [value]}).to_parquet(directory / "table.parquet")
    (directory / extra_name).touch()


def test_find_differences_sees_last_bit_and_ignores_code_digests(tmp_path):
    write_results(tmp_path / "before", 1.0, "a" * 64, "old.tsv")
    write_results(tmp_path / "after", 1.0 + 2**-52, "b" * 64, "new.tsv")
    assert find_differences(tmp_path / "before", tmp_path / "after") == {
        "new.tsv": ["new"],
        "old.tsv": ["missing"],
        "table.parquet": ["-0,1.0", "+0,1.0000000000000002"],
    }
