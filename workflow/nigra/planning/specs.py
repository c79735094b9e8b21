"""The plain-data types with which `registry` describes the steps of the workflow.

A setting is named by its dotted path in the configuration, as in `fusion.views`. An output is
named by its rule and its key, as in `fusion_axes.summary`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto


class InputKind(Enum):
    """What a path setting names, which decides how it is validated and hashed."""

    TABLE = auto()
    # A table, a directory of tables or a BIDS dataset.
    VISITS = auto()
    DOWNLOAD = auto()
    DIRECTORY = auto()
    IMAGES = auto()
    MODELS = auto()


@dataclass(frozen=True, kw_only=True)
class Condition:
    """A condition on which settings are set: not null, false or empty. The default always holds."""

    all_of: tuple[str, ...] = ()
    any_of: tuple[str, ...] = ()
    none_of: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ImportSpec:
    """A rule that converts the user's data for the analyses.

    Attributes
    ----------
    rule : the rule's name.
    script, simulation_script : its script, and the script that writes its input in the demo.
    input_settings : the path settings that it reads.
    config_sections : the sections of the configuration that it adds to a run record.
    """

    rule: str
    script: str
    simulation_script: str
    input_settings: Mapping[str, InputKind] = field(hash=False)
    config_sections: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class StepSpec:
    """A group of rules with one run record, `<name>/run.json`.

    Attributes
    ----------
    name : the directory under results/, and the prefix `<name>_` of the rules. No underscore.
    other_rules : the step's rules that lack that prefix.
    script_directory : the directory under workflow/scripts/ whose code the record covers.
    config_sections : the sections of the configuration that the record holds.
    imports : the imports that the step reads, each with the condition under which it does.
    input_settings : by rule, the path settings that the rule reads itself.
    """

    name: str
    other_rules: tuple[str, ...] = ()
    script_directory: str | None = None
    config_sections: tuple[str, ...] = ()
    imports: Mapping[ImportSpec, Condition] = field(default_factory=dict)
    input_settings: Mapping[str, Mapping[str, InputKind]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class AnalysisSpec(StepSpec):
    """A step with a target of its name and a section of the report.

    Attributes
    ----------
    source_settings : the analysis can run if any of these is set.
    accepts_t1_scans : it can also run on the T1 scans of the image import, if there are any.
    checkpoints : the checkpoints to wait for, in order. If the output `summary` of the last one
        has an `obstacle`, the index page shows the analysis as skipped.
    required_if : when an `obstacle` is an error instead, as it is for the analysis's own target.
    waits_if_required : whether to wait for the checkpoints even then. If so, a checkpoint that
        rewrites identical files reruns nothing; if not, a dry run shows every job.
    preparation_results : the outputs that its section gets, by name, even if it is skipped.
    results : the outputs that its section gets and its run record waits for, by name.
    cross_analysis_results : the outputs that the cross-analysis gets, by name.
    optional_rules : the rules that run only under a condition. Otherwise their outputs are
        omitted from the above, and deleted.
    shows_cohort : whether its page shows the cohort import.
    has_explorer : whether it has a private page of interactive plots.
    model_files : the files of its saved model, `<name>.json` first. A rule must write them and
        audit.json to `<name>/work/model/`, and the rules `predict_<name>` and `validate_<name>`
        apply them.
    predict_settings : those of its `input_settings` that the rule `predict_<name>` reads.
    """

    source_settings: tuple[str, ...] = ()
    accepts_t1_scans: bool = False
    checkpoints: tuple[str, ...] = ()
    required_if: Condition | None = None
    waits_if_required: bool = True
    preparation_results: Mapping[str, str] = field(default_factory=dict)
    results: Mapping[str, str]
    cross_analysis_results: Mapping[str, str] = field(default_factory=dict)
    optional_rules: Mapping[str, Condition] = field(default_factory=dict)
    shows_cohort: bool = False
    has_explorer: bool = False
    model_files: tuple[str, ...] = ()
    predict_settings: tuple[str, ...] = ()

    @property
    def predict_rule(self) -> str:
        """The name of the rule that applies the saved model."""
        return f"predict_{self.name}"

    @property
    def validate_rule(self) -> str:
        """The name of the rule that evaluates the saved model against observed outcomes."""
        return f"validate_{self.name}"
