"""Simulate PPMI's tables of DaT binding ratios and FreeSurfer measures."""

import numpy as np
import pandas as pd

from nigra.simulate.cohort import SimulatedCohort, build_form_keys, select_attended_visits

_CORTICAL_REGIONS = """
bankssts caudalanteriorcingulate caudalmiddlefrontal cuneus entorhinal fusiform
inferiorparietal inferiortemporal isthmuscingulate lateraloccipital lateralorbitofrontal lingual
medialorbitofrontal middletemporal parahippocampal paracentral parsopercularis parsorbitalis
parstriangularis pericalcarine postcentral posteriorcingulate precentral precuneus
rostralanteriorcingulate rostralmiddlefrontal superiorfrontal superiorparietal superiortemporal
supramarginal frontalpole temporalpole transversetemporal insula""".split()
_SUBCORTICAL_VOLUMES_MM3 = {
    "Thalamus": 7000,
    "Caudate": 3500,
    "Putamen": 4800,
    "Pallidum": 1900,
    "Hippocampus": 4000,
    "Amygdala": 1600,
    "Accumbens_area": 500,
    "VentralDC": 4000,
}
# region: healthy ratio, ratio in early disease
_BINDING_RATIOS = {"CAUDATE": (3.0, 2.0), "PUTAMEN": (2.1, 0.8)}


def draw_binding_ratios(cohort: SimulatedCohort, rng: np.random.Generator) -> pd.DataFrame:
    """Draw the DaT scans of `cohort` from `rng`: at screening and, for patients, later.

    Returns one row per scan, with the visit's columns, the dopaminergic `loss` (log scale) and each
    region's binding ratio.
    """
    visits = cohort.scheduled_visits
    is_follow_up = visits["has_disease"] & visits["visit"].isin(["V04", "V06", "V10"])
    scans = visits[(visits["visit"] == "SC") | is_follow_up]
    scans = scans[rng.random(len(scans)) > 0.02]
    loss = (
        0.22 * scans["axis1"] + 0.1 * scans["pace"] * scans["years"] + 0.005 * (scans["age"] - 61.5)
    )
    loss += rng.normal(0, 0.07, len(scans))
    scans = scans.assign(loss=loss, is_analyzed=rng.random(len(scans)) > 0.01)
    for region, (healthy, diseased) in _BINDING_RATIOS.items():
        for code, side in enumerate("RL", 1):
            asymmetry = 0.08 * scans["has_disease"] * np.where(scans["side"] == code, 1, -1)
            level = np.where(scans["has_disease"], diseased, healthy)
            scans[f"{region}_{side}"] = level * np.exp(rng.normal(-loss - asymmetry, 0.07))
    return select_attended_visits(scans)


def draw_dat_tables(cohort: SimulatedCohort, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Draw the binding ratios of `cohort` from `rng`, as one table per reference region."""
    scans = draw_binding_ratios(cohort, rng)
    table = build_form_keys(scans).assign(
        DATSCAN_LIGAND="123I-DaTscan", DATSCAN_ANALYZED=np.where(scans["is_analyzed"], "Yes", "No")
    )
    table["DATSCAN_DATE"] = table["INFODT"]
    for name in (f"{region}_{side}" for region in _BINDING_RATIOS for side in "RL"):
        table[name] = table[f"DATSCAN_{name}"] = scans[name].round(2).where(scans["is_analyzed"])
        table[f"{name}_REF_CWM"] = (0.6 * table[name]).round(3)
    return {"dat_sbr": table, "dat_sbr_xing": table[scans["enrolled"] >= 12 * 2013]}


def draw_freesurfer_tables(
    cohort: SimulatedCohort, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Draw baseline thickness (mm) and volume (mm3) tables for `cohort` from `rng`.

    The measures have effects of site, age and head size. 8% of participants have no scan.
    """
    scans = cohort.visits[cohort.visits["visit"] == "BL"]
    scans = scans[rng.random(len(scans)) > 0.08]
    log_head_size = rng.normal(0.12 * (scans["male"] - 0.65), 0.07)

    def draw_regions(
        means: dict[str, float], log_sd: float, axis1_effect: float, head_size_exponent: float
    ) -> pd.DataFrame:
        shape = (len(scans), len(means))
        site_count = int(cohort.participants["site"].max()) + 1
        site_shift = rng.normal(0, 0.6, (site_count, 1)) + rng.normal(
            0, 0.4, (site_count, len(means))
        )
        effects = (
            rng.normal(size=shape) * rng.uniform(0.8, 1.25, (site_count, 1))[scans["site"]]
            + rng.normal(0, 0.3, (len(scans), 1))
            + site_shift[scans["site"]]
            - np.outer(scans["axis1"], rng.normal(axis1_effect, 0.25, len(means)))
            - np.outer(scans["axis2"], rng.normal(0.7, 0.25, len(means)))
            - 0.05 * (scans[["age"]].to_numpy() - 61.5)
        )
        values = np.exp(log_sd * effects + head_size_exponent * log_head_size[:, None]) * list(
            means.values()
        )
        return pd.DataFrame(values.round(3), scans.index, list(means))

    cortex = {
        f"{hemisphere}_{name}": rng.uniform(1.9, 3.2)
        for hemisphere in ("lh", "rh")
        for name in _CORTICAL_REGIONS
    }
    thickness = draw_regions(cortex, 0.04, 0.0, 0.0)
    thickness["lh_MeanThickness"] = thickness.filter(like="lh_").mean(axis="columns").round(3)
    nuclei = {
        f"{hemisphere}_{name}": float(volume_mm3)
        for hemisphere in ("Left", "Right")
        for name, volume_mm3 in _SUBCORTICAL_VOLUMES_MM3.items()
    }
    volume = draw_regions(nuclei, 0.06, 0.3, 0.7)
    # Failed segmentations.
    volume.loc[rng.random(len(scans)) < 0.01] *= 0.25
    volume["EstimatedTotalIntraCranialVol"] = (1.5e6 * np.exp(log_head_size)).round()
    volume["BrainSegVol"] = (1.1e6 * np.exp(log_head_size)).round()
    volume["Field_Strength"] = np.where(scans["site"] % 3, 3, 1.5)
    keys = build_form_keys(scans).drop(columns="INFODT")
    return {"freesurfer_thickness": keys.join(thickness), "freesurfer_volume": keys.join(volume)}
