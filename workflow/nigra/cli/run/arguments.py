"""Snakemake's command line, with Nigra's defaults."""

import io
import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path

from snakemake.cli import get_profile_dir, parse_args, parse_config

from nigra.cli.configuration import find_default_config, load_overrides
from nigra.exceptions import InputError
from nigra.planning.config import Settings
from nigra.resources import ROOT

# Memory grows with the number of concurrent jobs, and a server's cores are often shared.
_MAX_DEFAULT_CORES = 8
_YAML_SUFFIXES = (".yaml", ".yml")
# The options under which Snakemake does something else than run jobs to completion.
_NON_EXECUTING_OPTIONS = """archive cleanup_metadata cleanup_shadow conda_cleanup_envs
conda_create_envs_only container_cleanup_images containerize d3dag dag delete_all_output
delete_temp_output deploy_sources detailed_summary dryrun filegraph generate_unit_tests
immediate_submit lint list_changes list_conda_envs list_input_changes list_params_changes list_rules
list_target_rules list_untracked print_compilation rulegraph summary touch unlock""".split()
# The options that ask for Snakemake's own console output.
_OUTPUT_OPTIONS = "debug debug_dag logger printshellcmds quiet show_failed_logs verbose".split()


@dataclass(frozen=True)
class Invocation:
    """A parsed command line: Snakemake's `parser` and `options`, and what it printed meanwhile."""

    parser: ArgumentParser
    options: Namespace
    parser_output: str

    @property
    def working_directory(self) -> Path:
        """The value of --directory, or the current directory."""
        return Path(self.options.directory or "")

    @property
    def executes_jobs(self) -> bool:
        """Whether this is a run, and not a dry run, a listing, a report or the like."""
        options = self.options
        return not (
            any(getattr(options, name) for name in _NON_EXECUTING_OPTIONS)
            or options.executor in ("dryrun", "touch")
            or ((options.report or options.reporter) and not options.report_after_run)
        )

    @property
    def is_local(self) -> bool:
        """Whether jobs run on this machine."""
        return self.options.executor in (None, "local", "dryrun", "touch")

    @property
    def needs_snakemake_output(self) -> bool:
        """Whether the options ask for Snakemake's log. On a cluster it has the jobs' IDs."""
        return not self.is_local or any(getattr(self.options, name) for name in _OUTPUT_OPTIONS)

    def load_overrides(self) -> Settings:
        """Return the settings of --configfile and --config. Raises InputError if unreadable."""
        try:
            config = parse_config(self.options.config)
        except ValueError as error:
            raise InputError(f"--config: {error}") from None
        return load_overrides(self.options.configfile, config)


def parse_invocation(arguments: list[str]) -> Invocation:
    """Parse Snakemake's `arguments`, and fill in the Snakefile, nigra.yaml and the core count.

    Invalid arguments raise SystemExit with Snakemake's status, after a message without its usage.
    """
    arguments = ["--snakefile", str(ROOT / "Snakefile"), *resolve_slurm_profile(arguments)]
    try:
        with redirect_stderr(io.StringIO()) as parser_output:
            parser, options = parse_args(arguments)
    except SystemExit:
        if output := parser_output.getvalue():
            message = output.rpartition(": error: ")[2].strip()
            print(f"error: {message}\nSee nigra --help.", file=sys.stderr)
        raise
    except Exception as error:
        # Snakemake's parsers of option values raise exceptions of several types.
        raise InputError(str(error)) from None
    invocation = Invocation(parser, options, parser_output.getvalue())
    _separate_targets(options)
    options.targets = [_normalize_target(t, invocation.working_directory) for t in options.targets]
    options.configfile = options.configfile or find_default_config(invocation.working_directory)
    # A saved model that does not suit the cohort must not stop the other models' predictions.
    options.keep_going = options.keep_going or "predict" in options.targets
    if options.cores is None and options.jobs is None and invocation.is_local:
        options.cores = min(os.process_cpu_count() or 1, _MAX_DEFAULT_CORES)
    return invocation


def resolve_slurm_profile(arguments: list[str]) -> list[str]:
    """Return `arguments` with `--profile slurm` pointing to the packaged profile.

    A user's profile named slurm takes precedence.
    """
    return [
        argument.replace("slurm", _find_slurm_profile())
        if argument == "--profile=slurm" or (previous, argument) == ("--profile", "slurm")
        else argument
        for previous, argument in zip(["", *arguments], arguments, strict=False)
    ]


def _find_slurm_profile() -> str:
    return "slurm" if get_profile_dir("slurm") else str(ROOT / "profiles/slurm")


def _separate_targets(options: Namespace) -> None:
    """Move the targets that --configfile and --config consumed, and YAML files given as targets."""
    config_paths, targets = list(options.configfile[:1]), []
    for path in options.configfile[1:]:
        if path.suffix in _YAML_SUFFIXES or _is_input_file(path):
            config_paths.append(path)
        else:
            targets.append(str(path))
    for target in options.targets:
        if Path(target).suffix in _YAML_SUFFIXES:
            config_paths.append(Path(target))
        elif Path(target).suffix and _is_input_file(Path(target)):
            # Snakemake would report an existing file as up to date.
            raise InputError(
                f"{target} is not a target. To analyse it, run nigra init {shlex.quote(target)}"
            )
        else:
            targets.append(target)
    if options.config:
        first_entry, *entries = options.config
        targets += [entry for entry in entries if "=" not in entry]
        options.config = [first_entry, *(entry for entry in entries if "=" in entry)]
    options.configfile, options.targets = config_paths, targets


def _normalize_target(target: str, working_directory: Path) -> str:
    """Return a path under results/ as the rules name it: relative to `working_directory`.

    Under any other name, Snakemake finds no rule, and reports an outdated file as up to date.
    """
    path, results_directory = Path(target).resolve(), (working_directory / "results").resolve()
    if results_directory in path.parents and Path(target).parts[0] != "results":
        return str("results" / path.relative_to(results_directory))
    return target


def _is_input_file(path: Path) -> bool:
    """Whether `path` is an existing file that no rule writes."""
    return path.is_file() and "results" not in path.parts
