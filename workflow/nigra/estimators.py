"""The analyses as estimators with scikit-learn's conventions. See docs/api.md."""

from pathlib import Path
from typing import Any

from nigra.core.modeling.estimator import AnalysisEstimator, DisclosureWarning
from nigra.core.modeling.prediction import PredictionResult
from nigra.datscan.estimator import DatScanRegressor
from nigra.exceptions import InputError
from nigra.fusion.estimator import BiotypeClustering
from nigra.lipids.estimator import LipidPanelRegressor
from nigra.prognosis.estimator import PrognosisModel
from nigra.progression.estimator import ProgressionSubtyping

__all__ = [
    "AnalysisEstimator",
    "BiotypeClustering",
    "DatScanRegressor",
    "DisclosureWarning",
    "LipidPanelRegressor",
    "PredictionResult",
    "PrognosisModel",
    "ProgressionSubtyping",
    "load_model",
]

_ESTIMATOR_CLASSES: list[type[AnalysisEstimator[Any]]] = [
    BiotypeClustering,
    ProgressionSubtyping,
    DatScanRegressor,
    LipidPanelRegressor,
    PrognosisModel,
]


def load_model(
    model_directory: Path | str, analysis: str, **parameters: Any
) -> AnalysisEstimator[Any]:
    """Return an estimator that predicts with a saved model.

    Parameters
    ----------
    model_directory : the results/models directory of a run, or one given to an estimator's `save`.
    analysis : "fusion", "progression", "datscan", "lipids" or "prognosis".
    **parameters : parameters of the estimator that affect inference, such as `groups`.
    """
    classes = {cls.MODEL_CLASS.ANALYSIS: cls for cls in _ESTIMATOR_CLASSES}
    if analysis not in classes:
        raise InputError(f"analysis must be one of {', '.join(classes)}, but is {analysis!r}.")
    return classes[analysis].load(model_directory, **parameters)
