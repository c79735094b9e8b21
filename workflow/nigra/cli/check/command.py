"""`nigra check`: validate the settings and inputs, and say which analyses can run."""

import os
from argparse import ArgumentParser
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from nigra.cli.config_names import DEFAULT_CONFIG_NAME, describe_review_marks
from nigra.cli.console import format_count, print_lines
from nigra.exceptions import InputError

if TYPE_CHECKING:
    from nigra.planning.workflow_plan import WorkflowPlan

_IMPORT_RULES = ("import_cohorts", "predict_import_cohorts")


def run_command(arguments: list[str]) -> int:
    """Check the configuration that `arguments` select. Return 1 if it has errors, and else 0."""
    _build_parser().parse_known_args(arguments)

    from nigra.cli.configuration import diagnose_settings, suggest_working_directory
    from nigra.cli.run.arguments import parse_invocation
    from nigra.planning.workflow_plan import WorkflowPlan

    invocation = parse_invocation(arguments)
    options, working_directory = invocation.options, invocation.working_directory
    if not (options.configfile or options.config):
        raise InputError(
            f"There is no {working_directory / DEFAULT_CONFIG_NAME}. Write it with nigra init "
            "PATH, or name another file with --configfile."
        )
    overrides = invocation.load_overrides()
    settings, errors = diagnose_settings(overrides, working_directory)
    errors = suggest_working_directory(overrides, options.configfile, errors)
    with chdir(working_directory):
        if settings and not (plan := WorkflowPlan(settings)).is_demo:
            errors += _check_inputs(plan, options.cores or 1)
        elif not errors:
            print_lines(["No input is set, so a run is the demo on simulated data."])
    review_lines = describe_review_marks(options.configfile)
    print_lines(["", *review_lines] if review_lines else [])
    errors = list(dict.fromkeys(errors))
    print_lines(f"\nerror: {error}" for error in errors)
    print_lines(["", f"{format_count(len(errors), 'error')}." if errors else "No errors."])
    return 1 if errors else 0


def _build_parser() -> ArgumentParser:
    """Return a parser that only provides --help. Snakemake's reads the arguments, as in a run."""
    parser = ArgumentParser(
        prog="nigra check",
        description="Read the inputs, and list their problems, what each column is taken for, and "
        "which analyses can run. It writes no results, and exits with status 1 on errors.",
    )
    parser.add_argument(
        "--configfile",
        nargs="+",
        metavar="FILE",
        help=f"the settings (default: {DEFAULT_CONFIG_NAME})",
    )
    parser.add_argument(
        "--config", nargs="+", metavar="KEY=VALUE", help="settings that override those"
    )
    parser.add_argument("-d", "--directory", metavar="DIR", help="the working directory of the run")
    return parser


def _check_inputs(plan: WorkflowPlan, cores: int) -> list[str]:
    """Print how the inputs of `plan` are read and what can run on them, and return the errors."""
    from nigra.cli.check.analyses import (
        describe_analyses,
        describe_downloads,
        describe_validations,
        list_blocking_reasons,
    )
    from nigra.cli.check.preparation import list_saved_models, run_preparations
    from nigra.cli.check.tables import inspect_tables

    tables = inspect_tables(plan)
    print_lines(tables.lines)
    # The import would repeat the first of the tables' problems.
    is_repeated = tables.has_cohort_problems and not plan.downloads
    preparation = run_preparations(plan, cores, _IMPORT_RULES if is_repeated else ())
    errors = [
        *tables.problems,
        *preparation.errors,
        *list_blocking_reasons(plan, preparation.summaries),
    ]
    scan_counts = {}
    if plan.is_set("data.images"):
        from nigra.cli.check.scans import count_scanned_participants

        try:
            scan_counts = count_scanned_participants(plan, cores)
        except InputError as error:
            errors.append(str(error))
    if list_saved_models(plan):
        print_lines(describe_validations(plan, preparation.summaries))
    else:
        print_lines(describe_downloads(plan, preparation.summaries))
        print_lines(describe_analyses(plan, preparation.summaries, scan_counts))
        if directory := plan.settings["predict"]["models"]:
            print_lines(["", f"predict and validate cannot run: {directory} has no saved model."])
    # The preparation is given absolute paths, and may repeat a problem of a table.
    return [error.replace(f"{Path.cwd()}{os.sep}", "") for error in errors]
