"""The configuration's defaults and JSON schema, for both the workflow and the Python API."""

import math
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

DEFAULTS_PATH, SCHEMA_PATH = "config/config.yaml", "workflow/schemas/config.schema.yaml"
# The settings under `data` that say how to read a table. The others are paths.
TABLE_SETTINGS = [
    "columns",
    "codes",
    "missing_codes",
    "valid_values",
    "ignored_columns",
    "feature_columns",
]
# Ten times faster, where PyYAML was built with libyaml.
_YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# JSON Schema counts 7.0 as an integer; numpy does not.
_Validator = validators.extend(
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, x: type(x) is int),
)


def load_config_file(path: Path) -> Any:
    """Return the content of the YAML file at `path`."""
    return yaml.load(path.read_bytes(), _YAML_LOADER)


def find_schema_error(value: Any, schema: Mapping[str, Any]) -> ValidationError | None:
    """Return the most relevant violation of `schema` by `value`, or None if it is valid."""
    return best_match(_Validator(schema).iter_errors(value))


def convert_to_config_value(value: Any) -> Any:
    """Return the Python argument `value` as the dicts, lists and scalars of a YAML configuration.

    NaN and infinity become strings, since a JSON schema's bounds do not reject NaN.
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: convert_to_config_value(entry) for key, entry in value.items()}
    if isinstance(value, Collection) and not isinstance(value, str | bytes):
        return [convert_to_config_value(entry) for entry in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
