"""The inputs of the rules that gather the steps' results: targets, pages and run records."""

from collections.abc import Mapping
from dataclasses import dataclass

from nigra.cohorts.registry import COHORT_TABLES
from nigra.exceptions import InputError
from nigra.planning.checkpoints import COMPARISON_WILDCARD, CheckpointReader, RuleGraph
from nigra.planning.inference_inputs import InferenceInputs
from nigra.planning.registry import (
    ANALYSES,
    COHORT_IMPORT,
    CROSS_ANALYSIS,
    DOWNLOAD_SETTINGS,
    FEATURES,
    MODEL_ANALYSES,
    PREDICT,
    VALIDATE,
)
from nigra.planning.run_records import RunRecorder
from nigra.planning.workflow_plan import WorkflowPlan, format_alternatives
from nigra.runtime.pages import INDEX


def _is_imaging_analysis(analysis: str) -> bool:
    return set(ANALYSES[analysis].source_settings) <= {"data.images"}


# Imaging comes first, since its checkpoints must be waited for before any other.
SECTION_ORDER = sorted(ANALYSES, key=_is_imaging_analysis, reverse=True)


@dataclass(frozen=True)
class StepInputs:
    """Resolves the outputs that the registry names to paths.

    A page or the cross-analysis gets the result `name` of `step` under the key `<step>_<name>`.
    Methods that depend on a checkpoint wait for it, so call them from input functions.
    """

    plan: WorkflowPlan
    graph: RuleGraph
    checkpoint_reader: CheckpointReader
    recorder: RunRecorder

    @property
    def inference(self) -> InferenceInputs:
        """The models and the imports of the targets predict and validate."""
        return InferenceInputs(self.plan, self.graph, self.checkpoint_reader)

    def validate_registry(self) -> None:
        """Raise LookupError if the registry names a rule or an output that does not exist."""
        rule_names = self.graph.list_outputs().keys()
        for spec in ANALYSES.values():
            rules = {*spec.input_settings, *spec.checkpoints, *spec.optional_rules}
            if spec.model_files:
                rules.add(spec.predict_rule)
            if missing_rules := rules - rule_names:
                raise LookupError(f"The spec of {spec.name} needs the rule {min(missing_rules)}.")
            for outputs in (spec.preparation_results, spec.results, spec.cross_analysis_results):
                for output in outputs.values():
                    self.graph.get_output(*output.split("."))

    def validate_target(self, name: str) -> None:
        """Raise InputError if the analysis `name` lacks inputs or would replace a protected model.

        For INDEX, check the model of each available analysis.
        """
        if name == INDEX:
            for analysis in filter(self.plan.is_available, MODEL_ANALYSES):
                self.recorder.protect_model(analysis)
        else:
            self.require_inputs(name)
            self.recorder.protect_model(name)

    def require_inputs(self, analysis: str) -> None:
        """Raise InputError if `analysis` has no source, or can use only T1 scans and has none."""
        self.plan.require_inputs(analysis)
        needs_t1_scans = not ANALYSES[analysis].source_settings
        if needs_t1_scans and not self.checkpoint_reader.has_t1_source(analysis):
            raise InputError(self.plan.describe_missing_inputs(analysis))

    def get_results(self, analysis: str) -> dict[str, str]:
        """Return the paths of the results of `analysis`, by name."""
        return self._resolve_outputs(analysis, ANALYSES[analysis].results)

    def get_cohort_inputs(self, *table_names: str) -> dict[str, str]:
        """Return `plan.get_feature_inputs(*table_names)` and the import's summary, `imported`."""
        if not self.plan.has_participants:
            return {}
        summary_path = self.graph.get_output("import_cohorts", "summary")
        return self.plan.get_feature_inputs(*table_names) | {"imported": summary_path}

    def list_feature_targets(self) -> list[str]:
        """Return the inputs of the target features, or raise InputError if there are none."""
        paths = []
        if self.plan.has_participants:
            paths += [*self._list_feature_outputs(), self.plan.get_record_path(FEATURES.name)]
        if self.plan.is_set("lipids.table"):
            paths.append(self.graph.get_output("import_lipids", "lipids"))
        if not paths:
            settings = format_alternatives((*DOWNLOAD_SETTINGS, "data.scores", "data.participants"))
            raise InputError(
                f"The target features needs the setting {settings}, or else lipids.table."
            )
        return paths

    def list_tracked_tables(self) -> list[str]:
        """Return the imported tables whose rows change tracking compares."""
        paths = list(self.plan.feature_paths.values()) if self.plan.has_participants else []
        if self.plan.is_set("lipids.table"):
            paths += [self.graph.get_output("import_lipids", key) for key in ("lipids", "clinical")]
        return paths

    def get_section_inputs(self, analysis: str, page: str) -> dict[str, str]:
        """Return what `page`, an analysis or INDEX, shows of `analysis`.

        The index omits an analysis without data, and shows only the preparation of one that is
        skipped. On its own page an analysis must run, or fail with the reason.
        """
        is_requested = page == analysis
        if is_requested:
            self.require_inputs(analysis)
        elif page != INDEX:
            return {}
        if not (self.checkpoint_reader.has_data(analysis) or is_requested):
            return {}
        paths = self._resolve_outputs(analysis, ANALYSES[analysis].preparation_results)
        if self._is_planned(analysis, is_requested):
            paths |= self.get_results(analysis) | {"record": self.plan.get_record_path(analysis)}
        return _prefix_keys(analysis, paths)

    def get_shared_page_inputs(self, page: str) -> dict[str, str]:
        """Return the inputs of `page`, an analysis or INDEX, that belong to no analysis."""
        if page == VALIDATE.name:
            return self._get_validation_page_inputs()
        is_index = page == INDEX
        paths: dict[str, str] = {}
        if self.plan.has_participants and (is_index or ANALYSES[page].shows_cohort):
            paths["features_record"] = self.plan.get_record_path(FEATURES.name)
            paths |= self.get_cohort_inputs()
            paths["participants"] = self.plan.feature_paths["participants"]
            if self.plan.has_scores:
                paths["scores"] = self.plan.feature_paths["scores"]
            if self.plan.has_scores and page in (INDEX, "prognosis"):
                paths["stages_summary"] = self.graph.get_output("features_stages", "summary")
        paths |= self._get_conversion_inputs(page)
        if is_index:
            paths["changes"] = self.graph.get_output("note_changes", "summary")
            paths["across_summary"] = self.graph.get_output("across", "summary")
            paths["across_record"] = self.plan.get_record_path(CROSS_ANALYSIS.name)
        return paths

    def get_explorer_inputs(self, analysis: str, page: str) -> dict[str, str]:
        """Return what the interactive version of `page` shows of `analysis`."""
        if page not in (INDEX, analysis):
            return {}
        paths = self.get_section_inputs(analysis, page)
        return paths | self.get_cohort_inputs() | self._get_conversion_inputs(analysis)

    def get_cross_analysis_inputs(self) -> dict[str, str]:
        """Return the cohort's tables, and the results of the analyses that run."""
        paths: dict[str, str] = {}
        for analysis in SECTION_ORDER:
            outputs = ANALYSES[analysis].cross_analysis_results
            if outputs and self.checkpoint_reader.has_data(analysis) and self._is_planned(analysis):
                paths |= _prefix_keys(analysis, self._resolve_outputs(analysis, outputs))
                if _is_imaging_analysis(analysis):
                    paths |= self._get_conversion_inputs(analysis)
        if self.plan.has_participants:
            paths["participants"] = self.plan.feature_paths["participants"]
        if self.plan.has_scores:
            paths["scores"] = self.plan.feature_paths["scores"]
        return paths | self.get_cohort_inputs()

    def list_predictions(self) -> list[str]:
        """Return the outputs of the predict rules that have both a saved model and data."""
        specs = self.inference.select_applicable_models(PREDICT.name)
        return self._list_outputs([spec.predict_rule for spec in specs])

    def get_validations(self) -> dict[str, str]:
        """Return the summary of each validate rule that has a saved model and data, by analysis."""
        specs = self.inference.select_applicable_models(VALIDATE.name)
        return {spec.name: self.graph.get_output(spec.validate_rule, "summary") for spec in specs}

    def list_record_inputs(self, step: str) -> list[str]:
        """Return the files that must be complete before the run record of `step` is written."""
        if step == FEATURES.name:
            return self._list_feature_outputs()
        if step == CROSS_ANALYSIS.name:
            return self._list_outputs(["across"])
        if step == PREDICT.name:
            return self.list_predictions()
        if step == VALIDATE.name:
            # The record's params read the checkpoints that this call waits for.
            return [*self.get_validations().values(), *self._list_outputs(["validate_summary"])]
        paths = []
        if self.plan.has_participants and COHORT_IMPORT in self.plan.list_imports(step):
            paths.append(self.plan.get_record_path(FEATURES.name))
        paths += self.get_results(step).values()
        if step in MODEL_ANALYSES:
            paths.append(self.plan.get_audit_path(step))
        return paths

    def list_obsolete_results(self, step: str) -> list[str]:
        """Return the results of `step` that a run with other settings may have left."""
        if step == FEATURES.name:
            names = [name for name in COHORT_TABLES if name not in self.plan.feature_paths]
            stage_paths = [] if self.plan.has_scores else self._list_stage_outputs()
            return [*map(self.plan.get_feature_path, names), *(f"{path}" for path in stage_paths)]
        if step == PREDICT.name:
            current_paths = self.list_predictions()
            paths = self._list_outputs([spec.predict_rule for spec in MODEL_ANALYSES.values()])
            return [f"{path}" for path in paths if path not in current_paths]
        if step == VALIDATE.name:
            names = sorted(MODEL_ANALYSES.keys() - self.get_validations().keys())
            paths = self._list_outputs([ANALYSES[name].validate_rule for name in names])
            return [f"{path}" for path in paths]
        rules = ANALYSES[step].optional_rules if step in ANALYSES else {}
        disabled_rules = [rule for rule in rules if not self.plan.is_rule_enabled(step, rule)]
        return [f"{path}" for path in self._list_outputs(disabled_rules)]

    def _list_feature_outputs(self) -> list[str]:
        stage_paths = self._list_stage_outputs() if self.plan.has_scores else []
        return [*self.plan.feature_paths.values(), *stage_paths]

    def _list_stage_outputs(self) -> list[str]:
        keys = ("stages", "milestones", "summary")
        return [self.graph.get_output("features_stages", key) for key in keys]

    def _get_validation_page_inputs(self) -> dict[str, str]:
        paths = {
            "validate_summary": self.graph.get_output("validate_summary", "summary"),
            "validate_record": self.plan.get_record_path(VALIDATE.name),
        }
        return paths | self.inference.redirect_inputs(self.get_cohort_inputs())

    def _is_planned(self, analysis: str, is_requested: bool = False) -> bool:
        """Return whether `analysis`, which has data, is required or passes its checkpoints."""
        spec = ANALYSES[analysis]
        is_required = is_requested or (
            spec.required_if is not None and self.plan.is_satisfied(spec.required_if)
        )
        if is_required and not spec.waits_if_required:
            return True
        return not self.checkpoint_reader.find_skip_reason(spec.checkpoints) or is_required

    def _get_conversion_inputs(self, page: str) -> dict[str, str]:
        """Return the summary of the image import if `page`, an analysis or INDEX, shows scans."""
        if self.plan.is_set("data.images") and (
            page == INDEX
            or _is_imaging_analysis(page)
            or self.checkpoint_reader.has_t1_source(page)
        ):
            return {"converted": self.graph.get_output("convert_images", "summary")}
        return {}

    def _resolve_outputs(self, analysis: str, outputs: Mapping[str, str]) -> dict[str, str]:
        """Return the paths of `outputs` in the main grid, without those of disabled rules."""
        paths = {}
        for name, output in outputs.items():
            rule, key = output.split(".")
            if self.plan.is_rule_enabled(analysis, rule):
                paths[name] = get_main_grid_path(self.graph.get_output(rule, key))
        return paths

    def _list_outputs(self, rules: list[str]) -> list[str]:
        outputs = self.graph.list_outputs()
        return [path for rule in rules for path in outputs[rule]]


def get_main_grid_path(pattern: str) -> str:
    """Return the path that the output `pattern` has in fusion's main grid, not a comparison."""
    # Any other path is returned as it is, since Snakemake's subclass of str knows its rule.
    return pattern.replace(COMPARISON_WILDCARD, "") if COMPARISON_WILDCARD in pattern else pattern


def _prefix_keys(step: str, paths: Mapping[str, str]) -> dict[str, str]:
    return {f"{step}_{name}": path for name, path in paths.items()}
