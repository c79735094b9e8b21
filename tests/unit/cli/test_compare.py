import json
from itertools import permutations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nigra.cli import main
from nigra.cli.compare.groups import compare_groups
from nigra.cli.compare.records import compare_records


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_compare_groups_finds_the_minimum_of_an_exhaustive_search(pairs):
    first, second = (pd.Series(labels, dtype="str") for labels in zip(*pairs, strict=True))
    expected = min(
        sum(a != dict(zip("abcd", order, strict=True))[b] for a, b in pairs)
        for order in permutations("abcd")
    )
    assert (compare_groups(first, second).participants["status"] == "changed").sum() == expected


def write_run(directory, seed, digest, biotypes, findings=None):
    (directory / "fusion").mkdir(parents=True)
    record = {
        "settings": {"seed": seed, "fusion": {"k": {"count": 8}}},
        "inputs": {"fusion.views.a": digest},
        "code": {"fusion/grid.py": digest},
        "versions": {"nigra": f"0.{seed}.0"},
    }
    (directory / "fusion/run.json").write_text(json.dumps(record))
    (directory / "fusion/summary.json").write_text(json.dumps({"clusters_p": seed / 100}))
    table = pd.DataFrame({"participant": list(biotypes), "biotype": list(biotypes.values())})
    table.to_parquet(directory / "fusion/biotypes.parquet")
    if findings:
        (directory / "report").mkdir()
        (directory / "report/index.json").write_text(json.dumps({"findings": findings}))


def test_compare_shows_planted_differences(tmp_path, capsys):
    finding = {"analysis": "prognosis", "question": "Falls?", "answer": "Yes", "measure": "AUC"}
    findings = [finding | {"estimate": "0.8", "baseline": "", "n": 5}]
    write_run(tmp_path / "a/results", 5, "x" * 64, {"01": 1, "02": 1, "03": 1, "=4": 2, "05": 2})
    second_biotypes = {"01": 2, "02": 2, "03": 1, "=4": 1, "06": 1}
    write_run(tmp_path / "b/results/demo", 6, "y" * 64, second_biotypes, findings)
    output_path = tmp_path / "groups.tsv"
    command = ["compare", f"{tmp_path}/a/results", f"{tmp_path}/b", "-o", str(output_path)]
    assert main(command) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    for expected in [
        "seed 5 6",
        f"fusion.views.a {'x' * 12} {'y' * 12}",
        "nigra 0.5.0 0.6.0",
        "The code differs in: fusion",
        "p 0.0500 0.0600 *",
        "AUC - 0.8 *",
        "Run 2's biotype 2 is matched to 1 in run 1.",
        "03 1 1",
    ]:
        assert expected in lines
    assert any(line.startswith("1 of 4 participants changed biotype") for line in lines)
    assert not any("count" in line for line in lines)
    statuses = pd.read_csv(output_path, sep="\t", dtype=str).set_index("participant")["status"]
    assert statuses[["03", "'=4", "05", "06"]].tolist() == [
        "changed",
        "same",
        "first_only",
        "second_only",
    ]
    assert main(command) == 1
    assert "exists" in capsys.readouterr().err


def test_compare_handles_disjoint_cohorts(tmp_path, capsys):
    write_run(tmp_path / "a", 1, "x", {"1": 1})
    write_run(tmp_path / "b", 1, "x", {"2": 1})
    assert main(["compare", f"{tmp_path}/a", f"{tmp_path}/b"]) == 0
    assert capsys.readouterr().out.endswith("No participant has a biotype in both runs.\n")


@pytest.mark.parametrize(("name", "message"), [(".", "no finished step"), ("a", "not a directory")])
def test_compare_rejects_directories_without_results(tmp_path, capsys, name, message):
    assert main(["compare", str(tmp_path / name), str(tmp_path)]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("digest", "expected"), [("a", []), ("b", [("data.scores", "a", "b")])])
def test_compare_records_compares_a_moved_input_by_content(digest, expected):
    first = {"features": {"inputs": {"data.scores": {"visits.csv": "a"}}}}
    second = {"features": {"inputs": {"data.scores": {"/study/visits.csv": digest}}}}
    assert compare_records(first, second, "inputs") == expected
