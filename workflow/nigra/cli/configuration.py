"""Find and load the configuration files of a command, as the workflow will."""

import re
import shlex
from collections.abc import Sequence
from contextlib import chdir, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml
from snakemake.settings.types import ConfigSettings
from snakemake_interface_common.exceptions import WorkflowError

from nigra.cli.config_names import DEFAULT_CONFIG_NAME, GENERATED_CONFIG_HEADER
from nigra.exceptions import InputError
from nigra.planning.config import SettingError, Settings, merge_repeated_sections, resolve_settings
from nigra.resources import ROOT

_DOTTED_NAME = re.compile(r"(?<= )[a-z_]+\.[a-z_]+\b")


def find_default_config(working_directory: Path) -> list[Path]:
    """Return nigra.yaml in `working_directory`, or else in the current one, or an empty list.

    Raises InputError if there is none but `nigra init` wrote a file of another name there, since
    the demo would otherwise run in its stead.
    """
    for directory in (working_directory, Path()):
        if (path := directory / DEFAULT_CONFIG_NAME).is_file():
            return [path]
        for path in sorted(directory.glob("*.y*ml")):
            with suppress(OSError), path.open("rb") as file:
                if GENERATED_CONFIG_HEADER.encode() in file.readline():
                    raise InputError(
                        f"There is no {DEFAULT_CONFIG_NAME}, but nigra init wrote {path}. "
                        f"Add --configfile {shlex.quote(str(path))}, or rename that file."
                    )
    return []


def load_overrides(config_paths: Sequence[Path], config: dict[str, Any]) -> Settings:
    """Return the files at `config_paths` merged in order, and then `config`, that of --config.

    Raises InputError, with the position if there is one, for a file that cannot be parsed.
    """
    for path in config_paths:
        _validate_syntax(path)
    try:
        overrides = ConfigSettings(config=config, configfiles=config_paths).overwrite_config
    except WorkflowError as error:
        raise InputError(f"{', '.join(map(str, config_paths))}: {error}") from None
    return merge_repeated_sections(overrides, config_paths)


def diagnose_settings(
    overrides: Settings, working_directory: Path
) -> tuple[Settings | None, list[str]]:
    """Return the settings that are valid among `overrides`, and an error for each other one.

    An invalid setting is reset to its default; where that is impossible, the settings are None.
    Paths are relative to `working_directory`, which is created if it is missing.
    """
    try:
        working_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"--directory {working_directory} cannot be created ({error.strerror})."
        ) from None
    overrides = deepcopy(overrides)
    errors: list[str] = []
    removed_names: set[str] = set()
    while True:
        try:
            with chdir(working_directory):
                return resolve_settings(overrides, ROOT), errors
        except InputError as error:
            key_path = error.key_path if isinstance(error, SettingError) else []
            name = ".".join(map(str, key_path[:2]))
            # An error such as "A needs B, which is not set" may follow from the removal of B.
            if removed_names.isdisjoint(set(_DOTTED_NAME.findall(str(error))) - {name}):
                errors.append(str(error))
            if not _remove_setting(overrides, key_path):
                return None, errors
            removed_names.add(name)


def suggest_working_directory(
    overrides: Settings, config_paths: Sequence[Path], errors: Sequence[str]
) -> list[str]:
    """Return `errors`, the last with a remedy if a configuration's own directory has fewer."""
    for directory in dict.fromkeys(path.parent for path in config_paths if errors):
        if len(diagnose_settings(overrides, directory)[1]) < len(errors):
            remedy = (
                "The configuration's paths are relative to its own directory: add "
                f"--directory {shlex.quote(str(directory))}"
            )
            return [*errors[:-1], f"{errors[-1]}\n{remedy}"]
    return list(errors)


def _remove_setting(container: Any, key_path: Sequence[str | int]) -> bool:
    """Delete the innermost entry of `container` on `key_path`. Return whether there was one."""
    if not key_path or not isinstance(container, dict) or key_path[0] not in container:
        return False
    if not _remove_setting(container[key_path[0]], key_path[1:]):
        del container[key_path[0]]
    return True


def _validate_syntax(path: Path) -> None:
    try:
        text = path.read_text(encoding="utf-8")
        # JSON may be indented by tabs, which YAML rejects.
        document = None if text.lstrip().startswith("{") else yaml.compose(text)
    except OSError as error:
        raise InputError(
            f"The configuration file {path} cannot be read ({error.strerror}). Check its path, "
            "or write one with nigra init."
        ) from None
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as UTF-8; if it is data, run nigra init on it."
        ) from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        position = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise InputError(
            f"{path}{position}: invalid YAML ({error.problem}). Indent with spaces, and put text "
            "that has a colon, a bracket or a backslash in single quotes."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if document is not None and not isinstance(document, yaml.MappingNode):
        raise InputError(
            f"{path} has no `name: value` settings. If it is data, run nigra init on it."
        )
