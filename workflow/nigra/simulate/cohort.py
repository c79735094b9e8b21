"""Draw a simulated cohort: participants, their latent traits and their visits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nigra.simulate.course import STUDY_MONTHS, compute_dose, draw_course

# arm: fraction of participants, group, has the disease, first and last year of enrollment
_ARMS = {
    "de_novo": (0.52, "pd", True, 2010, 2013),
    "control": (0.24, "control", False, 2010, 2013),
    "swedd": (0.04, "swedd", False, 2010, 2013),
    "prodromal": (0.05, "prodromal", False, 2013, 2015),
    "genetic": (0.05, "pd", True, 2013, 2015),
    "later": (0.06, "pd", True, 2020, 2021),
    "screen_failure": (0.04, "pd", True, 2010, 2013),
}
_VISIT_MONTHS = {"SC": -1, "BL": 0, "V02": 6, "V04": 12, "V06": 24, "V08": 36, "V10": 48, "V12": 60}
_BIOTYPE_FRACTIONS = [0.39, 0.37, 0.24]
# The corners of a triangle whose sides are 1.
_BIOTYPE_CENTERS = np.array([[0.5, 0.0], [-0.5, 0.0], [0.0, np.sqrt(0.75)]])
_SITE_COUNT = 12
# By biotype: the progression subtype, its mean rate (pace), and a shift in motor and sleep burden.
_PROGRESSION_BY_BIOTYPE = pd.DataFrame(
    {"subtype": ["moderate", "slow", "fast"], "pace": [1, 0.5, 1.7], "burden": [0, -0.3, 0.6]}
)
# The SD of a participant's rate in each domain about their overall pace.
_RATE_SD_BY_DOMAIN = {"motor": 0.5, "cognitive": 1.2, "sleep": 0.7}
_FULL_EFFECT_SEPARATION = 4
_TREATMENT_DELAY_MONTHS = (2, 25)

TRUTH_COLUMNS = """participant arm group sex age site biotype axis1 axis2
subtype pace motor_rate cognitive_rate sleep_rate treated_from conversion_month death_month
last_month""".split()


@dataclass(frozen=True)
class SimulatedCohort:
    """One row per participant, and one per visit, which repeats the participant's columns.

    Dates are in months since the year 0. `scheduled_visits` also has the visits after a death or a
    withdrawal for severity. Assays and scans are drawn for those and then filtered, so that their
    random streams do not depend on the course.
    """

    participants: pd.DataFrame
    scheduled_visits: pd.DataFrame

    @cached_property
    def visits(self) -> pd.DataFrame:
        """The attended visits."""
        return select_attended_visits(self.scheduled_visits).reset_index(drop=True)


def select_attended_visits(visits: pd.DataFrame) -> pd.DataFrame:
    """Return those of `visits` that precede the participant's exit from the study."""
    is_alive = visits["date"] - visits["enrolled"] < visits["death_month"]
    return visits[(visits["month"] <= visits["last_month"]) & is_alive]


def draw_cohort(
    participant_count: int, separation: float, rng: np.random.Generator
) -> SimulatedCohort:
    """Draw a cohort whose patients form three Gaussian clusters (biotypes) on two latent axes.

    Axis 1 is dopamine loss and motor burden; axis 2 is atrophy and cognitive burden. The clusters
    also differ in progression rate, and faster patients drop out more often. Treatment, death and
    further withdrawals follow motor severity (`draw_course`).

    Parameters
    ----------
    participant_count : the number of participants in all study arms together.
    separation : the distance between cluster centers, in within-cluster SDs; 0 gives one cluster.
    rng : the source of randomness.

    Returns
    -------
    The participants and their visits.
    """
    arms = pd.DataFrame(_ARMS, ["fraction", "group", "has_disease", "first_year", "last_year"]).T
    edges = arms["fraction"].cumsum().to_numpy(float)
    participants = arms.iloc[
        rng.permutation(
            edges.searchsorted((np.arange(participant_count) + 0.5) / participant_count)
        )
    ]
    participants = participants.infer_objects().reset_index(names="arm")
    biotype = rng.choice(len(_BIOTYPE_FRACTIONS), participant_count, p=_BIOTYPE_FRACTIONS)
    centers = separation * (_BIOTYPE_CENTERS - _BIOTYPE_FRACTIONS @ _BIOTYPE_CENTERS)
    standard_deviation = np.sqrt(1 + _BIOTYPE_FRACTIONS @ centers**2)
    axes = (
        rng.normal(size=(participant_count, 2))
        + centers[biotype] * participants[["has_disease"]].to_numpy()
    ) / standard_deviation
    enrolled = rng.integers(12 * participants["first_year"], 12 * participants["last_year"] + 12)
    age_months = (12 * rng.normal(61.5, 9.5, participant_count).clip(32, 85)).astype(int)
    is_male = rng.random(participant_count) < 0.65
    progression, effect_scale = (
        _PROGRESSION_BY_BIOTYPE.iloc[biotype].set_axis(participants.index),
        separation / _FULL_EFFECT_SEPARATION,
    )
    gamma_shape = 4 + 8 * min(effect_scale, 1)
    pace = (
        participants["has_disease"]
        * progression["pace"] ** min(effect_scale, 1)
        * rng.gamma(gamma_shape, 1 / gamma_shape, participant_count)
    )
    drops_out = rng.random(participant_count) < 0.17 + 0.1 * pace
    participants = participants.assign(
        participant=(3000 + np.arange(participant_count)).astype(str),
        biotype=pd.Series(biotype + 1, dtype="Int64").where(participants["has_disease"]),
        axis1=axes[:, 0],
        axis2=axes[:, 1],
        subtype=progression["subtype"].where(participants["has_disease"]),
        pace=pace,
        **{
            f"{domain}_rate": pace
            + rng.normal(0, standard_deviation, participant_count)
            * (0.4 + 0.6 * participants["has_disease"])
            for domain, standard_deviation in _RATE_SD_BY_DOMAIN.items()
        },
        burden=effect_scale * progression["burden"] * participants["has_disease"],
        sleep=rng.normal(size=participant_count),
        male=is_male,
        sex=np.where(is_male, "male", "female"),
        enrolled=enrolled,
        born=enrolled - age_months,
        age=age_months / 12,
        education=rng.normal(15.5, 3, participant_count).clip(5, 26).round(),
        site=rng.integers(1, _SITE_COUNT + 1, participant_count),
        diagnosed=enrolled - rng.integers(1, 24, participant_count),
        side=rng.integers(1, 3, participant_count),
        dropout_month=np.where(
            drops_out, rng.integers(0, STUDY_MONTHS, participant_count), STUDY_MONTHS
        ),
    )
    participants.loc[participants["arm"] == "screen_failure", "dropout_month"] = _VISIT_MONTHS["SC"]
    treatment_delay = rng.integers(*_TREATMENT_DELAY_MONTHS, participant_count).astype(float)
    participants = draw_course(participants, treatment_delay, rng.spawn(1)[0])
    # Real cohorts have a site that recruited one participant.
    participants.loc[participants.index[participants["arm"] == "de_novo"][-1:], "site"] = (
        _SITE_COUNT + 1
    )
    return SimulatedCohort(participants, _draw_visits(participants, rng))


def _draw_visits(participants: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    planned = pd.DataFrame({"visit": list(_VISIT_MONTHS), "month": list(_VISIT_MONTHS.values())})
    therapy_visits = participants[
        participants["has_disease"] & (rng.random(len(participants)) < 0.2)
    ]
    therapy_visits = therapy_visits.assign(
        visit="ST",
        month=therapy_visits["treated_from"].clip(upper=2 * STUDY_MONTHS).astype(int) - 1,
    )
    visits = pd.concat([participants.merge(planned, how="cross"), therapy_visits]).rename_axis(
        "participant_index"
    )
    is_missed = (visits["month"] > 0) & (rng.random(len(visits)) < 0.04)
    visits = visits[(visits["month"] <= visits["dropout_month"]) & ~is_missed]
    visits = visits.sort_values(["participant", "month", "visit"], ignore_index=True)
    # Visits are early or late, and progression follows the actual date.
    delay_months = rng.choice([-1, 0, 1, 2], len(visits), p=[0.15, 0.55, 0.2, 0.1])
    elapsed_months = visits["month"] + delay_months * visits["visit"].str.startswith("V")
    return visits.assign(
        participant_index=pd.Index(participants["participant"]).get_indexer(visits["participant"]),
        date=visits["enrolled"] + elapsed_months,
        years=elapsed_months.clip(lower=0) / 12,
        treated=elapsed_months >= visits["treated_from"],
        dose=compute_dose(visits["motor_rate"], elapsed_months - visits["treated_from"]),
    )


def format_month_year(months: pd.Series) -> pd.Series:
    """Format `months` since the year 0 as PPMI's MM/YYYY."""
    return months.map(
        {
            month: f"{int(month) % 12 + 1:02}/{int(month) // 12}"
            for month in months.dropna().unique()
        }
    )


def build_form_keys(visits: pd.DataFrame) -> pd.DataFrame:
    """Return PATNO, EVENT_ID and INFODT, the first columns of every form, for `visits`."""
    return pd.DataFrame(
        {
            "PATNO": visits["participant"],
            "EVENT_ID": visits["visit"],
            "INFODT": format_month_year(visits["date"]),
        }
    )
