"""Simulated lipid cohorts, in the forms that the analysis takes."""

import numpy as np
import pandas as pd

from nigra.lipids.evaluation.cross_validation import run_splits
from nigra.lipids.evaluation.metrics import score_predictions
from nigra.lipids.evaluation.permutations import PERMUTATION_COUNT, run_permutations
from nigra.lipids.evaluation.selection_frequency import compute_selection_frequencies
from nigra.lipids.inputs.dataset import DEFAULT_COLUMNS, build_dataset
from nigra.lipids.selection.linear_selectors import standardize_columns
from nigra.lipids.selection.selector import LipidSelector, SelectionMethod, SelectionSettings
from nigra.simulate.lipids import draw_lipids
from nigra.tables.parsing.lipid_names import parse_lipid_class

REQUESTED_COLUMNS = {"outcomes": ["updrs3"], "covariates": ["age", "sex"]}
NO_COLUMNS = np.empty(0, int)


def parse_classes(species):
    return {name: parse_lipid_class(name) or name for name in species}


def build_feature_tables(species, clinical):
    """Return the feature tables lipids and lipid_samples of two wide tables."""
    lipids = species.rename_axis(index="sample", columns="species").stack()
    lipids = lipids.reset_index(name="value")
    lipids["participant"] = lipids["sample"]
    lipids["lipid_class"] = lipids["species"].map(parse_classes(species))
    rows = clinical.astype("str").rename_axis(index="sample", columns="name").stack().dropna()
    rows = rows.reset_index(name="text")
    return lipids, rows.assign(value=pd.to_numeric(rows["text"], errors="coerce"))


def draw_dataset(seed, explained_fraction, species_step=1, covariates=None):
    """Return 149 patients with the outcome updrs3, and one in every `species_step` species."""
    species, clinical = draw_lipids(seed, explained_fraction, control_count=0)
    columns = DEFAULT_COLUMNS | {"outcomes": ["updrs3"]}
    if covariates is not None:
        columns["covariates"] = covariates
    tables = build_feature_tables(species.iloc[:, ::species_step], clinical)
    return build_dataset(*tables, columns)[0]


def draw_linear_problem(seed, sample_count=70, feature_count=9):
    """Return standardized, correlated features, and an outcome that depends on the first three."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(sample_count, feature_count)) + rng.normal(size=(sample_count, 1))
    outcome = features[:, :3] @ [0.6, -0.5, 0.3] + rng.normal(size=sample_count)
    return standardize_columns(features), standardize_columns(outcome[:, None])[:, 0]


def run_analysis(dataset, split_count, seed=0):
    """Return the scores and the panel of updrs3."""
    samples, settings = dataset.select_outcome("updrs3"), SelectionSettings(seed)
    columns = LipidSelector(samples, SelectionMethod(), seed).selected_columns
    importances = pd.DataFrame({"variable": columns, "outcome": "updrs3"})
    splits = run_splits(dataset, importances, settings, range(split_count))
    permutations = run_permutations(dataset, settings, range(PERMUTATION_COUNT), split_count)
    panels = compute_selection_frequencies(dataset, splits, permutations)[1]
    return score_predictions(samples.outcome, splits["updrs3"]["predictions"]), panels["updrs3"]
