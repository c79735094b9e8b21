"""Apply the YAML that an error message prints."""

import re

import pytest
import yaml

from nigra.core.config_schema import TABLE_SETTINGS
from nigra.exceptions import InputError
from nigra.planning.config import resolve_settings
from nigra.tables.settings import TableSettings
from tests.helpers.project import ROOT


def extract_yaml_blocks(message):
    return re.findall(r"^data:\n(?: .*\n?)+", message, re.MULTILINE)


def parse_settings(text):
    """Pass `text` through the same validation as a configuration file."""
    data = resolve_settings(yaml.safe_load(text), ROOT)["data"]
    return TableSettings(**{name: data[name] for name in TABLE_SETTINGS})


def get_suggested_settings(action, pattern):
    """Return the settings of each YAML block in the error that `action` must raise."""
    with pytest.raises(InputError, match=pattern) as raised:
        action()
    return [parse_settings(block) for block in extract_yaml_blocks(str(raised.value))]
