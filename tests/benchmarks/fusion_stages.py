"""The CPU time and peak memory of fusion's stages, each in a new process. It needs Linux."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.fusion.clustering.spectral import SpectralClusterer
from nigra.fusion.embedding.diffusion_map import compute_diffusion_embedding
from nigra.fusion.evaluation.cluster_test import compute_view_components
from nigra.fusion.evaluation.longitudinal import fit_longitudinal_models
from nigra.fusion.evaluation.profiling import profile_biotypes
from nigra.fusion.evaluation.resampling import resample_participants
from nigra.fusion.inference import score_views
from nigra.fusion.inputs.loader import FusionInputs
from nigra.fusion.inputs.views import View
from nigra.fusion.preprocessing.pipeline import preprocess_views
from nigra.fusion.preprocessing.view_preprocessor import FittedPreprocessors
from nigra.fusion.snf.distances import compute_view_distances
from nigra.fusion.snf.network import SimilarityNetworkFusion
from nigra.fusion.training import fit_model
from nigra.stats.cluster_tests.summary import summarize_cluster_tests
from tests.helpers import oracles

PAPER_WIDTHS = (1000, 16, 4, 8, 22)
# The midpoints of equal parts of the default grid: three of K and seven of log mu.
K_VALUES, MU_VALUES = (21, 55, 88), np.geomspace(0.3, 10, 15)[1::2]
TIMED_RESAMPLE_COUNTS = {1500: 10, 3000: 2}


def draw_cohort(participant_count):
    return oracles.draw_planted_views(participant_count, 3, 0.3, seed=27, widths=PAPER_WIDTHS)


def compile_kernels():
    distances = compute_view_distances(draw_cohort(60)[0], "sqeuclidean")
    network = SimilarityNetworkFusion(distances, 30, "additive").fuse_views(2)
    SpectralClusterer([2], 0).cluster_network(network)


class Stages:
    """Each method runs a stage on weak clusters, and returns its CPU seconds."""

    def __init__(self, participant_count, directory):
        self.arrays, self.labels = draw_cohort(participant_count)
        self.distance_path = directory / "distances.npy"
        self.rng = np.random.default_rng(0)
        ids = pd.Index([f"p{i:04}" for i in range(participant_count)], name="participant")
        self.tables = {
            f"view{i}": pd.DataFrame(array, ids).add_prefix("feature")
            for i, array in enumerate(self.arrays)
        }
        self.features = pd.concat(self.tables, axis="columns", names=["view", "feature"])
        self.biotypes = pd.Series(self.labels + 1, ids, name="biotype")
        axes = self.rng.normal(size=(participant_count, 10)) + self.labels[:, None]
        self.axes = pd.DataFrame(axes, ids).add_prefix("axis")
        age, education, site = self.rng.integers(20, 70, (3, participant_count))
        covariates = {"age": age, "education": education, "site": site.astype(str)}
        self.participants = pd.DataFrame({"group": "pd", "sex": "male", **covariates}, ids)

    def load_distances(self):
        return list(np.load(self.distance_path, mmap_mode="r").view(np.ndarray))

    def time_distances(self):
        seconds, distances = time_call(compute_view_distances, self.arrays, "sqeuclidean")
        np.save(self.distance_path, distances)
        return seconds

    def time_partial_distances(self):
        for array in self.arrays[1:]:
            array[self.rng.random(len(array)) < 0.2] = np.nan
        return time_call(compute_view_distances, self.arrays, "sqeuclidean")[0]

    def time_point(self):
        clusterer, distances = SpectralClusterer([2, 3, 4], 0), self.load_distances()
        k_values = K_VALUES if len(self.labels) <= 1500 else K_VALUES[1:2]
        start_time = time.process_time()
        for k in k_values:
            fusion = SimilarityNetworkFusion(distances, k, "additive")
            for mu in MU_VALUES:
                clusterer.cluster_network(fusion.fuse_views(mu))
            del fusion
        return (time.process_time() - start_time) / (len(k_values) * len(MU_VALUES))

    def time_diffusion_map(self):
        fusion = SimilarityNetworkFusion(self.load_distances(), 55, "additive")
        return time_call(compute_diffusion_embedding, fusion.fuse_views(1.7))[0]

    def time_resampling(self):
        """The time of the first few resamples is scaled to 100."""
        stability = pd.DataFrame({"k": [55, 88, 88], "mu": [3, 1, 6], "weight": 1})
        count = TIMED_RESAMPLE_COUNTS[len(self.labels)]
        arguments = "additive", self.biotypes.to_frame(), self.axes.to_numpy(), 0, count
        seconds, _ = time_call(resample_participants, self.load_distances(), stability, *arguments)
        return seconds * 100 / count

    def time_cluster_test(self):
        seconds, components = time_call(compute_view_components, self.arrays, 0)
        return seconds + time_call(summarize_cluster_tests, components, 0)[0]

    def time_profiles(self):
        return time_call(
            profile_biotypes,
            self.features,
            self.biotypes,
            self.axes,
            coassignment=(self.labels[:, None] == self.labels).astype(np.float32),
            marker_table=None,
            scan_markers=self.participants[[]],
            cohort_tables={"participants": self.participants.reset_index()},
            seed=0,
        )[0]

    def time_longitudinal_models(self):
        """One score at six visits in one grouping, scaled to 22 scores and four groupings."""
        intercepts, slopes = self.rng.normal(size=(2, len(self.labels), 1))
        values = intercepts + slopes * range(6) + self.rng.normal(size=(len(slopes), 6))
        visits = pd.DataFrame(values, self.biotypes.index, 12.0 * np.arange(6)).reset_index()
        rows = visits.melt("participant", var_name="month").astype({"month": float})
        arguments = rows.assign(score="score"), self.participants, {"a": self.biotypes.astype(str)}
        return 22 * 4 * time_call(fit_longitudinal_models, *arguments)[0]

    def time_model(self):
        """Fit and audit the model, then predict for the same participants."""
        views = [View(name, table) for name, table in self.tables.items()]
        participants = self.participants[["group"]]
        preprocessors = preprocess_views(views, participants, ["pd"], False).preprocessors
        fitted = FittedPreprocessors(views=preprocessors, is_simulated=False)
        seconds, result = time_call(
            fit_model, fitted, self.features, self.labels, self.axes.to_numpy()[:, :3]
        )
        inputs = FusionInputs(participants, ["pd"], views=views)
        return seconds + time_call(score_views, result.model, inputs)[0]


def time_call(function, *arguments, **options):
    start_time = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start_time, result


def run_stage(method_name, participant_count, directory):
    compile_kernels()
    seconds = getattr(Stages(participant_count, directory), method_name)()
    # Unlike ru_maxrss, this peak is not inherited from the parent process.
    peak_kb = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return seconds, int(peak_kb) / 1e3


def measure_stages(participant_count, directory):
    """Yield each stage's name, with its CPU seconds and the peak memory of its process in MB."""
    for name in vars(Stages):
        if name.startswith("time_"):
            with ProcessPoolExecutor(1) as executor:
                usage = executor.submit(run_stage, name, participant_count, directory).result()
            yield name.removeprefix("time_"), usage
