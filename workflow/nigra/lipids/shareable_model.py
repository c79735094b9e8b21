"""The model to save: the shareable forests, or the full ones if those are more accurate."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from nigra.array_types import FloatArray
from nigra.lipids.evaluation.batch_io import RunArrays
from nigra.lipids.evaluation.reference import build_reference
from nigra.lipids.inputs.clinical import Covariate
from nigra.lipids.inputs.dataset import LipidDataset
from nigra.lipids.model import LipidModel, LipidPanel
from nigra.lipids.selection.selector import LipidSelector
from nigra.stats.disclosure import round_significant
from nigra.stats.verdicts import Verdict

_RESIDUAL_QUANTILES = [0.05, 0.95]


class DisclosureAudit(TypedDict):
    """Why the model must not be shared, or None; and each shareable forest's out-of-fold RMSE."""

    problem: str | None
    shareable_rmse: dict[str, float]


def build_model(
    dataset: LipidDataset,
    selectors: Mapping[str, LipidSelector],
    splits: Mapping[str, RunArrays],
    summary: Mapping[str, Mapping[str, Any]],
    covariates: Sequence[Covariate],
    is_simulated: bool,
) -> tuple[LipidModel, DisclosureAudit]:
    """Return the model of `dataset`, and its disclosure audit.

    The model has shareable forests unless one's RMSE exceeds the full forest's confidence interval.

    Parameters
    ----------
    selectors : the selection on all samples, by outcome.
    splits, summary : the results of `run_splits` and `score_predictions`, by outcome.
    covariates, is_simulated : stored in the model.
    """
    errors: dict[str, float] = {}
    problems = []
    for name, selector in selectors.items():
        residuals = splits[name]["shareable_predictions"] - selector.dataset.outcome
        errors[name] = error = np.sqrt(np.nanmean(residuals**2, 1)).mean()
        if error > (limit := summary[name]["intervals"]["rmse"]["high"]) + 1e-9:
            problems.append(
                f"with {summary[name]['samples']} samples, the shareable forest has an RMSE of "
                f"{error:.3g} for {name}, above the full forest's upper 95% confidence limit of "
                f"{limit:.3g}"
            )
    panels = [
        build_panel(
            name,
            Verdict(summary[name]["verdict"]),
            selector,
            splits[name]["predictions"][:, 0]
            if problems
            else splits[name]["shareable_predictions"],
            is_shareable=not problems,
        )
        for name, selector in selectors.items()
    ]
    medians = round_significant(np.nanmedian(dataset.species, axis=0), 2)
    species = dataset.species_names.tolist()
    model = LipidModel(is_simulated, species, medians, list(covariates), panels)
    model = replace(model, reference=build_reference(model, dataset))
    return model, DisclosureAudit(problem=next(iter(problems), None), shareable_rmse=errors)


def build_panel(
    outcome: str,
    verdict: Verdict,
    selector: LipidSelector,
    test_predictions: FloatArray,
    is_shareable: bool,
) -> LipidPanel:
    """Return the panel of `selector`, labeled with `outcome` and `verdict`.

    If `is_shareable`, it has the shareable forest and rounded imputation values.
    `test_predictions` (n_splits, n_samples) are the nested predictions of that kind of forest.
    """
    observed, fit = selector.dataset.outcome, selector.selected_fit
    margins = np.nanquantile(observed - test_predictions, _RESIDUAL_QUANTILES)
    forest, preprocessor = fit.forest if fit else None, selector.preprocessor
    if is_shareable:
        forest = selector.shareable_forest
        preprocessor = replace(
            preprocessor,
            species_fill=round_significant(preprocessor.species_fill, 1),
            covariate_fill=round_significant(preprocessor.covariate_fill, 2),
        )
    columns, mean = selector.selected_columns, float(observed.mean())
    return LipidPanel(outcome, verdict, preprocessor, columns, forest, mean, margins)
