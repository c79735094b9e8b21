"""A configuration with a comment on each setting, and its YAML text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from nigra.cli.config_names import GENERATED_CONFIG_HEADER
from nigra.runtime.review_marks import REVIEW_MARK

# YAML limits a key without the indicator `?` to 1024 characters.
_MAX_IMPLICIT_KEY_LENGTH = 1000


class Entry(NamedTuple):
    """The setting at `key_path` has `value`. With `needs_review`, that value is an assumption."""

    key_path: tuple[str, ...]
    value: Any
    comment: str
    needs_review: bool = False


@dataclass
class ConfigDocument:
    """The `entries` of a configuration file, and the `notes` that follow them as comments."""

    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def get_value(self, setting: str) -> Any:
        """Return the value of the dotted `setting`, or None."""
        key_path = tuple(setting.split("."))
        return next((entry.value for entry in self.entries if entry.key_path == key_path), None)

    def format_yaml(self) -> str:
        """Return the text of the file."""
        lines = [
            f"{GENERATED_CONFIG_HEADER} `nigra check` shows how the inputs are read, and `nigra`",
            "# runs the analyses. Paths are relative to the working directory.",
        ]
        if any(entry.needs_review for entry in self.entries):
            lines.append("# Confirm or correct each line marked for review, then delete its mark.")
        lines += ["", *_format_entries(self.entries, 0), ""]
        lines += map(_format_comment, self.notes)
        return "\n".join(lines).rstrip() + "\n"


def format_value(value: Any) -> str:
    """Return `value` as YAML on one line, with quotes wherever text would be read as other data."""

    def dump_value(style: str | None) -> str:
        text = yaml.safe_dump(
            [value],
            default_flow_style=True,
            default_style=style,
            allow_unicode=True,
            sort_keys=False,
            width=math.inf,
        )
        return text.removesuffix("\n")[1:-1]

    # Only the double-quoted style escapes line breaks.
    return text if (text := dump_value(None)).isprintable() else dump_value('"')


def _format_entries(entries: Sequence[Entry], depth: int) -> Iterator[str]:
    indent = "  " * depth
    for key in dict.fromkeys(entry.key_path[depth] for entry in entries):
        children = [entry for entry in entries if entry.key_path[depth] == key]
        text = format_value(key)
        prefix = f"{indent}{text}:"
        if len(text) > _MAX_IMPLICIT_KEY_LENGTH:
            prefix = f"{indent}? {text}\n{indent}:"
        entry = children[0]
        if len(entry.key_path) > depth + 1:
            yield prefix
            yield from _format_entries(children, depth + 1)
        elif entry.needs_review:
            comment = _format_comment(f"{REVIEW_MARK} {entry.comment}")
            yield f"{prefix} {format_value(entry.value)}  {comment}"
        else:
            yield f"{indent}{_format_comment(entry.comment)}"
            yield f"{prefix} {format_value(entry.value)}"


def _format_comment(text: str) -> str:
    """A line break in a header or path must not end the comment."""
    return f"# {''.join(c if c.isprintable() else ' ' for c in text)}".rstrip()
