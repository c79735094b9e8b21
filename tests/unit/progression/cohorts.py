"""Simulated longitudinal datasets with known subtypes and rates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nigra.progression.inputs.visits import CUSTOM_COHORT, merge_visits
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.trajectory_prediction import predict_participants
from tests.unit.stats.planes import SCALES, draw_factors

ANCHORS = {"motor": "NHY", "cognitive": "delayed_recall"}
HEADER = "participant,group,month,item,value"
NON_MEMBER_COUNT = 400
TOTALS = ["updrs3", "moca", "ess"]
MONTHS = np.arange(0.0, 61, 12)
# Ordinal items, named for the fraction of patients' answers that are 0.
_FLOORS = {"30% zeros": 0.9, "55% zeros": 1.3, "80% zeros": 1.8}
UNIMODAL_KINDS = ["gaussian", "skewed", "very skewed", "heavy-tailed", "flat", *_FLOORS]


def draw_cohort(
    seed,
    kind="clusters",
    patient_count=150,
    control_count=50,
    items_per_domain=10,
    level_step=0.625,
):
    """Return a dataset, and each patient's true rates and subtype.

    Every `kind` but "clusters" is unimodal. Three domains have a common severity, and each has a
    level and a yearly rate. Subtypes are `level_step` apart in level; by default that is a
    Mahalanobis distance of 3.8 in the plane.
    """
    rng = np.random.default_rng(seed)
    count = patient_count + control_count
    is_patient = np.arange(count) < patient_count
    subtype = rng.choice(3, count, p=[0.45, 0.38, 0.17])

    def draw_noise(*shape):
        match kind:
            case "skewed" | "30% zeros" | "55% zeros" | "80% zeros":
                return (rng.gamma(3, size=shape) - 3) / np.sqrt(3)
            case "very skewed":
                return (rng.lognormal(0, 0.75, shape) - 1.32) / 1.15
            case "flat":
                return rng.uniform(-1, 1, shape) * np.sqrt(3)
            case "heavy-tailed":
                return rng.standard_t(4, shape) / np.sqrt(2)
        return rng.normal(size=shape)

    severity = 0.25 * draw_noise(count, 1)
    if kind == "clusters":
        severity = level_step * (subtype[:, None] - 0.7) + 0.125 * draw_noise(count, 1)
    domain_sd = 0.3 if kind != "clusters" else 0.12
    level = np.where(
        is_patient[:, None],
        1.5 + severity + domain_sd * draw_noise(count, 3),
        0.1 * draw_noise(count, 3),
    )
    level += np.where(is_patient[:, None], 0, [0, 0.8, 0.8])
    rate = np.where(is_patient[:, None], 0.1 + 0.05 * severity + 0.05 * draw_noise(count, 3), 0)
    domains = level[:, None] + rate[:, None] * MONTHS[:, None] / 12
    domains += rng.normal(0, 0.05, domains.shape)
    values = domains.repeat(items_per_domain, axis=2) + rng.normal(
        0, 0.3, (count, 1, 3 * items_per_domain)
    )
    values += rng.normal(0, 0.4, values.shape)
    if floor := _FLOORS.get(kind):
        values = (values - floor).round().clip(0, 4)
    items = [
        f"{domain}{i}" for domain in ("move", "think", "rest") for i in range(items_per_domain)
    ]
    items[0], items[items_per_domain] = "NHY", "delayed_recall"
    participant_ids = np.array([f"p{i:05}" for i in range(count)])
    truth = pd.DataFrame(rate, participant_ids, ["motor", "cognitive", "sleep"]).assign(
        subtype=subtype
    )
    dataset = LongitudinalDataset(
        participant_ids, is_patient, MONTHS, np.array(items), values, True
    )
    return dataset, truth[is_patient]


def draw_from_plane(family, seed, patient_count, separation=4, item_count=40):
    """Return a dataset of two domains of items, for a family of `tests.unit.stats.planes`.

    `separation` is the Mahalanobis distance between neighboring cluster means in all the values.
    One of `SCALES` is applied to every value, at the patients' mean and SD.
    """
    rng = np.random.default_rng(seed)
    count = patient_count + patient_count // 2
    is_patient = np.arange(count) < patient_count
    item_sd, visit_sd = 0.6, 0.8
    noise_variance = (item_sd**2 + visit_sd**2 / len(MONTHS)) / (item_count // 2)
    factors = draw_factors(family, separation, patient_count, noise_variance * np.eye(2), rng)
    factors = np.vstack([factors, rng.normal(-3, 0.5, (count - patient_count, 2))])
    levels = factors.repeat(item_count // 2, axis=1) + rng.normal(0, item_sd, (count, item_count))
    values = levels[:, None] + rng.normal(0, visit_sd, (count, len(MONTHS), item_count))
    values += np.outer(is_patient, MONTHS / 60 - 0.5)[..., None]
    if family in SCALES:
        values = 2 * SCALES[family](values / values[is_patient].std())
    participant_ids = np.array([f"p{index:05}" for index in range(count)])
    items = np.array([f"item{index}" for index in range(item_count)])
    return LongitudinalDataset(participant_ids, is_patient, MONTHS, items, values, True)


def build_long_table(dataset):
    index = pd.MultiIndex.from_product(
        [dataset.participant_ids, dataset.months, dataset.items],
        names=["participant", "month", "item"],
    )
    table = pd.DataFrame({"value": dataset.values.ravel().round(4)}, index).dropna().reset_index()
    patients = dataset.participant_ids[dataset.is_patient]
    table.insert(1, "group", np.where(table["participant"].isin(patients), "pd", "control"))
    return table


def build_visits(dataset):
    participant_count, month_count, item_count = dataset.values.shape
    metadata = pd.DataFrame(
        {
            "participant": dataset.participant_ids.repeat(month_count),
            "group": np.where(dataset.is_patient, "pd", "control").repeat(month_count),
            "month": np.tile(dataset.months, participant_count),
            "state": None,
        }
    )
    values = pd.DataFrame(dataset.values.reshape(-1, item_count), columns=dataset.items)
    return merge_visits(CUSTOM_COHORT, metadata.assign(years=metadata["month"] / 12), values)


def draw_totals(seed):
    """Return one row per visit, with the columns `TOTALS` in their usual ranges."""
    visits = build_visits(draw_cohort(seed, "gaussian", 100, 20, items_per_domain=1)[0])
    totals = (visits.values.set_axis(TOTALS, axis="columns") * [10, -3, 4] + [5, 30, 0]).round()
    return visits.metadata[["participant", "group", "month"]].join(totals.clip(0, [132, 30, 24]))


def measure_interval_coverage(model, patients, visit_count, answered_fraction, seed=0):
    """Return the fraction of later coordinates that lie inside their prediction intervals.

    The forecast gets `answered_fraction` of the first `visit_count` visits of `patients`.
    """
    truth = predict_participants(build_visits(patients), model)[1]
    is_masked = np.random.default_rng(seed).random(patients.values.shape) >= answered_fraction
    is_masked[:, visit_count:] = True
    forecast = predict_participants(
        build_visits(replace(patients, values=np.where(is_masked, np.nan, patients.values))), model
    )[1]
    paired = forecast.merge(
        truth[truth["observed"]], on=["participant", "month", "axis"], suffixes=("", "_true")
    )
    later = paired[paired["month"] >= patients.months[visit_count]]
    return later["value_true"].between(later["low"], later["high"]).mean()


def draw_split(seed, patient_count):
    """Return a training dataset of 120 ratings; its patients plus others, and a member mask."""
    dataset = draw_cohort(
        seed, "30% zeros", patient_count + NON_MEMBER_COUNT, 20, items_per_domain=40
    )[0]
    is_member = np.arange(len(dataset.is_patient)) < patient_count
    training = dataset.select_participants(is_member | ~dataset.is_patient)
    return training, dataset.select_participants(dataset.is_patient), is_member[dataset.is_patient]
