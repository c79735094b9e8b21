"""The paper's two-stage feature selection: classes by vote, species by backward elimination."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.lipids.inputs.preprocessing import OutcomeDataset, fit_preprocessor
from nigra.lipids.selection.linear_selectors import (
    compute_correlations,
    compute_stepwise_p_values,
    fit_lasso,
    standardize_columns,
)
from nigra.stats.models.forest import (
    BinnedFeatures,
    Forest,
    ForestFitResult,
    bin_features,
    fit_forest,
    fit_shareable_forest,
)
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL

VOTING_METHODS = ["forest", "univariate", "stepwise", "lasso"]
MIN_VOTES_TO_REPORT, _MIN_VOTES_FOR_ELIMINATION = 3, 2
# The defaults of R's randomForest for regression, which also tries a third of the columns.
TREE_COUNT, MIN_SAMPLES_SPLIT = 500, 5
_FOREST_VOTE_FRACTION = 0.3
_RETAINED_FRACTION_PER_STEP, _MIN_RETAINED_FRACTION = 0.75, 0.1


@dataclass(frozen=True)
class SelectionMethod:
    """How one outcome's variables are selected.

    Attributes
    ----------
    value_transform : as in `LipidPreprocessor`.
    stops_early : whether elimination stops at the first rise in the out-of-bag error.
    uses_classes : whether class sums enter the elimination instead of their species.
    """

    value_transform: str = "raw"
    stops_early: bool = False
    uses_classes: bool = False


@dataclass(frozen=True)
class SelectionSettings:
    """The settings seed and lipids.transform, elimination and classes_only."""

    seed: int
    transform: str = "raw"
    elimination: str = "best"
    classes_only: Sequence[str] = ()

    def get_method(self, outcome: str) -> SelectionMethod:
        """Return the selection method of `outcome`."""
        return SelectionMethod(
            self.transform, self.elimination == "first", outcome in self.classes_only
        )


class ClassVoter:
    """The first stage: `VOTING_METHODS` vote on class sums and covariates. Each is fitted lazily.

    `variables` is (n_samples, n_columns): the class sums of `dataset`, then its covariates. `seed`
    seeds the forest and the lasso's folds.
    """

    def __init__(self, variables: FloatArray, dataset: OutcomeDataset, seed: int) -> None:
        self._variables, self._class_count, self._seed = variables, dataset.class_count, seed
        self._outcome, self._groups = dataset.outcome, dataset.groups
        self._standardized = (
            standardize_columns(variables),
            standardize_columns(dataset.outcome[:, None])[:, 0],
        )

    @cached_property
    def importance(self) -> FloatArray:
        """The random forest's impurity importance of each column."""
        features = bin_features(self._variables)
        return _fit_outcome_forest(features, self._outcome, self._groups, self._seed).importance

    @cached_property
    def correlations(self) -> tuple[FloatArray, FloatArray]:
        """Each column's correlation with the outcome, and its p-value."""
        return compute_correlations(*self._standardized)

    @cached_property
    def stepwise_p(self) -> FloatArray:
        """Each column's p-value in the stepwise model."""
        return compute_stepwise_p_values(*self._standardized)

    @property
    def stepwise_score(self) -> FloatArray:
        """The negative decimal logarithm of each class's `stepwise_p`."""
        return -np.log10(self.stepwise_p[: self._class_count].clip(1e-99))

    def select_columns(self, method: str) -> BoolArray:
        """Return the mask of the columns for which `method`, one of `VOTING_METHODS`, votes."""
        match method:
            case "forest":
                ranks = (-self.importance).argsort(kind="stable").argsort()
                is_top = ranks < np.ceil(_FOREST_VOTE_FRACTION * len(ranks) - 1e-9)
                return np.asarray(is_top & (self.importance > 0))
            case "univariate":
                return self.correlations[1] < SIGNIFICANCE_LEVEL
            case "stepwise":
                return self.stepwise_p < SIGNIFICANCE_LEVEL
            case _:
                return np.asarray(self._lasso_coefficients != 0)

    def count_votes(self, methods: Sequence[str] = VOTING_METHODS) -> IntArray:
        """Return how many of `methods` vote for each class."""
        return np.sum([*map(self.select_columns, methods)], axis=0)[: self._class_count]

    @cached_property
    def _lasso_coefficients(self) -> FloatArray:
        return fit_lasso(*self._standardized, self._groups, np.random.default_rng(self._seed))


class LipidSelector:
    """Preprocessing, feature selection and forests, all fitted lazily on the training `dataset`.

    `method` has the hyperparameters, and `seed` seeds the forests and the lasso's folds. Methods
    refer to columns of `variables`, the preprocessed array of shape (n_samples, n_variables).
    """

    def __init__(self, dataset: OutcomeDataset, method: SelectionMethod, seed: int) -> None:
        self.dataset, self.method, self._seed = dataset, method, seed
        self.preprocessor = fit_preprocessor(dataset, method.value_transform)
        self.variables = self.preprocessor.transform(dataset.species, dataset.covariates)
        lipid_count = dataset.class_count + len(dataset.class_indices)
        self.covariate_columns = np.arange(lipid_count, self.variables.shape[1])
        self.voting_columns = np.r_[: dataset.class_count, self.covariate_columns]
        self.voter = ClassVoter(self.variables[:, self.voting_columns], dataset, seed)

    @property
    def selected_columns(self) -> IntArray:
        """The second stage: the variables that backward elimination retained."""
        return self._elimination_result[0]

    @property
    def selection_mask(self) -> BoolArray:
        """Whether each variable is among `selected_columns`."""
        return np.isin(np.arange(self.variables.shape[1]), self.selected_columns)

    @property
    def selected_fit(self) -> ForestFitResult | None:
        """The random forest on `selected_columns`, or None if there are none."""
        return self._elimination_result[1]

    @cached_property
    def shareable_forest(self) -> Forest | None:
        """The disclosure-limited forest on `selected_columns`, or None if there are none."""
        features, dataset = self.variables[:, self.selected_columns], self.dataset
        if not features.size:
            return None
        return fit_shareable_forest(
            features, dataset.outcome, dataset.groups, TREE_COUNT, self._seed
        )

    def predict(
        self, columns: IntArray, samples: OutcomeDataset, forest: Forest | None = None
    ) -> FloatArray:
        """Predict the outcome of `samples` from `columns`; the training mean if there are none.

        `forest` must have been fitted on `columns`. If it is None, a forest is fitted.
        """
        if not len(columns):
            return np.full(len(samples.outcome), self.dataset.outcome.mean())
        features = self.preprocessor.transform(samples.species, samples.covariates)[:, columns]
        return (forest or self._fit_on_columns(columns).forest).predict(features)[:, 0]

    @cached_property
    def _elimination_result(self) -> tuple[IntArray, ForestFitResult | None]:
        dataset = self.dataset
        classes = np.flatnonzero(self.voter.count_votes() >= _MIN_VOTES_FOR_ELIMINATION)
        species = dataset.class_count + np.flatnonzero(np.isin(dataset.class_indices, classes))
        candidates = np.r_[classes if self.method.uses_classes else species, self.covariate_columns]
        if not len(candidates):
            return candidates, None
        features = bin_features(self.variables[:, candidates])
        best_columns, best_fit = candidates, self._fit_forest(features)
        order = (-best_fit.importance).argsort(kind="stable")
        for size in list_elimination_sizes(len(candidates))[1:]:
            fit = self._fit_forest(features.select_columns(order[:size]))
            if fit.out_of_bag_rmse <= best_fit.out_of_bag_rmse:
                best_columns, best_fit = candidates[order[:size]], fit
            elif self.method.stops_early:
                break
        return best_columns, best_fit

    def _fit_on_columns(self, columns: IntArray) -> ForestFitResult:
        return self._fit_forest(bin_features(self.variables[:, columns]))

    def _fit_forest(self, features: BinnedFeatures) -> ForestFitResult:
        return _fit_outcome_forest(features, self.dataset.outcome, self.dataset.groups, self._seed)


def _fit_outcome_forest(
    features: BinnedFeatures, outcome: FloatArray, groups: IntArray, seed: int
) -> ForestFitResult:
    max_features = max(1, len(features.codes) // 3)
    return fit_forest(
        features, outcome[:, None], TREE_COUNT, max_features, seed, MIN_SAMPLES_SPLIT, groups=groups
    )


def list_elimination_sizes(candidate_count: int) -> list[int]:
    """Return the subset sizes to try: `candidate_count`, then 25% fewer each time, down to 10%."""
    sizes = [candidate_count]
    min_size = int(np.ceil(_MIN_RETAINED_FRACTION * candidate_count - 1e-9))
    while sizes[-1] > min_size:
        sizes.append(max(min_size, int(_RETAINED_FRACTION_PER_STEP * sizes[-1])))
    return sizes
