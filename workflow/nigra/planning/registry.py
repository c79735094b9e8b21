"""The imports and analyses of the workflow, as plain data. docs/extending.md says how to add one.

No job imports this module, so an edit reruns only the rules whose inputs or params it changes.
"""

from dataclasses import replace

from nigra.cohorts.registry import COHORTS
from nigra.planning.specs import AnalysisSpec, Condition, ImportSpec, InputKind, StepSpec

DOWNLOAD_SETTINGS = tuple(cohort.config_key for cohort in COHORTS.values())
# The downloads with the longitudinal item responses that progression needs.
_ITEM_DOWNLOAD_SETTINGS = tuple(
    cohort.config_key for cohort in COHORTS.values() if {"items", "scores"} <= set(cohort.tables)
)

_ALWAYS = Condition()
_HAS_IMAGES = Condition(all_of=("data.images",))

COHORT_IMPORT = ImportSpec(
    rule="import_cohorts",
    script="cohorts/import_cohorts.py",
    simulation_script="simulate/downloads.py",
    input_settings=dict.fromkeys(DOWNLOAD_SETTINGS, InputKind.DOWNLOAD)
    | dict.fromkeys(["data.participants", "data.dictionary", "cohort"], InputKind.TABLE)
    | dict.fromkeys(["data.scores", "progression.visits"], InputKind.VISITS),
)
IMAGE_IMPORT = ImportSpec(
    rule="convert_images",
    script="images/convert.py",
    simulation_script="simulate/images.py",
    input_settings={"data.images": InputKind.IMAGES},
    config_sections=("images",),
)
LIPID_IMPORT = ImportSpec(
    rule="import_lipids",
    script="cohorts/import_lipids.py",
    simulation_script="simulate/lipids.py",
    input_settings=dict.fromkeys(
        ["data.participants", "lipids.table", "lipids.samples", "lipids.classes"], InputKind.TABLE
    ),
)

MORPHOMETRY = AnalysisSpec(
    name="morphometry",
    script_directory="morphometry",
    config_sections=("seed", "morphometry"),
    imports={IMAGE_IMPORT: _HAS_IMAGES},
    input_settings={
        "morphometry_atlases": {"data.atlases": InputKind.DIRECTORY},
        "morphometry_gather": {"morphometry.ratings": InputKind.TABLE},
        "morphometry_register": {"morphometry.labelled_heads": InputKind.DIRECTORY},
    },
    accepts_t1_scans=True,
    preparation_results={"atlases": "morphometry_atlases.summary"},
    results={
        "thickness": "morphometry_gather.thickness",
        "volumes": "morphometry_gather.volumes",
        "scans": "morphometry_gather.scans",
        "map_slices": "morphometry_atlases.map_slices",
        "summary": "morphometry_gather.summary",
    },
    cross_analysis_results={
        "thickness": "morphometry_gather.thickness",
        "volumes": "morphometry_gather.volumes",
        "scans": "morphometry_gather.scans",
    },
)

FUSION = AnalysisSpec(
    name="fusion",
    script_directory="fusion",
    config_sections=("seed", "fusion"),
    imports={
        COHORT_IMPORT: _ALWAYS,
        IMAGE_IMPORT: Condition(all_of=("data.images", "fusion.from_scans")),
    },
    input_settings={
        "fusion_prepare": {"fusion.views": InputKind.TABLE, "fusion.scales": InputKind.TABLE},
        "fusion_profiles": {"fusion.markers": InputKind.TABLE},
    },
    source_settings=("data.ppmi", "data.scores", "fusion.views"),
    accepts_t1_scans=True,
    checkpoints=("fusion_prepare",),
    # A download may lack the tables for fusion, but views that the user names must suffice.
    required_if=Condition(all_of=("fusion.views",)),
    preparation_results={"preparation": "fusion_prepare.summary"},
    results={
        "biotypes": "fusion_consensus.biotypes",
        "stability": "fusion_consensus.stability",
        "coassignment": "fusion_consensus.coassignment",
        "partitions": "fusion_consensus.partitions",
        "axes": "fusion_axes.axes",
        "components": "fusion_axes.components",
        "aligned": "fusion_axes.aligned",
        "consensus": "fusion_consensus.summary",
        "embedding": "fusion_axes.summary",
        "profiles": "fusion_profiles.profiles",
        "contrasts": "fusion_profiles.contrasts",
        "loadings": "fusion_profiles.loadings",
        "markers": "fusion_profiles.markers",
        "prepared": "fusion_prepare.prepared",
        "summary": "fusion_cluster_test.summary",
        "confidence": "fusion_resample.confidence",
        "resampling": "fusion_resample.summary",
        "profile_summary": "fusion_profiles.summary",
        "comparisons": "fusion_compare.summary",
        "course": "fusion_course.summary",
        "course_means": "fusion_course.means",
        "inference": "fusion_model.summary",
    },
    cross_analysis_results={
        "axes": "fusion_axes.axes",
        "confidence": "fusion_resample.confidence",
        "views": "fusion_prepare.views",
    },
    shows_cohort=True,
    has_explorer=True,
    model_files=("fusion.json",),
    predict_settings=("fusion.views",),
)

PROGRESSION = AnalysisSpec(
    name="progression",
    script_directory="progression",
    config_sections=("seed", "progression"),
    imports={COHORT_IMPORT: _ALWAYS},
    input_settings={
        "progression_prepare": {
            "progression.visits": InputKind.VISITS,
            "data.dictionary": InputKind.TABLE,
        }
    },
    source_settings=(*_ITEM_DOWNLOAD_SETTINGS, "data.scores", "progression.visits"),
    checkpoints=("progression_prepare",),
    required_if=Condition(all_of=("progression.visits",)),
    waits_if_required=False,
    preparation_results={"preparation": "progression_prepare.summary"},
    results={
        "subtypes": "progression_fit.subtypes",
        "coordinates": "progression_fit.coordinates",
        "trajectories": "progression_fit.trajectories",
        "preparation": "progression_prepare.summary",
        "space": "progression_fit.summary",
        "prediction": "progression_validate.summary",
        "evidence": "progression_evidence.summary",
        "pace": "progression_pace.summary",
        "rates": "progression_pace.rates",
        "biomarkers": "progression_biomarkers.summary",
        "time_courses": "progression_biomarkers.time_courses",
        "summary": "progression_summary.summary",
        "replication": "progression_replicate.summary",
        "pdbp_subtypes": "progression_replicate.subtypes",
        "stack": "progression_stack_scores.summary",
    },
    cross_analysis_results={
        "subtypes": "progression_fit.subtypes",
        "predictions": "progression_validate.predictions",
        "rates": "progression_pace.rates",
        "pdbp_subtypes": "progression_replicate.subtypes",
        "preparation": "progression_prepare.summary",
    },
    optional_rules={
        # Without another cohort, PDBP is the discovery cohort.
        "progression_replicate": Condition(
            all_of=("data.pdbp",), any_of=("data.ppmi", "progression.visits")
        ),
        "progression_stack_scores": Condition(all_of=("progression.stack",)),
    },
    shows_cohort=True,
    has_explorer=True,
    model_files=("progression.json",),
    predict_settings=("progression.visits", "data.dictionary"),
)

DATSCAN = AnalysisSpec(
    name="datscan",
    script_directory="datscan",
    config_sections=("seed", "datscan"),
    imports={COHORT_IMPORT: _ALWAYS, IMAGE_IMPORT: _HAS_IMAGES},
    source_settings=("data.images",),
    checkpoints=("convert_images", "datscan_check"),
    preparation_results={"preparation": "datscan_check.summary"},
    results={
        "summary": "datscan_summary.summary",
        "details": "datscan_summary.details",
        "predictions": "datscan_summary.predictions",
        "traversal": "datscan_summary.traversal",
        "latents": "datscan_encode.latents",
        "training": "datscan_encode.summary",
        "ratios": "datscan_visits.ratios",
        "matching": "datscan_visits.summary",
    },
    cross_analysis_results={
        "latents": "datscan_encode.latents",
        "training": "datscan_encode.summary",
        "cohort": "datscan_visits.cohort",
    },
    model_files=("datscan.json", "datscan_encoders.npz"),
)

LIPIDS = AnalysisSpec(
    name="lipids",
    other_rules=("import_lipids",),
    script_directory="lipids",
    config_sections=("seed", "lipids"),
    imports={
        COHORT_IMPORT: Condition(all_of=("data.ppmi",), none_of=("lipids.samples",)),
        LIPID_IMPORT: _ALWAYS,
    },
    source_settings=("lipids.table",),
    results={
        "imported": "import_lipids.summary",
        "preparation": "lipids_prepare.summary",
        "votes": "lipids_panel.votes",
        "importances": "lipids_panel.importances",
        "signatures": "lipids_panel.summary",
        "summary": "lipids_scores.summary",
        "frequencies": "lipids_frequencies.table",
        "panels": "lipids_frequencies.summary",
    },
    cross_analysis_results={
        "predictions": "lipids_scores.predictions",
        "imported": "import_lipids.summary",
        "clinical": "import_lipids.clinical",
    },
    model_files=("lipids.json",),
)

PROGNOSIS = AnalysisSpec(
    name="prognosis",
    script_directory="prognosis",
    config_sections=("seed", "prognosis", "trial"),
    imports={COHORT_IMPORT: _ALWAYS},
    input_settings={
        "prognosis_prepare": {"prognosis.events": InputKind.TABLE},
        "prognosis_value": {"prognosis.predictors": InputKind.TABLE},
    },
    source_settings=PROGRESSION.source_settings,
    checkpoints=("prognosis_prepare",),
    waits_if_required=False,
    preparation_results={"preparation": "prognosis_prepare.summary"},
    results={
        "preparation": "prognosis_prepare.summary",
        "summary": "prognosis_summary.summary",
        "added_value": "prognosis_value.summary",
        "trial": "prognosis_trial.summary",
    },
    cross_analysis_results={
        "added_value": "prognosis_value.summary",
        "outcomes": "prognosis_value.outcomes",
    },
    shows_cohort=True,
    model_files=("prognosis.json",),
    predict_settings=("prognosis.events",),
)

ANALYSES = {
    spec.name: spec for spec in (MORPHOMETRY, FUSION, PROGRESSION, DATSCAN, LIPIDS, PROGNOSIS)
}

# Everything below derives from the specs above.

MODEL_ANALYSES = {name: spec for name, spec in ANALYSES.items() if spec.model_files}

FEATURES = StepSpec(
    name="features", other_rules=("import_cohorts",), imports={COHORT_IMPORT: _ALWAYS}
)
CROSS_ANALYSIS = StepSpec(
    name="across",
    other_rules=("across",),
    script_directory="cross_analysis",
    config_sections=("across",),
)
PREDICT = StepSpec(
    name="predict",
    script_directory="predict",
    config_sections=(*MODEL_ANALYSES, "predict"),
    imports={
        COHORT_IMPORT: _ALWAYS,
        IMAGE_IMPORT: _HAS_IMAGES,
        LIPID_IMPORT: Condition(all_of=("lipids.table",)),
    },
    input_settings={
        spec.predict_rule: {
            setting: kind
            for kinds in spec.input_settings.values()
            for setting, kind in kinds.items()
            if setting in spec.predict_settings
        }
        | {"predict.models": InputKind.MODELS}
        for spec in MODEL_ANALYSES.values()
    },
)
VALIDATE = replace(
    PREDICT,
    name="validate",
    script_directory="validate",
    input_settings={
        spec.validate_rule: PREDICT.input_settings[spec.predict_rule]
        for spec in MODEL_ANALYSES.values()
    },
)
STEPS: dict[str, StepSpec] = {
    spec.name: spec for spec in (FEATURES, *ANALYSES.values(), CROSS_ANALYSIS, PREDICT, VALIDATE)
}

# By rule, the path settings that it reads.
RULE_INPUT_SETTINGS = {
    spec.rule: spec.input_settings for step in STEPS.values() for spec in step.imports
} | {rule: kinds for step in STEPS.values() for rule, kinds in step.input_settings.items()}
INPUT_KINDS = {
    setting: kind for kinds in RULE_INPUT_SETTINGS.values() for setting, kind in kinds.items()
}
