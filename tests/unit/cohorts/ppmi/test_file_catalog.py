"""Identifying PPMI's tables by file name."""

from pathlib import Path

import pytest

from nigra.cohorts.ppmi.file_catalog import match_table_name
from nigra.tables.source import Source


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("MDS-UPDRS_Part_I_23Jul2025.csv", "updrs1_rater"),
        ("mds_updrs_part_iii (1).CSV", "updrs3"),
        ("MDS_UPDRS_Part_III-Archived_05Jan2025.csv", "updrs3"),
        ("Montreal_Cognitive_Assessment__MoCA__23Jul2025.xlsx", "moca"),
        ("iu_genetic_consensus_20251025_14Dec2025.csv", "genetic_consensus"),
        ("PPMI_Project_9001_20250624.csv", "ancestry"),
        ("PPMI_Original_Cohort_BL_to_Year_5_Dataset_Apr2020.csv", "curated"),
        ("PPMI_Curated_Data_Cut_Public_20250321.xlsx", "curated_current"),
        ("MDS_UPDRS_Part_II__Patient_Questionnaire__Online__23Jul2025.csv", None),
        ("Remote_University_of_Pennsylvania_Smell_Identification_Test.csv", None),
        ("PPMI_Curated_Data_Cut_Public_Data_Dictionary_20230612.csv", None),
        ("ST-Direct_Demographics.csv", None),
        ("Deprecated_Biospecimen_Analysis_Results.csv", None),
        ("DaTscan_Imaging.csv", None),
        ("Olfactory_UPSIT.csv", None),
    ],
)
def test_match_table_name_accepts_variants_and_rejects_similar_names(name, table):
    assert getattr(match_table_name(Source(Path(name))), "table", None) == table
