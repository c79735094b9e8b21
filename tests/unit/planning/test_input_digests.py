import os
from dataclasses import replace
from pathlib import Path

from nigra.cohorts.registry import COHORTS
from nigra.planning import input_digests
from nigra.planning.config import InputPath
from nigra.planning.input_digests import FileDigestCache
from nigra.planning.specs import InputKind
from nigra.runtime.digests import UNREAD_DIGEST
from tests.unit.planning.fakes import build_recorder, write_file


def test_hash_files_skips_unchanged_files_but_detects_backdated_edits(monkeypatch):
    monkeypatch.setattr(input_digests, "_MIN_CACHED_AGE_NS", -(10**9))
    path, cache_path = Path(write_file("a.csv", "one")), Path("digests.json")
    status, expected = path.stat(), FileDigestCache(cache_path).hash_files([path])
    with monkeypatch.context() as patch:
        patch.setattr(input_digests, "hash_file", None)
        assert FileDigestCache(cache_path).hash_files([path]) == expected
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_text("two")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert FileDigestCache(cache_path).hash_files([path]) != expected


def test_hash_rule_inputs_changes_only_for_the_rule_that_reads_the_file():
    def hash_inputs():
        digests = build_recorder(fusion={"views": {"a": "a.csv"}, "markers": "b.csv"}).input_digests
        return {rule: digests.hash_rule_inputs(rule) for rule in rules}

    rules = ["fusion_prepare", "fusion_profiles", "predict_fusion", "import_cohorts"]
    before = hash_inputs()
    write_file("a.csv", "edited")
    after = hash_inputs()
    assert [rule for rule in rules if before[rule] != after[rule]] == [rules[0], rules[2]]


def test_hash_rule_inputs_lists_no_images_in_a_cluster_job(monkeypatch):
    monkeypatch.setattr(input_digests, "scan_directory", None)
    recorder = build_recorder(is_cluster_job=True, data={"images": "images"})
    assert recorder.input_digests.hash_rule_inputs("convert_images") is None


def test_hash_input_uses_the_file_matcher_of_each_cohort(monkeypatch):
    def select_files(sources):
        return [source for source in sources if source.name == "visits.csv"]

    third_cohort = replace(COHORTS["pdbp"], name="third", select_files=select_files)
    digests = build_recorder().input_digests
    monkeypatch.setitem(COHORTS, "third", third_cohort)
    paths = [write_file("download/Demographics.csv"), write_file("download/visits.csv")]
    for setting, expected in [("data.ppmi", paths[1]), ("data.third", paths[0])]:
        actual = digests.hash_input(InputPath(setting, setting, "download", InputKind.DOWNLOAD))
        assert [path for path in actual if actual[path] == UNREAD_DIGEST] == [expected]


def test_list_tracked_files_omits_images_models_and_unread_tables():
    write_file("ppmi/Demographics.csv")
    write_file("ppmi/unrelated.csv")
    data = {"ppmi": "ppmi", "images": "images"}
    digests = build_recorder(data=data, predict={"models": "models"}).input_digests
    actual = {name: list(files) for name, files in digests.list_tracked_files().items()}
    assert actual == {"data.ppmi": ["Demographics.csv"]}
