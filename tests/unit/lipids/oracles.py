"""The feature selection in scikit-learn and statsmodels."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LassoCV
from statsmodels.api import OLS

from nigra.lipids.selection.selector import MIN_SAMPLES_SPLIT, TREE_COUNT, list_elimination_sizes


def compute_reference_stepwise_p_values(features, outcome):
    """Return the p-values of the best stepwise model, refitting statsmodels for each candidate."""

    def fit_terms(terms):
        return OLS(outcome, np.column_stack([np.ones(len(outcome)), features[:, terms]])).fit()

    def search_terms(terms, can_add, can_drop):
        while True:
            candidates = [
                sorted({*terms} ^ {term})
                for term in range(features.shape[1])
                if (can_drop if term in terms else can_add)
            ]
            best = min(candidates, key=lambda terms: round(fit_terms(terms).aic, 7), default=terms)
            if fit_terms(best).aic >= fit_terms(terms).aic - 1e-7:
                return terms
            terms = best

    independent_terms = []
    for term in range(features.shape[1]):
        if np.linalg.matrix_rank(features[:, [*independent_terms, term]]) > len(independent_terms):
            independent_terms.append(term)
    searches = [search_terms([], True, can_drop) for can_drop in (False, True)]
    searches.append(search_terms(independent_terms, False, True))
    terms = min(searches, key=lambda terms: fit_terms(terms).aic)
    p_values = np.ones(features.shape[1])
    p_values[terms] = fit_terms(terms).pvalues[1:]
    return p_values


def fit_reference_forest(features, outcome, seed, oob_score=False):
    return RandomForestRegressor(
        TREE_COUNT,
        oob_score=oob_score,
        random_state=seed,
        max_features=max(1, features.shape[1] // 3),
        min_samples_split=MIN_SAMPLES_SPLIT,
    ).fit(features, outcome)


def run_reference_split(selector, test_samples, seed):
    """Repeat the work of `selector`; return its predictions and the voting forest's importances."""
    dataset, variables = selector.dataset, selector.variables
    x, y = variables[:, selector.voting_columns], dataset.outcome
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    importance = fit_reference_forest(x, y, seed).feature_importances_
    votes = ((-importance).argsort().argsort() < np.ceil(0.3 * x.shape[1])).astype(int)
    votes += [OLS(y, np.column_stack([np.ones(len(y)), c])).fit().pvalues[1] < 0.05 for c in x.T]
    votes += compute_reference_stepwise_p_values(x, y) < 0.05
    votes += LassoCV(alphas=30, eps=0.01, cv=5).fit(x, y).coef_ != 0
    species = dataset.class_count + np.flatnonzero(votes[dataset.class_indices] >= 2)
    candidates, fits = np.r_[species, selector.covariate_columns], []
    for size in list_elimination_sizes(len(candidates)):
        fit = fit_reference_forest(variables[:, candidates[:size]], y, seed, oob_score=True)
        fits.append((fit.oob_score_, size, fit, candidates[:size]))
        if size == len(candidates):
            candidates = candidates[(-fit.feature_importances_).argsort()]
    _, _, best_fit, columns = max(fits, key=lambda entry: entry[:2])
    features = selector.preprocessor.transform(test_samples.species, test_samples.covariates)
    return best_fit.predict(features[:, columns]), importance
