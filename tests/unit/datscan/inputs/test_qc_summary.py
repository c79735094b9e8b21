import pandas as pd
import pytest

from nigra.datscan.inputs.qc_summary import remove_stale_qc_images, summarize_qc


def build_scans(problem_codes):
    identifiers = [str(number) for number in range(len(problem_codes))]
    scans = pd.DataFrame({"participant": identifiers, "problem_code": problem_codes})
    return scans.assign(
        problem=["any wording" if code else "" for code in problem_codes],
        digest=identifiers,
        **dict.fromkeys(["session", "visit", "kind", "row", "batch"], 0),
    )


def test_summarize_qc_is_independent_of_the_row_order():
    scans = build_scans([""] * 30 + ["upside_down"])
    expected, actual = summarize_qc(scans), summarize_qc(scans[::-1])
    assert actual.summary == expected.summary
    assert (actual.skip_reason, actual.summary["passed"], actual.summary["advice"]) == (
        None,
        30,
        "",
    )
    assert actual.table.columns.tolist() == ["participant", "problem", "session"]


@pytest.mark.parametrize(
    ("problem_code", "expected"),
    [
        ("upside_down", "[up_down]."),
        ("back_to_front", "[front_back]."),
        ("upside_down_and_back_to_front", "[front_back, up_down]."),
        ("any_other_code", ""),
    ],
)
def test_summarize_qc_suggests_a_flip_from_the_problem_code(problem_code, expected):
    actual = summarize_qc(build_scans(["", problem_code, problem_code]))
    assert actual.summary["advice"].partition("datscan.flip: ")[2] == expected
    assert actual.skip_reason.startswith("1 of 3 DaT scans passed QC")
    assert actual.summary["obstacle"] == actual.skip_reason


def test_remove_stale_qc_images_preserves_current_batches(tmp_path):
    for name in ["0", "1"]:
        (tmp_path / name).mkdir()
    remove_stale_qc_images(tmp_path, {"0"})
    assert [path.name for path in tmp_path.iterdir()] == ["0"]
