"""The files of each step, and the archiving of those that were made from other inputs."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from nigra.planning.checkpoints import COMPARISON_WILDCARD
from nigra.planning.registry import ANALYSES, CROSS_ANALYSIS, FEATURES, PREDICT, STEPS, VALIDATE
from nigra.planning.run_records import RunRecorder
from nigra.runtime.archive import archive_files, is_same_cohort, read_optional_json
from nigra.runtime.pages import INDEX, format_report_path, list_page_exports, list_pages

type RuleOutputs = Mapping[str, Sequence[str]]


def list_result_names(results_directory: Path, step: str, rule_outputs: RuleOutputs) -> list[str]:
    """Return the names of the files that rules write directly in the directory of `step`.

    The user may keep other files there. `rule_outputs` has the output patterns of each rule.
    """
    paths = [
        Path(pattern.replace(COMPARISON_WILDCARD, ""))
        for pattern in _list_step_outputs(step, rule_outputs)
    ]
    names = {path.name for path in paths if path.parent == results_directory / step}
    return sorted({"run.json", *names})


def list_step_files(results_directory: Path, step: str, rule_outputs: RuleOutputs) -> list[Path]:
    """Return the existing results, record and pages of `step`, without work and per-scan files.

    `rule_outputs` has the output patterns of each rule, relative to the working directory.
    """
    patterns = dict.fromkeys(
        pattern.replace(COMPARISON_WILDCARD, directory)
        for pattern in _list_step_outputs(step, rule_outputs)
        for directory in ("", "comparisons/*/")
    )
    paths = [
        path for pattern in patterns if "/work/" not in pattern for path in Path().glob(pattern)
    ]
    paths += [results_directory / step / "run.json", *list_pages(results_directory, step)]
    return list(filter(Path.is_file, paths))


def archive_earlier_results(
    recorder: RunRecorder,
    rule_outputs: RuleOutputs,
    planned_outputs: Iterable[str],
    *,
    has_succeeded: bool,
) -> dict[str, Path]:
    """Move the results and models that were made from other inputs than this run's to archive/.

    Nothing moves after a run that only imported data, or after a successful predict or validate.

    Parameters
    ----------
    recorder : gives this run's record of each step.
    rule_outputs : the output patterns of each rule.
    planned_outputs : the outputs of this run's jobs, which stay.
    has_succeeded : whether the run succeeded. If not, only models may move.

    Returns
    -------
    The new archive directory of each step that had files to move.
    """
    plan, planned_paths = recorder.plan, set(map(Path, planned_outputs))
    results_directory = plan.results_directory
    planned_directories = {
        path.relative_to(results_directory).parts[0]
        for path in planned_paths
        if results_directory in path.parents
    }
    if VALIDATE.name in planned_directories:
        planned_directories.discard("report")
    if planned_directories.isdisjoint([*ANALYSES, "report"]):
        return {}
    if has_succeeded and not planned_directories.isdisjoint([PREDICT.name, VALIDATE.name]):
        return {}
    archive_directories = {}
    for step in (FEATURES.name, *ANALYSES):
        record = recorder.build_record(step)
        stored_record = read_optional_json(Path(plan.get_record_path(step)))
        paths = plan.get_model_store(step).find_outdated_files(record, has_succeeded)
        if has_succeeded and stored_record and not is_same_cohort(stored_record, record):
            outdated_paths = [
                *list_step_files(results_directory, step, rule_outputs),
                *list_step_files(results_directory, CROSS_ANALYSIS.name, rule_outputs),
                *list_pages(results_directory, INDEX),
            ]
            outdated_paths += [
                path
                for name in (step, INDEX)
                if results_directory / format_report_path(name) not in planned_paths
                for path in list_page_exports(results_directory, name)
            ]
            paths += [path for path in outdated_paths if path not in planned_paths]
        if directory := archive_files(paths, results_directory, step):
            archive_directories[step] = directory
    return archive_directories


def _list_step_outputs(step: str, rule_outputs: RuleOutputs) -> list[str]:
    return [
        pattern
        for rule, patterns in rule_outputs.items()
        if rule.startswith(f"{step}_") or rule in STEPS[step].other_rules
        for pattern in patterns
    ]
