"""Fusion's cluster test, partial views, inference, and the run time of all comparisons."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score as ari

from nigra.fusion.evaluation.cluster_test import compute_view_components
from nigra.fusion.evaluation.comparisons import predict_held_out
from nigra.simulate.download import write_download
from tests.benchmarks.calibration import FAMILIES, print_achieved_power, print_verdict_counts
from tests.benchmarks.timing import measure_command
from tests.helpers import oracles
from tests.helpers.project import NO_STACK, SMALL_GRID, Project
from tests.unit.fusion.cohorts import (
    cluster_views,
    draw_adjusted_views,
    draw_beside_noise,
    draw_views,
    mask_random_views,
)
from tests.unit.stats.planes import SCALES


def calibrate_cluster_verdicts(directory):
    """Verdicts of `clusters` in 100 cohorts of each family, through fusion's views."""

    def print_family(title, draw, family, **options):
        def compute_components(seed, size):
            views = draw(family, [seed, size], size, **options)
            views, unadjusted = views if isinstance(views, tuple) else (views, None)
            return compute_view_components(views, seed, unadjusted)

        print_verdict_counts(f"{family}{title}", compute_components)

    for family in FAMILIES:
        print_family("", draw_views, family)
    for family in ["uniform square", "triangle", "row", "two"]:
        print_family(", beside 1,000 columns of noise", draw_beside_noise, family)
    for family in SCALES:
        print_family(", in narrow views adjusted for age and sex", draw_adjusted_views, family)


def check_held_out_power(directory):
    """How often five axes predict a held-out score at the detectable R², in 186 participants."""

    def run_cohort(effect, seed):
        rng = np.random.default_rng(seed)
        axes = pd.DataFrame(rng.normal(size=(186, 5)))
        scores = pd.DataFrame({"score": effect * axes[0] + rng.normal(size=186)})
        (row,) = predict_held_out(axes, scores, seed)
        return row["r2"]["value"], row["r2"]["low"] > 0, row["detectable_r2"]

    print_achieved_power("186 participants", run_cohort, [0, 0.45, 0.5, 0.55], 100)


def measure_partial_view_accuracy(directory):
    """30% of participants lack one or two views: the digits, and pure noise."""
    views, labels = oracles.load_digits()
    views = [(view - view.mean(axis=0)) / view.std(axis=0) for view in views.values()]
    print(f"  digits, complete: ARI {ari(cluster_views(views), labels):.3f}")
    for seed in range(5):
        partial, pattern = mask_random_views(views, seed)
        noise, noise_pattern = mask_random_views(
            oracles.draw_planted_views(186, 0, 0, seed)[0], seed
        )
        biotypes, noise_biotypes = cluster_views(partial), cluster_views(noise)
        print(
            f"  digits ARI {ari(biotypes, labels):.3f}; with lacking a view, "
            f"digits {ari(biotypes, pattern > 0):.3f} "
            f"and noise {ari(noise_biotypes, noise_pattern > 0):.3f}"
        )


def measure_inference_accuracy(directory):
    """A model fitted on half of a simulated download predicts the other half's biotypes."""
    for seed in range(5):
        truth = write_download(directory / f"{seed}", 920, "current", seed).set_index("participant")
        participants = truth.index[truth["arm"].isin(["de_novo", "control"])].to_frame()
        halves = []
        for half in (0, 1):
            participants[half::2].to_csv(path := directory / f"{seed}_{half}.csv", index=False)
            settings = {"fusion": SMALL_GRID, "data": {"ppmi": str(directory / f"{seed}")}}
            halves.append(Project(directory / f"{seed}_{half}", cohort=str(path), **settings))
        training, inference = halves
        training.run("results/models/fusion.json")
        inference.settings["predict"] = {"models": str(training.results / "models")}
        inference.run("predict")
        fitted = training.read_table("fusion/biotypes").join(
            truth["biotype"].rename("planted"), "participant"
        )
        planted_by_biotype = fitted.groupby("biotype")["planted"].agg(
            lambda planted: planted.mode()[0]
        )
        predictions = inference.read_table("predict/fusion_biotypes").join(
            truth["biotype"].rename("planted"), "participant"
        )
        is_correct = predictions["biotype"].map(planted_by_biotype) == predictions["planted"]
        print(
            f"  seed {seed}: {is_correct.mean():.1%} of {len(predictions)} correctly assigned",
            flush=True,
        )


def benchmark_comparisons(directory):
    """The default target fusion, at the paper's size and with five cortical scales."""
    truth = write_download(directory / "ppmi", 430, "current", 1).set_index("participant")
    rng, scales = np.random.default_rng(1), []
    for regions in (114, 219, 448, 1000):
        values = rng.normal(size=(len(truth), regions)) - truth[["axis2"]].to_numpy() * 0.7
        scales.append(str(directory / f"{regions}.csv"))
        pd.DataFrame(values, truth.index).add_prefix("region").to_csv(scales[-1])
    settings = {"fusion": {"scales": {"cortical_thickness": scales}}, "progression": NO_STACK}
    project = Project(directory / "run", data={"ppmi": str(directory / "ppmi")}, **settings)
    cost = measure_command(project.build_command("fusion"))
    print(
        f"  {project.read_summary('fusion/preparation')['people']} patients, "
        f"{project.read_summary('fusion/comparisons')['grids']} grids: "
        f"{cost.wall / 60:.1f} min on two cores, {cost.cpu / 60:.1f} CPU min"
    )
