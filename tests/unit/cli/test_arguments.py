import os
import subprocess
import sys
from pathlib import Path

import pytest

from nigra.cli import main
from nigra.cli.config_names import GENERATED_CONFIG_HEADER
from nigra.cli.run import arguments
from nigra.cli.run.arguments import parse_invocation
from nigra.exceptions import InputError
from nigra.version import __version__
from tests.helpers.project import ROOT


@pytest.fixture(autouse=True)
def enter_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_fits_one_screen_and_imports_no_library():
    script = "import sys; from nigra.cli import main; main(['--help']); print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "workflow")}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    *lines, modules = output.splitlines()
    assert lines[0].startswith("Nigra")
    assert len(lines) <= 23
    assert max(map(len, lines)) <= 80
    assert {"snakemake", "pandas", "yaml", "rich"}.isdisjoint(modules.split())


def test_version_is_that_of_nigra(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"nigra {__version__}\n"


def test_resolve_slurm_profile_replaces_only_the_value_of_profile(monkeypatch):
    monkeypatch.setattr(arguments, "_find_slurm_profile", lambda: "packaged")
    original = ["slurm", "--executor", "slurm", "--profile", "slurm", "--profile=slurm"]
    expected = ["slurm", "--executor", "slurm", "--profile", "packaged", "--profile=packaged"]
    assert arguments.resolve_slurm_profile(original) == expected


@pytest.mark.parametrize(
    ("command", "expected_configs", "expected_targets"),
    [
        ("--configfile a.yaml fusion lipids", ["a.yaml"], ["fusion", "lipids"]),
        ("--configfile a.yaml b.json results/a.json", ["a.yaml", "b.json"], ["results/a.json"]),
        ("--configfile a.yaml missing.yml -- fusion", ["a.yaml", "missing.yml"], ["fusion"]),
        ("--config seed=1 fusion", [], ["fusion"]),
        ("a.yaml validate", ["a.yaml"], ["validate"]),
    ],
)
def test_targets_may_follow_config_options(command, expected_configs, expected_targets):
    Path("results").mkdir()
    for name in ["a.yaml", "b.json", "results/a.json"]:
        Path(name).touch()
    options = parse_invocation(command.split()).options
    assert list(map(str, options.configfile)) == expected_configs
    assert options.targets == expected_targets


def test_data_file_is_not_a_target():
    Path("my visits.csv").touch()
    with pytest.raises(InputError, match=r"nigra init 'my visits\.csv'"):
        parse_invocation(["my visits.csv"])


@pytest.mark.parametrize(
    ("command", "expected"),
    [("", 8), ("--cores 3", 3), ("--jobs 2", None), ("--executor slurm", None)],
)
def test_core_count_defaults_only_for_local_runs(command, expected, monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    assert parse_invocation(command.split()).options.cores == expected


def test_default_config_is_sought_in_working_then_current_directory():
    assert parse_invocation([]).options.configfile == []
    Path("nigra.yaml").touch()
    assert parse_invocation(["-d", "run"]).options.configfile == [Path("nigra.yaml")]
    Path("run").mkdir()
    Path("run/nigra.yaml").touch()
    assert parse_invocation(["-d", "run"]).options.configfile == [Path("run/nigra.yaml")]


def test_generated_config_of_another_name_prevents_the_demo():
    Path("clinic.yaml").write_text(f"{GENERATED_CONFIG_HEADER}\n")
    with pytest.raises(InputError, match=r"--configfile clinic\.yaml"):
        parse_invocation([])


@pytest.mark.parametrize(
    ("command", "executes_jobs", "needs_snakemake_output"),
    [
        ("fusion", True, False),
        ("-n", False, False),
        ("--dag", False, False),
        ("--report run.html", False, False),
        ("--report run.html --report-after-run", True, False),
        ("--verbose", True, True),
        ("--quiet", True, True),
        ("--executor slurm", True, True),
    ],
)
def test_options_select_the_output(command, executes_jobs, needs_snakemake_output):
    invocation = parse_invocation(command.split())
    assert invocation.executes_jobs == executes_jobs
    assert invocation.needs_snakemake_output == needs_snakemake_output


def test_unknown_option_keeps_exit_status_without_usage(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--bogus"])
    assert capsys.readouterr().err == "error: unrecognized arguments: --bogus\nSee nigra --help.\n"


@pytest.mark.parametrize("prefix", ["{cwd}/run/", "run/", ""])
def test_result_path_is_made_relative_to_the_working_directory(prefix, tmp_path):
    target = prefix.format(cwd=tmp_path) + "results/report/index.html"
    options = parse_invocation([target, "features", "--directory", "run"]).options
    assert options.targets == ["results/report/index.html", "features"]


@pytest.mark.parametrize("option", ["--dry-run", "--quiet", "--dag"])
def test_invalid_setting_has_no_traceback_under_any_option(option, capsys):
    Path("nigra.yaml").write_text("progresion: {stack: false}")
    assert main([option]) == 1
    assert capsys.readouterr().err.endswith("Did you mean progression?\n")


@pytest.mark.parametrize("command", ["check", "features"])
def test_config_in_another_directory_suggests_that_directory(command, capsys):
    Path("my study").mkdir()
    Path("my study/visits.csv").touch()
    Path("my study/nigra.yaml").write_text("data: {scores: visits.csv}")
    assert main([command, "--configfile", "my study/nigra.yaml"]) == 1
    assert "add --directory 'my study'\n" in "".join(capsys.readouterr())


def test_parse_invocation_keeps_going_only_for_predict():
    assert parse_invocation(["predict"]).options.keep_going
    assert not parse_invocation(["fusion"]).options.keep_going
