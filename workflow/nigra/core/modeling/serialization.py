"""Conversion between dataclasses and JSON files with a format version."""

import json
from pathlib import Path

import numpy as np
from cattrs import BaseValidationError, Converter

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.exceptions import InputError

_CONVERTER = Converter()
_DTYPES: dict[object, type] = {FloatArray: np.float64, IntArray: np.int64, BoolArray: np.bool_}
_CONVERTER.register_structure_hook_func(_DTYPES.__contains__, lambda v, t: np.array(v, _DTYPES[t]))
_CONVERTER.register_unstructure_hook_func(_DTYPES.__contains__, np.ndarray.tolist)


def write_versioned_json(model: object, version: int, path: Path | str) -> None:
    """Write `model` to `path` as JSON, with `version` under the key `format`.

    `model` is a dataclass of numbers, strings, arrays, lists and other such dataclasses.
    """
    content = {"format": version} | _CONVERTER.unstructure(model)
    Path(path).write_text(json.dumps(content, allow_nan=False), encoding="utf-8")


def read_versioned_json[Model](model_class: type[Model], version: int, path: Path | str) -> Model:
    """Return the `model_class` instance that `write_versioned_json` wrote to `path`.

    Raises InputError if the file is unreadable or its format is not `version`.
    """
    try:
        content = json.loads(Path(path).read_bytes())
        stored_version = content["format"]
        if stored_version == version:
            return _CONVERTER.structure(content, model_class)
    except (OSError, ValueError, KeyError, TypeError, BaseValidationError) as error:
        raise InputError(
            f"{path} cannot be read as a model ({error}). Copy it again from the results/models "
            "directory of the run that made it."
        ) from error
    raise InputError(
        f"{path} has format version {stored_version}; this Nigra reads {version}. Upgrade it."
    )
