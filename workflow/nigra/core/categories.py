"""Category labels that several analyses share: progression subtypes and sexes."""

from nigra.tables.columns.vocabulary import get_sex_labels

SUBTYPES = ["slow", "moderate", "fast"]
# The field of features/lipid_samples.parquet that holds each sample's resolved group.
SAMPLE_GROUP_FIELD = "nigra_group"
# The field that holds the error message instead, if an export's group labels are unknown.
GROUP_PROBLEM_FIELD = "nigra_group_problem"
SEXES = {label: sex for label, sex in get_sex_labels().items() if sex}
