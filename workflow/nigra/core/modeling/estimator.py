"""The base class of the estimators in `nigra.estimators`. No workflow script imports it."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from nigra.core.config_schema import (
    DEFAULTS_PATH,
    SCHEMA_PATH,
    TABLE_SETTINGS,
    convert_to_config_value,
    find_schema_error,
    load_config_file,
)
from nigra.core.files import hash_file
from nigra.core.modeling.model_files import (
    find_model_directory,
    get_private_directory,
    is_private_directory,
)
from nigra.core.modeling.prediction import PredictionResult
from nigra.core.modeling.saved_model import SavedModel
from nigra.exceptions import InputError
from nigra.resources import ROOT
from nigra.tables.store import read_json, write_json

_INFERENCE_PARAMETERS = ["groups", "table_options", "valid_values"]


class DisclosureWarning(UserWarning):
    """A model failed its disclosure audit, so it was saved in a private directory."""


@contextmanager
def limit_threads_and_annotate_errors() -> Iterator[None]:
    """Use one BLAS thread, as the rules do, and explain the settings that an InputError names."""
    try:
        with threadpool_limits(1):
            yield
    except InputError as error:
        error.add_note(
            "In Python, an analysis's settings are the estimator's parameters. Pass those under "
            "data to the loader, or in the parameter table_options or valid_values."
        )
        raise


class AnalysisEstimator[Model: SavedModel](BaseEstimator, ABC):  # type: ignore[misc]
    """An analysis with scikit-learn's conventions: `get_params`, `clone` and fitted attributes.

    Attributes
    ----------
    model_ : the model that predicts and that `save` writes, as in the workflow's models/.
    disclosure_problem_ : why `model_` must not be shared, or None if it passed its audit.
    exclusions_ : who was excluded from `fit`, and why. A loaded estimator does not have it.
    """

    MODEL_CLASS: ClassVar[type[SavedModel]]

    model_: Model
    disclosure_problem_: str | None
    exclusions_: pd.DataFrame

    @abstractmethod
    def predict_report(self, data: Any) -> PredictionResult:
        """Return the tables, exclusions and notes that the target predict writes for `data`.

        The notes and the number of exclusions are also logged as warnings.
        """

    def get_model(self) -> Model:
        """Return `model_`. Raises scikit-learn's NotFittedError before `fit` or `load`."""
        check_is_fitted(self, "model_")
        return self.model_

    def _resolve_parameters(self) -> dict[str, Any]:
        """Return the parameters, validated by the schema of the settings of the same names.

        A parameter that is a section of the configuration is merged over that section's defaults.
        """
        analysis = self.MODEL_CLASS.ANALYSIS
        defaults = load_config_file(ROOT / DEFAULTS_PATH)[analysis]
        parameters = convert_to_config_value(self.get_params())
        for name, value in parameters.items():
            if isinstance(defaults.get(name), dict) and isinstance(value, dict | None):
                parameters[name] = defaults[name] | (value or {})
        if error := find_schema_error(parameters, _build_parameter_schema(analysis)):
            name = ".".join(map(str, error.absolute_path))
            raise InputError(f"Parameter {name}: {error.message}.")
        return parameters

    def save(self, model_directory: Path | str) -> Path:
        """Save the model for `load` and the setting predict.models, and return its directory.

        A model with a `disclosure_problem_` goes to the private directory of `model_directory`,
        with a DisclosureWarning. An earlier model of this analysis in either is replaced.
        Parameters that affect inference are saved beside the model unless they have their defaults.
        """
        model = self.get_model()
        directories = [Path(model_directory), get_private_directory(model_directory)]
        directories[0].mkdir(parents=True, exist_ok=True)
        destination = directories[1] if self.disclosure_problem_ else directories[0]
        parameters = self._select_inference_parameters()
        model.save(destination)
        for directory in directories:
            (directory / self._get_parameter_file_name()).unlink(missing_ok=True)
            if directory.resolve() != destination.resolve():
                for name in model.get_file_names():
                    (directory / name).unlink(missing_ok=True)
        if parameters:
            content = {"model": self._hash_model(destination), "parameters": parameters}
            write_json(content, destination / self._get_parameter_file_name())
        if self.disclosure_problem_:
            message = f"The model is saved in {destination}. Do not share it"
            warnings.warn(
                f"{message}: {self.disclosure_problem_}.", DisclosureWarning, stacklevel=2
            )
        return destination

    @classmethod
    def load(cls, model_directory: Path | str, **parameters: Any) -> Self:
        """Return an estimator that predicts with the model in `model_directory`.

        It has no training data. Its parameters are the defaults, overridden by those that `save`
        stored and then by `parameters`.
        """
        analysis = cls.MODEL_CLASS.ANALYSIS
        directory = find_model_directory(model_directory, analysis)
        if directory is None:
            raise InputError(
                f"{model_directory} has no {analysis}.json. Pass the results/models directory of "
                f"a run that fitted {analysis}, or the directory that was given to save()."
            )
        if (path := directory / cls._get_parameter_file_name()).is_file():
            stored = read_json(path)
            # The workflow may since have replaced the model.
            if stored["model"] == cls._hash_model(directory):
                parameters = stored["parameters"] | parameters
        estimator = cls(**parameters)
        estimator.model_ = cls.MODEL_CLASS.load(directory)  # type: ignore[assignment]
        estimator.disclosure_problem_ = (
            "it was loaded from a private directory" if is_private_directory(directory) else None
        )
        return estimator

    def _select_inference_parameters(self) -> dict[str, Any]:
        """Return the parameters that affect inference and differ from their defaults."""
        defaults = convert_to_config_value(type(self)().get_params())
        return {
            name: value
            for name, value in convert_to_config_value(self.get_params()).items()
            if name in _INFERENCE_PARAMETERS and value != defaults[name]
        }

    @classmethod
    def _get_parameter_file_name(cls) -> str:
        return f"{cls.MODEL_CLASS.ANALYSIS}_parameters.json"

    @classmethod
    def _hash_model(cls, model_directory: Path) -> str:
        return hash_file(model_directory / f"{cls.MODEL_CLASS.ANALYSIS}.json")


def _build_parameter_schema(analysis: str) -> dict[str, Any]:
    sections = load_config_file(ROOT / SCHEMA_PATH)["properties"]
    table_options = {name: sections["data"]["properties"][name] for name in TABLE_SETTINGS}
    shared_parameters = {
        "seed": sections["seed"],
        "table_options": sections["data"]
        | {"type": ["object", "null"], "properties": table_options},
        "valid_values": table_options["valid_values"],
        "value_transform": sections["lipids"]["properties"]["transform"],
        "thread_count": {"type": "integer", "minimum": 1},
    }
    return {"properties": sections[analysis]["properties"] | shared_parameters}
