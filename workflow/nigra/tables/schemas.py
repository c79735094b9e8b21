"""Arrow schemas of the tables under results/features, which docs/outputs.md describes."""

import pyarrow as pa

FORMAT_VERSION = 1

_PARTICIPANT_FIELDS = [("cohort", pa.string()), ("participant", pa.string())]
_VISIT_FIELDS = [*_PARTICIPANT_FIELDS, ("visit", pa.string()), ("month", pa.float64())]

FEATURE_SCHEMAS = {
    "participants": pa.schema(
        [
            *_PARTICIPANT_FIELDS,
            ("group", pa.string()),
            ("sex", pa.string()),
            ("age", pa.float64()),
            ("site", pa.string()),
            ("education", pa.float64()),
            ("handedness", pa.string()),
            ("race", pa.string()),
            ("hispanic", pa.bool_()),
            ("family_history", pa.bool_()),
            ("subgroup", pa.string()),
            ("de_novo", pa.bool_()),
            ("status", pa.string()),
            ("enrolled", pa.timestamp("ms")),
            ("onset_age", pa.float64()),
            ("diagnosis_age", pa.float64()),
            ("duration", pa.float64()),
            ("side", pa.string()),
            ("field_strength", pa.float64()),
        ]
    ),
    "items": pa.schema(
        [*_VISIT_FIELDS, ("item", pa.string()), ("value", pa.float64()), ("state", pa.string())]
    ),
    "scores": pa.schema(
        [
            *_VISIT_FIELDS,
            ("date", pa.timestamp("ms")),
            ("age", pa.float64()),
            ("updrs1", pa.float64()),
            ("updrs2", pa.float64()),
            ("updrs3", pa.float64()),
            ("updrs3_on", pa.float64()),
            ("updrs4", pa.float64()),
            ("updrs_total", pa.float64()),
            ("updrs_total_on", pa.float64()),
            ("hoehn_yahr", pa.float64()),
            ("hoehn_yahr_on", pa.float64()),
            ("tremor", pa.float64()),
            ("tremor_on", pa.float64()),
            ("pigd", pa.float64()),
            ("pigd_on", pa.float64()),
            ("motor_subtype", pa.string()),
            ("schwab_england", pa.float64()),
            ("moca", pa.float64()),
            ("hvlt_recall", pa.float64()),
            ("hvlt_recognition", pa.float64()),
            ("hvlt_retention", pa.float64()),
            ("benton", pa.float64()),
            ("lns", pa.float64()),
            ("fluency", pa.float64()),
            ("fluency_animals", pa.float64()),
            ("sdmt", pa.float64()),
            ("gds", pa.float64()),
            ("stai_state", pa.float64()),
            ("stai_trait", pa.float64()),
            ("quip", pa.float64()),
            ("rbdsq", pa.float64()),
            ("ess", pa.float64()),
            ("scopa_aut", pa.float64()),
            ("upsit", pa.float64()),
            ("bp_drop", pa.float64()),
            ("weight", pa.float64()),
            ("height", pa.float64()),
            ("bmi", pa.float64()),
            ("ledd", pa.float64()),
        ]
    ),
    "assays": pa.schema(
        [
            *_VISIT_FIELDS,
            ("analyte", pa.string()),
            ("specimen", pa.string()),
            ("test", pa.string()),
            ("project", pa.string()),
            ("units", pa.string()),
            ("value", pa.float64()),
            ("censored", pa.string()),
            ("text", pa.string()),
            ("run_date", pa.timestamp("ms")),
        ]
    ),
    "genetics": pa.schema(
        [
            *_PARTICIPANT_FIELDS,
            ("marker", pa.string()),
            ("value", pa.float64()),
            ("text", pa.string()),
        ]
    ),
    "dat": pa.schema(
        [
            *_VISIT_FIELDS,
            ("date", pa.timestamp("ms")),
            ("age", pa.float64()),
            ("reference", pa.string()),
            ("caudate_left", pa.float64()),
            ("caudate_right", pa.float64()),
            ("putamen_left", pa.float64()),
            ("putamen_right", pa.float64()),
        ]
    ),
    "staging_inputs": pa.schema([*_VISIT_FIELDS, ("name", pa.string()), ("value", pa.float64())]),
    "stages": pa.schema(
        [
            *_VISIT_FIELDS,
            ("nsd_stage", pa.string()),
            ("saa_positive", pa.bool_()),
            ("uses_later_data", pa.bool_()),
            ("nsd_stage_prospective", pa.string()),
            ("saa_positive_prospective", pa.bool_()),
            ("functional_level", pa.float64()),
            ("dat_deficit", pa.bool_()),
            ("putamen_ratio", pa.float64()),
            ("genetic_variant", pa.bool_()),
            ("genotype", pa.string()),
            ("upsit_percentile", pa.float64()),
            ("hyposmia", pa.bool_()),
            ("rbd", pa.bool_()),
            ("parkinsonism", pa.bool_()),
            ("on_medication", pa.bool_()),
            ("np1cog", pa.float64()),
            ("moca", pa.float64()),
            ("updrs1_noncognitive", pa.float64()),
            ("updrs2", pa.float64()),
        ]
    ),
    "milestones": pa.schema(
        [
            *_PARTICIPANT_FIELDS,
            ("milestone", pa.string()),
            ("domain", pa.string()),
            ("last_free_month", pa.float64()),
            ("first_month", pa.float64()),
            ("first_assessed_month", pa.float64()),
        ]
    ),
    "lipids": pa.schema(
        [
            ("sample", pa.string()),
            ("participant", pa.string()),
            ("species", pa.string()),
            ("lipid_class", pa.string()),
            ("value", pa.float64()),
        ]
    ),
    "lipid_samples": pa.schema(
        [
            ("sample", pa.string()),
            ("name", pa.string()),
            ("value", pa.float64()),
            ("text", pa.string()),
        ]
    ),
    "thickness": pa.schema(
        [
            ("participant", pa.string()),
            ("session", pa.string()),
            ("atlas", pa.string()),
            ("region", pa.string()),
            ("thickness_mm", pa.float64()),
            ("method", pa.string()),
        ]
    ),
    "volumes": pa.schema(
        [
            ("participant", pa.string()),
            ("session", pa.string()),
            ("region", pa.string()),
            ("volume_mm3", pa.float64()),
            ("left_mm3", pa.float64()),
            ("right_mm3", pa.float64()),
            ("method", pa.string()),
        ]
    ),
    "t1_scans": pa.schema(
        [
            ("participant", pa.string()),
            ("session", pa.string()),
            ("date", pa.timestamp("ms")),
            ("intracranial_volume", pa.float64()),
            ("pd_ica", pa.float64()),
            ("visit", pa.string()),
            ("inferred_month", pa.float64()),
            ("manufacturer", pa.string()),
            ("scanner", pa.string()),
            ("field_strength", pa.float64()),
            ("native_voxel_mm", pa.float64()),
            ("resolution_mm", pa.float64()),
            ("sharpness", pa.float64()),
            ("noise", pa.float64()),
            ("ringing", pa.float64()),
            ("outlier_in", pa.string()),
        ]
    ),
    "freesurfer": pa.schema(
        [
            *_VISIT_FIELDS,
            ("age", pa.float64()),
            ("measure", pa.string()),
            ("region", pa.string()),
            ("value", pa.float64()),
        ]
    ),
}
