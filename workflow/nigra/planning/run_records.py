"""The content of each step's run.json, and the protection of the model in predict.models."""

from dataclasses import dataclass
from typing import Any

from nigra.core.config_schema import TABLE_SETTINGS
from nigra.exceptions import InputError
from nigra.planning.code_digests import CodeDigests
from nigra.planning.config import Settings
from nigra.planning.input_digests import InputDigests
from nigra.planning.registry import COHORT_IMPORT, IMAGE_IMPORT, STEPS
from nigra.planning.workflow_plan import WorkflowPlan


@dataclass(frozen=True)
class RunRecorder:
    """Builds the run records of `plan` from its `input_digests` and `code_digests`."""

    plan: WorkflowPlan
    input_digests: InputDigests
    code_digests: CodeDigests

    def build_record(self, step: str) -> dict[str, Any]:
        """Return the `settings`, `code` digests and `inputs` digests that `step` depends on.

        It holds nothing else, so that it changes only when the step's results may.
        """
        spec, imports = STEPS[step], self.plan.list_imports(step)
        sections = ["seed", "simulation"] if self.plan.is_demo and imports else []
        sections += [section for source in imports for section in source.config_sections]
        sections += spec.config_sections
        read_settings = set[str]().union(
            *(source.input_settings for source in imports), *spec.input_settings.values()
        )
        inputs = [
            entry
            for entry in self.plan.input_paths
            if entry.setting in read_settings or entry.setting.partition(".")[0] in sections
        ]
        settings: Settings = self.plan.get_cohort_settings() if COHORT_IMPORT in imports else {}
        settings |= {section: self.plan.settings[section] for section in sections}
        data = self._get_data_paths() if IMAGE_IMPORT in imports else settings.get("data", {})
        if data := data | self.plan.get_table_settings(inputs):
            settings["data"] = data
        return {
            "settings": settings,
            "code": {
                name: self.code_digests.hash_script(name) for name in self._list_scripts(step)
            },
            "inputs": {entry.name: self.input_digests.hash_input(entry) for entry in inputs},
        }

    def protect_model(self, analysis: str) -> None:
        """Raise InputError if fitting `analysis` would replace the model in predict.models.

        Cluster jobs skip the check, which the main process made before submitting them.
        """
        store = self.plan.get_model_store(analysis)
        if (
            not self.plan.is_cluster_job
            and store.is_protected()
            and store.needs_refit(self.build_record(analysis))
        ):
            raise InputError(store.describe_conflict())

    def _get_data_paths(self) -> Settings:
        data = self.plan.settings["data"]
        return {name: path for name, path in data.items() if name not in TABLE_SETTINGS}

    def _list_scripts(self, step: str) -> list[str]:
        scripts = []
        for source in self.plan.list_imports(step):
            scripts.append(source.script)
            if self.plan.is_demo:
                scripts.append(source.simulation_script)
        if directory := STEPS[step].script_directory:
            scripts += self.code_digests.list_scripts(directory)
        return scripts
