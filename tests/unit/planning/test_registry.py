"""The agreement of the registry with the rule files and the configuration."""

import os
import re
import subprocess
import sys

import pytest

from nigra.planning.config import get_setting
from nigra.planning.registry import ANALYSES, INPUT_KINDS, RULE_INPUT_SETTINGS, STEPS
from tests.helpers.project import ROOT
from tests.unit.planning.fakes import build_plan

RULE_TEXT = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
RULES = {
    text.partition(":")[0]: text
    for text in re.split(r"^(?:rule|checkpoint) ", RULE_TEXT, flags=re.MULTILINE)[1:]
}


def test_every_rule_has_its_scripts_digest_a_log_threads_and_resources():
    assert len(RULES) == len(list((ROOT / "workflow/scripts").rglob("*.py")))
    for text in RULES.values():
        script = re.search(r'"\.\./scripts/(.+)"', text)[1]
        for part in [f'build_code_param("{script}")', "log:", "threads:", "mem_mb=", "runtime="]:
            assert part in text


def test_every_rule_that_reads_user_files_has_their_digest():
    for rule in RULE_INPUT_SETTINGS:
        assert f'build_content_param("{rule}")' in RULES[rule]


def test_every_analysis_has_a_target_and_its_rules_use_its_script_directory():
    for name, spec in ANALYSES.items():
        assert f'list_target_inputs("{name}")' in (ROOT / "Snakefile").read_text()
        for rule in filter(lambda rule, name=name: rule.startswith(f"{name}_"), RULES):
            assert f'"../scripts/{spec.script_directory}/' in RULES[rule]


def test_every_setting_in_the_registry_exists():
    settings = build_plan().settings
    conditions = [condition for spec in STEPS.values() for condition in spec.imports.values()]
    for spec in ANALYSES.values():
        conditions += filter(None, [spec.required_if, *spec.optional_rules.values()])
        assert set(spec.source_settings + spec.predict_settings) <= INPUT_KINDS.keys()
    names = [name for entry in conditions for name in entry.all_of + entry.any_of + entry.none_of]
    for name in [*names, *INPUT_KINDS]:
        get_setting(settings, name)


@pytest.mark.slow
def test_planning_imports_neither_snakemake_nor_a_numerical_library():
    modules = re.findall(r"^from (nigra\S+) import", RULE_TEXT, re.MULTILINE)
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "workflow")}
    actual = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert "nigra.planning.registry" in actual.split()
    assert not {"snakemake", "numpy", "pandas", "pyarrow"} & set(actual.split())
