"""`nigra [TARGET...]`: run the workflow, and end with its verdicts or its errors."""

import sys

from nigra.cli.config_names import DEFAULT_CONFIG_NAME, describe_review_marks
from nigra.cli.configuration import diagnose_settings, suggest_working_directory
from nigra.cli.console import print_lines
from nigra.cli.run.arguments import Invocation, parse_invocation
from nigra.cli.run.displays import create_display
from nigra.cli.run.failures import describe_failures
from nigra.cli.run.monitor import RunMonitor, run_monitored
from nigra.cli.run.verdicts import describe_results
from nigra.exceptions import InputError
from nigra.planning.registry import MODEL_ANALYSES
from nigra.planning.workflow_plan import WorkflowPlan

_NO_PROGRESS_OPTION = "--no-progress"


def run_command(arguments: list[str]) -> int:
    """Run Snakemake with `arguments`, and return its exit status."""
    invocation = parse_invocation(
        [
            "--help" if argument == "--snakemake-help" else argument
            for argument in arguments
            if argument != _NO_PROGRESS_OPTION
        ]
    )
    options = invocation.options
    shows_progress = not (_NO_PROGRESS_OPTION in arguments or invocation.needs_snakemake_output)
    if not (invocation.executes_jobs and shows_progress):
        sys.stderr.write(invocation.parser_output)
    plan = _load_plan(invocation)
    if not invocation.executes_jobs or options.quiet:
        monitor = RunMonitor(None)
        if not run_monitored(invocation, monitor):
            return _report_failure(invocation, monitor)
        if invocation.executes_jobs:
            print_lines(describe_review_marks(options.configfile), sys.stderr)
        return 0

    if plan.is_demo:
        reason = "No input is set" if options.configfile else f"There is no {DEFAULT_CONFIG_NAME}"
        note = f"{reason}, so this is the demo on simulated data. For real data: nigra init PATH"
        print_lines([note], sys.stderr)
    monitor = RunMonitor(create_display(not options.nocolor) if shows_progress else None)
    if not run_monitored(invocation, monitor):
        return _report_failure(invocation, monitor)

    is_partial = options.until or options.omit_from or options.allowed_rules or options.batch
    results_directory = (invocation.working_directory / plan.results_directory).absolute()
    if shows_progress and not monitor.total_count:
        print_lines(["Nothing to be done: the results are up to date."], sys.stderr)
    review_lines = describe_review_marks(options.configfile)
    print_lines(
        describe_results(results_directory, options.targets, bool(is_partial), review_lines)
    )
    return 0


def _report_failure(invocation: Invocation, monitor: RunMonitor) -> int:
    """Print the errors that `monitor` recorded as the last lines, and return the exit status."""
    lines = ["", f"Full log: {monitor.log_path}"] if monitor.log_path else []
    if monitor.is_interrupted:
        lines.append("Interrupted. Run the same command to resume.")
    else:
        failures = monitor.failures.values()
        messages = describe_failures(failures, monitor.errors, invocation.working_directory)
        model_jobs = {f"predict_{name}" for name in MODEL_ANALYSES}
        if any(job.name in model_jobs for job in failures):
            lines.append("A saved model failed. predict applies any others regardless.")
        lines += [f"error: {message}" for message in messages]
    print_lines(lines, sys.stderr)
    return 1


def _load_plan(invocation: Invocation) -> WorkflowPlan:
    """Return the plan of `invocation`, or raise InputError with every invalid setting."""
    overrides = invocation.load_overrides()
    settings, errors = diagnose_settings(overrides, invocation.working_directory)
    if errors or settings is None:
        errors = suggest_working_directory(overrides, invocation.options.configfile, errors)
        raise InputError("\nerror: ".join(errors))
    return WorkflowPlan(settings)
