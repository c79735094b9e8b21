"""What the targets predict and validate read: the saved models, and separately imported tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nigra.core.modeling.model_files import find_model_directory
from nigra.exceptions import InputError
from nigra.planning.checkpoints import CheckpointReader, RuleGraph
from nigra.planning.registry import ANALYSES, IMAGE_IMPORT, MODEL_ANALYSES
from nigra.planning.specs import AnalysisSpec
from nigra.planning.workflow_plan import WorkflowPlan, format_alternatives
from nigra.runtime.archive import read_optional_json

_DIRECTORY = "inference"
# Each of these has a copy `predict_<rule>` that writes under `_DIRECTORY`.
_REDIRECTED_RULES = ("import_cohorts", "import_lipids", "features_stages")


@dataclass(frozen=True)
class InferenceInputs:
    """Keeps inference apart from a training run in the same results directory."""

    plan: WorkflowPlan
    graph: RuleGraph
    checkpoint_reader: CheckpointReader

    def redirect_outputs(self, paths: Mapping[str, str]) -> dict[str, str]:
        """Return `paths`, which are in the results directory, under its directory inference."""
        root = self.plan.results_directory
        return {
            key: (root / _DIRECTORY / Path(path).relative_to(root)).as_posix()
            for key, path in paths.items()
        }

    def redirect_inputs(self, paths: Mapping[str, str]) -> dict[str, str]:
        """Return `paths`, with the outputs of the table imports replaced by their copies."""
        outputs = self.graph.list_outputs()
        imported = {f"{path}" for rule in _REDIRECTED_RULES for path in outputs.get(rule, ())}
        redirected = {key: path for key, path in paths.items() if f"{path}" in imported}
        return dict(paths.items()) | self.redirect_outputs(redirected)

    def select_applicable_models(self, target: str) -> list[AnalysisSpec]:
        """Return the analyses that have both a saved model and data.

        Raises InputError, which names `target`, if there is none, or if the target would replace
        the scans of a training run.
        """
        directory = self.plan.settings["predict"]["models"]
        if not (specs := self._list_saved_models()):
            detail = (
                f" {directory} holds no saved model. A small cohort's model is saved in "
                "results/private/models, and a replaced model is moved to results/archive."
            )
            raise InputError(
                f"The target {target} needs the setting predict.models: the results/models "
                f"directory of an earlier run.{detail if directory else ''}"
            )
        if any(IMAGE_IMPORT in self.plan.list_imports(spec.name) for spec in specs):
            self._protect_scans(target)
        if applicable := [spec for spec in specs if self.checkpoint_reader.has_data(spec.name)]:
            return applicable
        requirements = "; ".join(
            f"for {spec.name}, {format_alternatives(spec.source_settings)}" for spec in specs
        )
        raise InputError(f"The target {target} needs data for a saved model: {requirements}.")

    def describe_models_without_data(self) -> dict[str, str]:
        """Return which setting each saved model without data needs, by analysis."""
        return {
            spec.name: f"It needs the setting {format_alternatives(spec.source_settings)}."
            for spec in self._list_saved_models()
            if not self.checkpoint_reader.has_data(spec.name)
        }

    def _list_saved_models(self) -> list[AnalysisSpec]:
        directory = self.plan.settings["predict"]["models"]
        return [s for s in MODEL_ANALYSES.values() if find_model_directory(directory, s.name)]

    def _protect_scans(self, target: str) -> None:
        """Converted and registered scans are shared with training, since they can take days."""
        images = self.plan.settings["data"]["images"]
        for analysis in ANALYSES:
            record = read_optional_json(Path(self.plan.get_record_path(analysis)))
            trained = record and record["settings"].get("data", {}).get("images")
            if images and trained and Path(trained).resolve() != Path(images).resolve():
                raise InputError(
                    f"The target {target} would replace the scans of the {analysis} results in "
                    f"{self.plan.results_directory}, which came from {trained}, with those of "
                    f"{images}. Run it in another directory, with --directory."
                )
