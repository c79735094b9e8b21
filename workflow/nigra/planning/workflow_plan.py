"""What the settings alone decide: which steps can run, and which tables and pages they have."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nigra.cohorts.registry import COHORTS, CUSTOM_COHORT, list_feature_tables
from nigra.core.config_schema import TABLE_SETTINGS
from nigra.exceptions import InputError
from nigra.planning.config import (
    InputPath,
    Settings,
    get_setting,
    is_demo,
    list_input_paths,
)
from nigra.planning.registry import (
    ANALYSES,
    COHORT_IMPORT,
    IMAGE_IMPORT,
    MODEL_ANALYSES,
    RULE_INPUT_SETTINGS,
    STEPS,
)
from nigra.planning.specs import Condition, ImportSpec, InputKind
from nigra.runtime.model_store import ModelStore
from nigra.runtime.pages import INDEX, format_explorer_path, format_report_path
from nigra.tables.columns.vocabulary import identify_group

_SIMULATED_SETTINGS = ("data.ppmi", "data.pdbp", "data.images")
# A smaller demo would have too few patients for the lipid analysis.
_MIN_DEMO_PARTICIPANTS_FOR_LIPIDS = 100


@dataclass(frozen=True)
class WorkflowPlan:
    """The consequences of `settings`, which `config.resolve_settings` has validated.

    `is_cluster_job` is true in the Snakemake process that plans a single job on a cluster node.
    """

    settings: Settings
    is_cluster_job: bool = False

    @cached_property
    def is_demo(self) -> bool:
        """Whether the run simulates its inputs."""
        return is_demo(self.settings)

    @property
    def results_directory(self) -> Path:
        """The results directory, relative to the working directory."""
        return Path("results/demo" if self.is_demo else "results")

    @cached_property
    def input_paths(self) -> list[InputPath]:
        """The files and directories that the settings name."""
        return list_input_paths(self.settings)

    def is_set(self, setting: str) -> bool:
        """Return whether `setting` is not null, false or empty, or the demo simulates its input."""
        if self.is_demo and setting == "lipids.table":
            return self.settings["simulation"]["people"] >= _MIN_DEMO_PARTICIPANTS_FOR_LIPIDS
        is_simulated = self.is_demo and setting in _SIMULATED_SETTINGS
        return is_simulated or bool(get_setting(self.settings, setting))

    def is_satisfied(self, condition: Condition) -> bool:
        """Return whether the settings satisfy `condition`."""
        return (
            all(map(self.is_set, condition.all_of))
            and (not condition.any_of or any(map(self.is_set, condition.any_of)))
            and not any(map(self.is_set, condition.none_of))
        )

    @cached_property
    def downloads(self) -> list[str]:
        """The names of the cohorts whose downloads are imported, in order of priority."""
        return [name for name, cohort in COHORTS.items() if self.is_set(cohort.config_key)]

    @property
    def fusion_cohorts(self) -> list[str]:
        """The cohorts whose participants are clustered. Further downloads only replicate."""
        return [*self.downloads[:1], CUSTOM_COHORT]

    @property
    def discovery_cohort(self) -> str | None:
        """The cohort in which the progression subtypes are fitted, if there is one."""
        if self.is_set("progression.visits"):
            return CUSTOM_COHORT
        settings = ANALYSES["progression"].source_settings
        downloads = (name for name in self.downloads if COHORTS[name].config_key in settings)
        return next(downloads, CUSTOM_COHORT if self.is_set("data.scores") else None)

    @property
    def item_cohorts(self) -> list[str]:
        """The imported cohorts that a progression model scores, besides progression.visits."""
        has_only_scores = self.is_set("data.scores") and not self.is_set("progression.visits")
        return self.downloads or ([CUSTOM_COHORT] if has_only_scores else [])

    @property
    def imported_visits(self) -> str | None:
        """The path in progression.visits, if the cohort import reads it in place of data.scores.

        Beside PPMI it is not imported, since it may have PPMI's identifiers.
        """
        is_replaced = self.is_set("data.scores") or self.is_set("data.ppmi")
        return None if is_replaced else self.settings["progression"]["visits"]

    @property
    def has_scores(self) -> bool:
        """Whether the cohort import has a source of clinical scores."""
        return "scores" in self.feature_paths

    @property
    def has_participants(self) -> bool:
        """Whether the cohort import has any source, and so runs."""
        return bool(self.downloads) or self.has_scores or self.is_set("data.participants")

    @cached_property
    def feature_paths(self) -> dict[str, str]:
        """The paths of the tables that the cohort import writes, by table name."""
        has_visits = self.is_set("data.scores") or bool(self.imported_visits)
        names = list_feature_tables(self.downloads, has_visits)
        return {name: self.get_feature_path(name) for name in names}

    def get_feature_path(self, table_name: str) -> str:
        """Return the path of the feature table `table_name`, whether or not this run writes it."""
        return f"{self.results_directory}/features/{table_name}.parquet"

    def get_feature_inputs(self, *table_names: str) -> dict[str, str]:
        """Return the paths of those of `table_names` that are imported, keyed `<name>_table`."""
        return {
            f"{name}_table": path
            for name, path in self.feature_paths.items()
            if name in table_names and self.has_participants
        }

    def get_cohort_settings(self) -> Settings:
        """Return the settings of the cohort import: `data`, reduced to its paths, and `cohort`."""
        data = {
            name: path
            for name, path in self.settings["data"].items()
            if f"data.{name}" in COHORT_IMPORT.input_settings
        }
        return {"data": data, "cohort": self.settings["cohort"]}

    def list_rule_inputs(self, rule: str) -> list[InputPath]:
        """Return those of `input_paths` that the rule named `rule` reads."""
        settings = set(RULE_INPUT_SETTINGS[rule])
        if rule == COHORT_IMPORT.rule and not self.imported_visits:
            settings.remove("progression.visits")
        return [entry for entry in self.input_paths if entry.setting in settings]

    def get_table_settings(self, inputs: list[InputPath]) -> dict[str, Any]:
        """Return the settings that say how to read a table, or none if `inputs` has no table."""
        if any(entry.kind in (InputKind.TABLE, InputKind.VISITS) for entry in inputs):
            return {name: self.settings["data"][name] for name in TABLE_SETTINGS}
        return {}

    def get_table_arguments(self, rule: str) -> dict[str, Any]:
        """Return the arguments of `TableSettings` for the user's tables that `rule` reads."""
        arguments = self.get_table_settings(self.list_rule_inputs(rule))
        groups = self.settings["fusion"]["groups"]
        if arguments and (labels := [label for label in groups if not identify_group(label)]):
            arguments["extra_groups"] = labels
        if "data.dictionary" in RULE_INPUT_SETTINGS[rule] and self.is_set("data.dictionary"):
            arguments["dictionary"] = self.settings["data"]["dictionary"]
        return arguments

    def list_imports(self, step: str) -> list[ImportSpec]:
        """Return the imports that `step` reads under these settings."""
        imports = STEPS[step].imports
        return [spec for spec, condition in imports.items() if self.is_satisfied(condition)]

    def has_source(self, analysis: str) -> bool:
        """Return whether any of the source settings of `analysis` is set."""
        return any(map(self.is_set, ANALYSES[analysis].source_settings))

    def may_use_t1_scans(self, analysis: str) -> bool:
        """Return whether `analysis` uses the T1 scans that the image import may find."""
        return ANALYSES[analysis].accepts_t1_scans and IMAGE_IMPORT in self.list_imports(analysis)

    def is_available(self, analysis: str) -> bool:
        """Return whether `analysis` may run, as far as is known before any checkpoint."""
        return self.has_source(analysis) or self.may_use_t1_scans(analysis)

    def is_rule_enabled(self, analysis: str, rule: str) -> bool:
        """Return False if `rule` is an optional rule of `analysis` whose condition fails."""
        return self.is_satisfied(ANALYSES[analysis].optional_rules.get(rule, Condition()))

    def require_inputs(self, analysis: str) -> None:
        """Raise InputError, naming the settings to set, unless `analysis` is available."""
        if not self.is_available(analysis):
            raise InputError(self.describe_missing_inputs(analysis))

    def describe_missing_inputs(self, analysis: str) -> str:
        """Return the error message for the target `analysis` when it has nothing to analyze."""
        spec = ANALYSES[analysis]
        if not spec.source_settings:
            return (
                f"The target {analysis} needs T1 scans in the setting data.images. If it is set, "
                f"{self.results_directory}/bids/series.tsv says why no series was classified as T1."
            )
        alternative = ", or T1 scans in data.images" if spec.accepts_t1_scans else ""
        settings = format_alternatives(spec.source_settings)
        return f"The target {analysis} needs the setting {settings}{alternative}."

    def list_target_pages(self, name: str) -> list[str]:
        """Return the pages that the target of the analysis `name`, or of INDEX, writes."""
        analyses = filter(self.is_available, ANALYSES) if name == INDEX else [name]
        pages = [format_report_path(name)]
        if any(ANALYSES[analysis].has_explorer for analysis in analyses):
            pages.append(format_explorer_path(name))
        return [f"{self.results_directory}/{page}" for page in pages]

    def get_record_path(self, step: str) -> str:
        """Return the path of the run record of `step`."""
        return f"{self.results_directory}/{step}/run.json"

    def get_audit_path(self, analysis: str) -> str:
        """Return the path of the disclosure audit that is written with the model of `analysis`."""
        return f"{self.results_directory}/{analysis}/work/model/audit.json"

    def get_model_store(self, step: str) -> ModelStore:
        """Return the store of the model of `step`. It has no files if `step` fits no model."""
        file_names = MODEL_ANALYSES[step].model_files if step in MODEL_ANALYSES else ()
        predict_directory = self.settings["predict"]["models"]
        return ModelStore(self.results_directory, step, file_names, predict_directory)


def format_alternatives(names: tuple[str, ...]) -> str:
    """Return `names` as "a, b or c"."""
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
