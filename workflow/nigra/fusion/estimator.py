"""The Python API of fusion, over the stage functions that the workflow's rules call."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from nigra.core.modeling.estimator import AnalysisEstimator, limit_threads_and_annotate_errors
from nigra.core.modeling.prediction import PredictionResult
from nigra.exceptions import InputError
from nigra.fusion.evaluation.cluster_test import run_cluster_test
from nigra.fusion.inference import predict_biotypes
from nigra.fusion.inputs.frames import ParticipantData, ViewData, read_view_sources
from nigra.fusion.model import FusionModel
from nigra.fusion.preprocessing.cohort import prepare_cohort
from nigra.fusion.search.runner import search_grid
from nigra.fusion.snf.grid_inputs import build_grid_inputs
from nigra.fusion.training import fit_model
from nigra.tables.columns.vocabulary import identify_group
from nigra.tables.frames import restore_identifier_dtype
from nigra.tables.settings import TableSettings


class BiotypeClustering(AnalysisEstimator[FusionModel]):
    """Biotypes and continuous axes by similarity network fusion (Markello et al. 2021).

    The results equal those of the workflow's target fusion. The method returns biotypes even for
    pure noise; `run_cluster_test` tests them against a continuum.

    Parameters
    ----------
    k, mu : the grid's numbers of neighbors and kernel widths, each with any of the keys min, max
        and count. The defaults are 5 to 104 and 0.3 to 10, with 100 values each.
    grid_search : "full" evaluates every point of the grid. "progressive" refines nested lattices
        until the biotypes and axes converge. "auto" is full for up to 300 patients on the default
        grid, and for more on a smaller one.
    clusters : the numbers of clusters into which each network is cut before the consensus.
    update : "additive" (as in snfpy) or "normalised" (the paper's equations).
    distance : "sqeuclidean", "cityblock" or "cosine".
    drop_outliers : whether to exclude participants who are outliers in any view.
    partial_views : whether to retain participants who lack some views.
    groups : the diagnostic groups to cluster and to predict for.
    mri_views : the names of the custom views to harmonize across sites with ComBat.
    cohort_views : the PPMI views to use. None selects those that 25% of the patients have.
    table_options : any of the settings columns, codes, missing_codes, valid_values,
        ignored_columns and feature_columns of the configuration's section `data`, by name.
    seed : the source of all randomness.

    Attributes
    ----------
    labels_ : Series of each patient's biotype, from 1 for the largest.
    embedding_ : DataFrame of each patient's position on the retained axes.
    components_ : the same with all (up to ten) diffusion components.
    stability_ : DataFrame of z_rand and stable for each evaluated k, mu and clusters.
    search_ : the key search of fusion/consensus.json: the method, its points, and convergence.
    features_ : DataFrame of the z-scores that were fused, under (view, feature) columns.
    preparation_ : the content of fusion/preparation.json: counts, notes and unused columns.
    dropped_features_ : DataFrame of view, feature and reason.
    """

    MODEL_CLASS = FusionModel

    def __init__(
        self,
        *,
        k: Mapping[str, int] | None = None,
        mu: Mapping[str, float] | None = None,
        grid_search: str = "auto",
        clusters: Sequence[int] = (2, 3, 4),
        update: str = "additive",
        distance: str = "sqeuclidean",
        drop_outliers: bool = True,
        partial_views: bool = False,
        groups: Sequence[str] = ("pd",),
        mri_views: Collection[str] = (),
        cohort_views: Sequence[str] | None = None,
        table_options: Mapping[str, Any] | None = None,
        seed: int = 1234,
    ) -> None:
        self.k = k
        self.mu = mu
        self.grid_search = grid_search
        self.clusters = clusters
        self.update = update
        self.distance = distance
        self.drop_outliers = drop_outliers
        self.partial_views = partial_views
        self.groups = groups
        self.mri_views = mri_views
        self.cohort_views = cohort_views
        self.table_options = table_options
        self.seed = seed

    @limit_threads_and_annotate_errors()
    def fit(self, views: ViewData, *, participants: ParticipantData = None) -> Self:
        """Preprocess and fuse the views, and fit the model that predicts for new participants.

        Parameters
        ----------
        views : a CohortData, for its views; or a mapping of view names to DataFrames. Each has
            a row per participant, a column per feature, and a column or index named participant.
        participants : with a mapping, a DataFrame like data.participants (group, age, sex, site),
            or a CohortData, to whose participants and views those of `views` are added. Without
            it nothing is adjusted, and everyone is a patient unless a view has a group column.

        Raises
        ------
        InputError : if a parameter or table is invalid.
        InsufficientDataError : if fewer than ten patients remain.
        """
        parameters = self._resolve_parameters()
        for name in ("k", "mu"):
            if (minimum := parameters[name]["min"]) > (maximum := parameters[name]["max"]):
                raise InputError(
                    f"Parameter {name}: min ({minimum}) must not exceed max ({maximum})."
                )
        sources = read_view_sources(views, participants, _build_table_settings(parameters))
        if unexpected := set(parameters["mri_views"]) - set(sources.custom_views):
            raise InputError(
                f"mri_views has {min(unexpected)!r}, which is not among the keys of views: "
                f"{list(sources.custom_views)}."
            )
        cohort = prepare_cohort(
            sources,
            groups=parameters["groups"],
            mri_views=parameters["mri_views"],
            cohort_views=parameters["cohort_views"],
            drop_outliers=parameters["drop_outliers"],
            partial_views=parameters["partial_views"],
            scales={},
        )
        spec = {"distance": parameters["distance"]}
        features, distances = build_grid_inputs(
            cohort.z_scores, cohort.auxiliary, cohort.summary, spec
        )
        consensus, axes = search_grid(distances, features, parameters, parameters["seed"])
        biotypes = consensus.biotypes.set_index("participant")["biotype"]
        training = fit_model(
            cohort.preprocessors, features, biotypes.to_numpy(), axes.axes.to_numpy()
        )
        self.labels_, self.embedding_, self.components_, self.exclusions_ = (
            self._restore_identifiers(table, views, participants)
            for table in (biotypes, axes.axes, axes.components, cohort.exclusions)
        )
        self.stability_, self.search_ = consensus.stability, consensus.summary["search"]
        self.features_, self._unadjusted = features, cohort.unadjusted
        self.preparation_, self.dropped_features_ = cohort.summary, cohort.dropped_features
        self.model_, self.disclosure_problem_ = training.model, training.audit["problem"]
        return self

    @limit_threads_and_annotate_errors()
    def run_cluster_test(self) -> dict[str, Any]:
        """Test the training patients for clusters; return the content of fusion/summary.json.

        Its verdict is "clusters" or "no_evidence", beside clusters_p and the test's power. This
        needs the training data, which a loaded estimator does not have.
        """
        check_is_fitted(self, "features_")
        return run_cluster_test(self.features_, self._unadjusted, int(self.seed))

    @limit_threads_and_annotate_errors()
    def predict_report(
        self, data: ViewData, *, participants: ParticipantData = None
    ) -> PredictionResult:
        """Return the table "biotypes", exclusions and notes that the target predict writes.

        `data` is the `views` of `fit`. A participant needs any of the model's views.
        """
        model, parameters = self.get_model(), self._resolve_parameters()
        settings = _build_table_settings(parameters).with_features(model.feature_names)
        sources = read_view_sources(data, participants, settings)
        return predict_biotypes(model, sources, parameters["groups"]).log_warnings()

    def predict(self, views: ViewData, *, participants: ParticipantData = None) -> pd.Series:
        """Return the most probable biotype of each patient in `views` and `participants`.

        For the training patients this approximates `labels_`. Participants who cannot be scored
        have no row; `predict_report` gives the reasons.
        """
        return self._predict_table(views, participants)["biotype"]

    def predict_proba(
        self, views: ViewData, *, participants: ParticipantData = None
    ) -> pd.DataFrame:
        """As `predict`, with each biotype's probability in the columns p_1, p_2 and so on."""
        return self._predict_table(views, participants).filter(regex=r"^p_\d+$")

    def transform(self, views: ViewData, *, participants: ParticipantData = None) -> pd.DataFrame:
        """As `predict`, with the position on each axis in the columns of `embedding_`."""
        return self._predict_table(views, participants).filter(regex=r"^axis\d+$")

    def _predict_table(self, views: ViewData, participants: ParticipantData) -> pd.DataFrame:
        table = self.predict_report(views, participants=participants).tables["biotypes"]
        return self._restore_identifiers(table.set_index("participant"), views, participants)

    def _restore_identifiers(
        self, result: Any, views: ViewData, participants: ParticipantData
    ) -> Any:
        inputs = [*views.values()] if isinstance(views, Mapping) else [views]
        if participants is not None:
            inputs.append(participants)
        settings = _build_table_settings(self._resolve_parameters())
        return restore_identifier_dtype(result, inputs, settings)


def _build_table_settings(parameters: Mapping[str, Any]) -> TableSettings:
    extra_groups = [name for name in parameters["groups"] if not identify_group(name)]
    return TableSettings(**parameters["table_options"] or {}, extra_groups=extra_groups)
