from dataclasses import replace

import pandas as pd

from nigra.progression.evaluation.replication import build_shared_datasets, replicate_subtypes
from nigra.progression.inputs.loader import ProgressionCohort
from nigra.progression.preprocessing.inclusion import PreparationLog
from tests.unit.progression.cohorts import ANCHORS, build_visits, draw_cohort


def draw_cohorts(external_items):
    discovery, external = (
        build_visits(draw_cohort(seed, patient_count=40, control_count=0, items_per_domain=2)[0])
        for seed in (0, 1)
    )
    external = external.select_items(external_items)
    return discovery, ProgressionCohort(external.groups, external)


def test_build_shared_datasets_keeps_common_items_and_logs_external_exclusions():
    discovery, external = draw_cohorts(["nhy", "move1", "rest0", "extra"])
    visits = external.visits.select_rows(external.visits.metadata.index > 0)
    log = PreparationLog()
    actual = build_shared_datasets(discovery, replace(external, visits=visits), [0, 12], log)
    assert [dataset.items.tolist() for dataset in actual] == [["NHY", "move1", "rest0"]] * 2
    assert [len(dataset.values) for dataset in actual] == [40, 39]
    assert log.rows == [("p00000", "No baseline visit")]


def test_replicate_subtypes_reports_too_few_shared_items():
    actual = replicate_subtypes(
        *draw_cohorts(["NHY"]),
        months=[0, 12],
        main_subtypes=pd.Series(),
        participants=pd.DataFrame(),
        anchors=ANCHORS,
        seed=0,
        use_stack=False,
    )
    assert "too few shared items" in actual.summary["obstacle"]
    assert actual.subtypes.empty
