import re
import shutil
from pathlib import Path

import pytest

from nigra.planning import code_digests
from nigra.planning.code_digests import (
    CodeDigests,
    UntrackedDependencyError,
    get_cache_path,
    summarize_file,
)
from tests.helpers.project import ROOT
from tests.unit.planning.fakes import write_file

MODULE = '''\
# /// script
# dependencies = ["antspyx==0.6.3"]
# ///
"""Module docstring."""
from nigra.resources import load_yaml

class Scaler:
    """Class docstring."""

def scale(values, factor=0):
    """Function docstring."""
    # A comment.
    return [factor * value for value in values], load_yaml("table.yaml"), f"{factor!r:>3}"
'''
FILES = {
    "workflow/scripts/step/run.py": "def run():\n    from nigra.package.module import scale\n",
    "nigra/__init__.py": "",
    "nigra/resources.py": "",
    "nigra/package/__init__.py": "",
    "nigra/package/module.py": MODULE,
    "nigra/package/unused.py": "x = 1\n",
    "resources/table.yaml": "# A comment.\na: 1\nb: [2, 3]\n",
}
SCRIPTS = sorted(
    path.relative_to(ROOT / "workflow/scripts").as_posix()
    for path in (ROOT / "workflow/scripts").rglob("*.py")
)


@pytest.fixture
def installation():
    for name, content in FILES.items():
        write_file(f"installation/{name}", content)
    return Path("installation")


@pytest.fixture(scope="module")
def workflow_digests(tmp_path_factory):
    return CodeDigests(ROOT, get_cache_path(tmp_path_factory.mktemp("state")))


def hash_script(root):
    return CodeDigests(root, Path("cache.json"), root / "nigra").hash_script("step/run.py")


@pytest.mark.parametrize(
    ("name", "old_text", "new_text", "is_changed"),
    [
        ("nigra/package/module.py", "Module docstring", "Another", False),
        ("nigra/package/module.py", '"""Class docstring."""', "pass", False),
        ("nigra/package/module.py", '    """Function docstring."""\n', "", False),
        ("nigra/package/module.py", "A comment.", "Another.\n\n", False),
        ("nigra/package/module.py", "(values, factor=0)", "(\n values,\n factor = 0,\n)", False),
        ("nigra/package/module.py", '"table.yaml"', "'table' '.yaml'", False),
        ("nigra/package/module.py", "\n", "\r\n", False),
        ("nigra/package/unused.py", "1", "2", False),
        ("resources/table.yaml", "A comment", "Another", False),
        ("resources/table.yaml", " [2, 3]", "\n- 2\n- 3", False),
        ("nigra/package/module.py", "factor * value", "factor + value", True),
        ("nigra/package/module.py", "factor=0", "factor=False", True),
        ("nigra/package/module.py", "factor=0", "factor=None", True),
        ("nigra/package/module.py", "factor=0", "factor=0.0", True),
        ("nigra/package/module.py", "factor=0", "*, factor=0", True),
        ("nigra/package/module.py", "!r", "!s", True),
        ("nigra/package/module.py", "antspyx==0.6.3", "antspyx==0.6.4", True),
        ("nigra/package/__init__.py", "", "x = 1", True),
        ("workflow/scripts/step/run.py", "run()", "run(x)", True),
        ("resources/table.yaml", "a: 1", "a: '1'", True),
        ("resources/table.yaml", "a: 1\nb: [2, 3]", "b: [2, 3]\na: 1", True),
    ],
)
def test_hash_script_changes_only_with_code(installation, name, old_text, new_text, is_changed):
    previous_digest = hash_script(installation)
    assert old_text in FILES[name]
    write_file(installation / name, FILES[name].replace(old_text, new_text))
    assert (hash_script(installation) != previous_digest) == is_changed


def test_hash_script_ignores_installation_directory(installation):
    assert hash_script(shutil.copytree(installation, Path("copy"))) == hash_script(installation)


def test_hash_script_parses_no_cached_file(installation, monkeypatch):
    expected = hash_script(installation)
    monkeypatch.setattr(code_digests, "summarize_file", None)
    assert hash_script(installation) == expected


def test_hash_script_tolerates_corrupt_or_unwritable_cache(installation):
    expected = hash_script(installation)
    write_file("cache.json", "{half")
    assert hash_script(installation) == expected
    digests = CodeDigests(installation, Path("a.csv/cache.json"), installation / "nigra")
    assert digests.hash_script("step/run.py") == expected


def test_summarize_file_distinguishes_indentation():
    digests = {summarize_file("a.py", b"if a:\n b\n%sc" % indent).digest for indent in [b"", b" "]}
    assert len(digests) == 2


def test_summarize_file_gives_the_same_digest_on_every_python():
    """A change of this value reruns every user's jobs, registration and training included."""
    assert (
        summarize_file("a.py", MODULE.encode()).digest
        == "9ed2b10cbc8ba2783f8494b9e7aee0d5f8a837743099700ede7fd8b6c08a1ebf"
    )


@pytest.mark.parametrize(
    "source",
    [
        "from nigra.resources import load_yaml\nload_yaml(name)",
        "from nigra.resources import load_yaml\nload_yaml(f'{name}.yaml')",
        "from nigra.resources import load_yaml\nmap(load_yaml, names)",
        "from nigra.resources import load_yaml as load",
        "from nigra.resources import load_unregistered_format",
        "from nigra.resources import ROOT",
        "from nigra import resources",
        "import nigra.resources",
        "from . import module",
        "importlib.import_module('nigra.module')",
    ],
)
def test_summarize_file_rejects_untracked_dependency(source):
    with pytest.raises(UntrackedDependencyError, match=r"a\.py, line \d"):
        summarize_file("a.py", source.encode())


def test_list_dependencies_follows_imports_at_any_depth(workflow_digests):
    assert {
        "nigra/fusion/snf/simd_kernels.py",
        "nigra/fusion/__init__.py",
        "nigra/runtime/job.py",
    } <= workflow_digests.list_dependencies("fusion/grid.py")
    actual = workflow_digests.list_dependencies("cohorts/import_cohorts.py")
    assert {"nigra/tables/parsing/dates.py", "resources/ppmi/files.yaml"} <= actual
    assert not [name for name in actual if "fusion" in name or "report" in name]


@pytest.mark.parametrize(
    ("script", "packages"),
    [
        ("morphometry/register.py", {"imaging"}),
        ("morphometry/thickness.py", {"imaging"}),
        ("datscan/train.py", {"datscan", "imaging"}),
        ("fusion/grid.py", {"fusion"}),
    ],
)
def test_costly_rules_depend_on_no_unrelated_module(workflow_digests, script, packages):
    names = workflow_digests.list_dependencies(script)
    actual = {match[1] for name in names if (match := re.match(r"nigra/(\w+)/", name))}
    assert actual <= packages | {"core", "runtime", "stats", "tables"}
    unrelated_pattern = (
        r"nigra/(version|tables/reader|runtime/(?!job|__init__)|imaging/conversion/"
        r"|datscan/regression/|fusion/(inputs|preprocessing|evaluation)/)"
    )
    assert not [name for name in names if re.match(unrelated_pattern, name)]


@pytest.mark.slow
def test_scripts_cover_every_resource_and_no_planning_module(workflow_digests):
    names = set().union(*map(workflow_digests.list_dependencies, SCRIPTS))
    resources = {path.relative_to(ROOT).as_posix() for path in (ROOT / "resources").rglob("*.*")}
    assert resources - names == {"resources/staging/README.md"}
    assert "nigra/imaging/t1/ants_worker.py" in names
    assert not [name for name in names if name.startswith("nigra/planning/")]
