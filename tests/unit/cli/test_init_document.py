import io

from hypothesis import example, given, settings
from hypothesis import strategies as st
from snakemake.common.configfile import load_configfile

from nigra.cli.config_names import describe_review_marks
from nigra.cli.init.document import ConfigDocument, Entry


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(), st.text())
@example("no", "1e3")
@example("a: b # c", "?__import__('os')")
@example("<<", "=")
@example("line\nbreak\x85\u2028", "\udc80")
@example("x " * 600, "2020-01-01")
def test_any_text_survives_as_key_value_and_comment(key, value):
    entries = [
        Entry(("data", "scores"), value, key),
        Entry(("data", "codes", key), {key: value, 1: None}, value, needs_review=True),
        Entry(("data", "missing_codes"), [value, -9], key, needs_review=True),
    ]
    text = ConfigDocument(entries, notes=[key]).format_yaml()
    data = {"scores": value, "codes": {key: {key: value, 1: None}}, "missing_codes": [value, -9]}
    assert load_configfile(io.StringIO(text.encode().decode())) == {"data": data}


def test_only_assumptions_are_listed_for_review(tmp_path):
    entries = [Entry(("seed",), 1, "certain"), Entry(("cohort",), "all", "why", needs_review=True)]
    (path := tmp_path / "a.yaml").write_text(ConfigDocument(entries).format_yaml())
    assert describe_review_marks([path])[1:] == [f"  {path}, line 7: cohort: all  # REVIEW: why"]
