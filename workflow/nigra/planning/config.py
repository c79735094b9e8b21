"""The user's configuration: merged over the defaults, validated, and searched for input paths."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from jsonschema import ValidationError

from nigra.core.config_schema import (
    DEFAULTS_PATH,
    SCHEMA_PATH,
    TABLE_SETTINGS,
    find_schema_error,
    load_config_file,
)
from nigra.core.data_origin import SIMULATION_MARKER, check_single_origin
from nigra.exceptions import InputError
from nigra.planning.registry import ANALYSES, COHORT_IMPORT, DOWNLOAD_SETTINGS, INPUT_KINDS
from nigra.planning.specs import InputKind
from nigra.progression.parameters import check_parameters
from nigra.tables.columns.vocabulary import get_column_definitions, identify_column
from nigra.tables.settings import merge_values
from nigra.tables.source import find_tables

type Settings = dict[str, Any]

# The values of the setting `cohort` that are not paths.
_NAMED_COHORTS = ("de_novo", "all")
# The released order of the inputs in run.json. Others follow in the registry's order.
_LEADING_INPUT_SETTINGS = (
    *DOWNLOAD_SETTINGS,
    "data.participants",
    "data.scores",
    "data.images",
    "data.atlases",
    "fusion.views",
    "fusion.scales",
    "progression.visits",
    "predict.models",
    "fusion.markers",
)


class SettingError(InputError):
    """The setting at `key_path`, such as ["fusion", "views"], is invalid."""

    def __init__(self, key_path: Sequence[str | int], message: str) -> None:
        super().__init__(message)
        self.key_path = key_path


class InputPath(NamedTuple):
    """The `path` of one file or directory that the dotted `setting` names.

    `name` is `setting`, followed by the key or index if the setting holds several paths, as in
    `fusion.views.gait`.
    """

    name: str
    setting: str
    path: str
    kind: InputKind


def resolve_settings(overrides: Mapping[str, Any], root: Path) -> Settings:
    """Return the user's `overrides` merged over the defaults, or raise InputError if invalid.

    `root` is the directory of the Snakefile. If `overrides` set no input, they are merged over
    the demo's settings.
    """
    defaults, demo_settings, schema = (
        load_config_file(root / name) for name in (DEFAULTS_PATH, "config/demo.yaml", SCHEMA_PATH)
    )
    # An empty `covariates:` in YAML is null, and means no covariates.
    lipids = overrides.get("lipids")
    if isinstance(lipids, Mapping) and lipids.get("covariates", []) is None:
        overrides = {**overrides, "lipids": {**lipids, "covariates": []}}
    if isinstance(data := overrides.get("data"), Mapping):
        overrides = {**overrides, "data": _normalize_table_settings(data)}
    settings = _merge_settings(defaults, overrides)
    if error := find_schema_error(settings, schema):
        raise _convert_schema_error(error)
    if is_demo(settings):
        settings = _merge_settings(_merge_settings(defaults, demo_settings), overrides)
    _standardize_column_names(settings["data"])
    for setting in INPUT_KINDS:
        *sections, key = setting.split(".")
        section = reduce(dict.__getitem__, sections, settings)
        section[key] = _expand_home_directory(section[key])
    _validate_combinations(settings)
    _validate_paths(settings)
    _validate_origin(settings)
    return settings


def get_setting(settings: Settings, name: str) -> Any:
    """Return the value in `settings` of the dotted `name`, such as `fusion.views`."""
    return reduce(dict.__getitem__, name.split("."), settings)


def is_demo(settings: Settings) -> bool:
    """Return whether `settings` name no data to import or analyze."""
    names = [name for name in COHORT_IMPORT.input_settings if name != "cohort"]
    names += [name for spec in ANALYSES.values() for name in spec.source_settings]
    return not any(get_setting(settings, name) for name in names)


def list_input_paths(settings: Settings) -> list[InputPath]:
    """Return each file or directory that `settings` name."""
    names = dict.fromkeys([*_LEADING_INPUT_SETTINGS, *INPUT_KINDS])
    del names["cohort"]
    if settings["cohort"] not in _NAMED_COHORTS:
        names["cohort"] = None
    return [
        InputPath(name, setting, path, INPUT_KINDS[setting])
        for setting in names
        for name, path in _flatten_paths(setting, get_setting(settings, setting))
    ]


def merge_repeated_sections(overrides: Mapping[str, Any], config_paths: Iterable[Path]) -> Settings:
    """Return `overrides` with every section that is repeated in a file at `config_paths`.

    YAML keeps only the last of several sections with one name. Error messages print such
    sections, and appending one must not discard the paths in the first. Lists under `data` are
    joined; elsewhere the later value wins.
    """
    merged = dict(overrides)
    for path in config_paths:
        text = path.read_text(encoding="utf-8-sig")
        for name, value in overrides.items():
            if isinstance(value, Mapping | None) and f"\n{text}".count(f"\n{name}:") > 1:
                document = next(yaml.compose_all(text))
                nodes = [node for key, node in document.value if key.value == name]
                sections = [yaml.safe_load(yaml.serialize(node)) for node in nodes]
                merge_section = merge_values if name == "data" else _merge_settings
                section: Settings = {}
                for entry in (*sections, merged[name]):
                    if isinstance(entry, Mapping):
                        section = merge_section(section, entry)
                merged[name] = section
    return merged


def _flatten_paths(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield the dotted name and path of each path in `value`, which may be a nested container."""
    if isinstance(value, Mapping | list):
        for key, entry in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _flatten_paths(f"{name}.{key}", entry)
    elif value:
        yield name, value


def _expand_home_directory(value: Any) -> Any:
    """Return `value`, a path or a nested container of paths, with each `~` expanded."""
    if isinstance(value, Mapping):
        return {key: _expand_home_directory(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_expand_home_directory, value))
    return value and str(Path(value).expanduser())


def _normalize_table_settings(data: Mapping[str, Any]) -> Settings:
    """Undo YAML's typing of unquoted text, such as the keys 1 and yes, or the meaning off."""

    def normalize_value(value: Any, is_state: bool) -> Any:
        if isinstance(value, Mapping):
            return {
                "" if key is None else str(normalize_value(key, is_state)): normalize_value(
                    entry, is_state or identify_column(str(key)) == "state"
                )
                for key, entry in value.items()
            }
        if isinstance(value, list):
            return [normalize_value(entry, is_state) for entry in value]
        if isinstance(value, bool):
            return (("false", "true"), ("off", "on"))[is_state][value]
        return value.isoformat() if isinstance(value, date) else value

    return {
        name: normalize_value(value, False) if name in TABLE_SETTINGS else value
        for name, value in data.items()
        if value is not None or name not in TABLE_SETTINGS
    }


def _standardize_column_names(data: Settings) -> None:
    """Replace the aliases among the keys of data.columns, such as session for visit, in place."""
    columns = {}
    for key, headers in data["columns"].items():
        if not (name := identify_column(key)):
            valid_names = list(get_column_definitions())
            similar_names = difflib.get_close_matches(key, valid_names, 1, 0.75)
            hint = f"Valid names: {', '.join(valid_names)}."
            if similar_names:
                hint = f"Did you mean {similar_names[0]}?"
            raise SettingError(
                ["data", "columns", key],
                f"Setting data.columns: {key} is not one of Nigra's column names. Write Nigra's "
                f"name first, as in {{date: seen_on}}. {hint}",
            )
        columns[name] = headers
    data["columns"] = columns


def _merge_settings(defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> Settings:
    merged = dict(defaults)
    for key, value in overrides.items():
        if isinstance(defaults.get(key), dict) and isinstance(value, Mapping | None):
            merged[key] = _merge_settings(defaults[key], value or {})
        else:
            merged[key] = value
    return merged


def _convert_schema_error(error: ValidationError) -> SettingError:
    key_path = [str(part) for part in error.absolute_path]
    if error.validator == "additionalProperties" and isinstance(error.schema, Mapping):
        valid_names = list(error.schema["properties"])
        invalid_key = next(key for key in error.instance if key not in valid_names)
        similar_names = difflib.get_close_matches(str(invalid_key), valid_names, 1)
        hint = (
            f"Did you mean {similar_names[0]}?"
            if similar_names
            else f"Valid keys: {', '.join(valid_names)}."
        )
        name = ".".join([*key_path, str(invalid_key)])
        return SettingError([*error.absolute_path, invalid_key], f"Unknown setting {name}. {hint}")
    return SettingError(
        list(error.absolute_path),
        f"Setting {'.'.join(key_path)}: {error.message}. See config/config.yaml for its values.",
    )


def _validate_combinations(settings: Settings) -> None:
    fusion = settings["fusion"]
    for name in ("k", "mu"):
        if fusion[name]["min"] > fusion[name]["max"]:
            raise SettingError(
                ["fusion", name],
                f"Setting fusion.{name}: min is {fusion[name]['min']} and max is "
                f"{fusion[name]['max']}. Set both, with min no larger than max.",
            )
    if unmatched_names := set(fusion["mri_views"]) - set(fusion["views"]):
        raise SettingError(
            ["fusion", "mri_views"],
            f"Setting fusion.mri_views: {min(unmatched_names)} is not in fusion.views.",
        )
    check_parameters(settings["progression"]["months"], settings["progression"]["anchors"])
    lipids = settings["lipids"]
    if lipids["samples"] and not lipids["table"]:
        raise SettingError(
            ["lipids", "samples"], "Setting lipids.samples needs lipids.table, which is not set."
        )
    if unmatched_names := set(lipids["classes_only"]) - set(lipids["outcomes"]):
        raise SettingError(
            ["lipids", "classes_only"],
            f"Setting lipids.classes_only: {min(unmatched_names)} is not in lipids.outcomes.",
        )
    if settings["cohort"] not in _NAMED_COHORTS and not (
        settings["data"]["ppmi"] or is_demo(settings)
    ):
        raise SettingError(
            ["cohort"],
            "Setting cohort selects participants of data.ppmi, which is not set. For a custom "
            "cohort, unset it and remove the other participants from the tables.",
        )


def _validate_paths(settings: Settings) -> None:
    image_path = settings["data"]["images"]
    if image_path and Path(image_path).resolve().is_relative_to(Path("results").resolve()):
        raise SettingError(
            ["data", "images"],
            f"Setting data.images: {image_path} is inside results/, which the run rewrites. "
            "Give the path of the original download, or of a copy outside results/.",
        )
    for name, _, path, kind in list_input_paths(settings):
        key_path = name.split(".", 2)
        # The models may be those that this run will fit. The target predict checks them.
        if not Path(path).exists() and kind is not InputKind.MODELS:
            choices = "de_novo, all or " if name == "cohort" else ""
            raise SettingError(
                key_path,
                f"Setting {name}: {path} does not exist. Give {choices}an absolute path, or one "
                f"relative to the working directory, {Path.cwd()}.",
            )
        if kind is InputKind.DIRECTORY and not Path(path).is_dir():
            raise SettingError(
                key_path, f"Setting {name}: {path} is a file. Give an unpacked directory."
            )
        if kind is InputKind.TABLE and Path(path).is_dir():
            raise SettingError(
                key_path, f"Setting {name}: {path} is a directory. Give the table's file."
            )


def _validate_origin(settings: Settings) -> None:
    """Raise InputError if progression.visits is combined with a simulated download.

    The imports reject other mixtures of real and simulated data, but this table bypasses them.
    """
    if not settings["progression"]["visits"]:
        return
    for name in DOWNLOAD_SETTINGS:
        if path := get_setting(settings, name):
            sources = find_tables(Path(path))
            is_simulated = any(source.name == SIMULATION_MARKER for source in sources)
            check_single_origin({"progression.visits": False, name: is_simulated})
