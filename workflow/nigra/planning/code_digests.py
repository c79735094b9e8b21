"""Digests of each script's code, which rules take as params.

Snakemake does not notice an edited library module. A digest here covers the script, the `nigra`
modules that it imports at any depth, and the resources that they read. It ignores comments,
docstrings and formatting, the installation directory and the Python version.
"""

import ast
import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from nigra import resources
from nigra.core.files import hash_file, write_atomically
from nigra.runtime.digests import combine_digests

_PACKAGE_NAME = "nigra"
_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
_RESOURCE_MODULE = resources.__name__
_RESOURCE_READERS = {resources.load_yaml.__name__, resources.get_resource_path.__name__}
_DYNAMIC_IMPORTERS = {"import_module", "__import__"}
# It imports nigra.version dynamically, so that a release does not change every digest.
_LAZY_VERSION_FILE = "nigra/__init__.py"
# Inline script metadata (PEP 723) is a comment, but pins the dependencies of ants_worker.py.
_SCRIPT_METADATA = re.compile(rb"^# /// script\r?\n(?:#.*\n)*?# ///", re.MULTILINE)


class UntrackedDependencyError(Exception):
    """A module depends on code or a resource in a way that its digest would not cover."""


class FileSummary(NamedTuple):
    """A file's `digest`, the dotted names that it `imports`, and the `resources` that it reads."""

    digest: str
    imports: list[str]
    resources: list[str]


class CodeDigests:
    """The digests of the scripts of one installation.

    Parameters
    ----------
    root : the directory of the Snakefile, with workflow/scripts/ and resources/.
    cache_path : a JSON file that saves parsing unchanged files again, or None.
    package_directory : the directory of the package `nigra`.
    """

    def __init__(
        self,
        root: Path,
        cache_path: Path | None = None,
        package_directory: Path = _PACKAGE_DIRECTORY,
    ) -> None:
        self._directories = {
            "scripts": root / "workflow/scripts",
            "resources": root / "resources",
            _PACKAGE_NAME: package_directory,
        }
        self._cache_path = cache_path
        # An entry is valid for one content of its file, and one version of this module.
        self._cache_salt = hash_file(__file__).encode()
        self._cache_entries: dict[str, tuple[str, str, list[str], list[str]]] = {}
        self._is_cache_modified = False
        self._nodes: dict[str, tuple[str, set[str]]] = {}
        self._import_files: dict[str, list[str]] = {}
        self._script_digests: dict[str, str] = {}
        if cache_path:
            with suppress(OSError, ValueError):
                self._cache_entries = json.loads(cache_path.read_bytes())

    def list_scripts(self, directory: str) -> list[str]:
        """Return the scripts under `directory`. Both are relative to workflow/scripts/."""
        root = self._directories["scripts"]
        paths = (root / directory).rglob("*.py")
        return sorted(path.relative_to(root).as_posix() for path in paths)

    def list_dependencies(self, script: str) -> set[str]:
        """Return the files behind `script`, as paths under scripts/, nigra/ and resources/."""
        names, pending_names = set(), [f"scripts/{script}"]
        while pending_names:
            if (name := pending_names.pop()) not in names:
                names.add(name)
                pending_names += self._get_node(name)[1]
        return names

    def hash_script(self, script: str) -> str:
        """Return the digest of `script`, a path under workflow/scripts/, and its dependencies."""
        if script not in self._script_digests:
            self._script_digests[script] = combine_digests(
                f"{name} {self._get_node(name)[0]}"
                for name in sorted(self.list_dependencies(script))
            )
            self._save_cache()
        return self._script_digests[script]

    def _get_path(self, name: str) -> Path:
        directory, _, relative_path = name.partition("/")
        return self._directories[directory] / relative_path

    def _get_node(self, name: str) -> tuple[str, set[str]]:
        """Return the digest and the direct dependencies of the file `name`."""
        if name not in self._nodes:
            summary = self._load_summary(name)
            modules = {path for entry in summary.imports for path in self._resolve_import(entry)}
            resource_names = {f"resources/{resource}" for resource in summary.resources}
            self._nodes[name] = summary.digest, modules | resource_names
        return self._nodes[name]

    def _resolve_import(self, dotted_name: str) -> list[str]:
        """Return the files that importing `dotted_name`, a module or its member, executes."""
        if dotted_name not in self._import_files:
            parent_name, stem = dotted_name.rpartition(".")[0], dotted_name.replace(".", "/")
            candidates = [f"{stem}/__init__.py", f"{stem}.py" if parent_name else None]
            names = [name for name in candidates if name and self._get_path(name).is_file()]
            if parent_name:
                names += self._resolve_import(parent_name)
            self._import_files[dotted_name] = names
        return self._import_files[dotted_name]

    def _load_summary(self, name: str) -> FileSummary:
        content = self._get_path(name).read_bytes()
        content_digest = hashlib.sha256(self._cache_salt + content).hexdigest()
        entry = self._cache_entries.get(name)
        if entry is None or entry[0] != content_digest:
            entry = self._cache_entries[name] = (content_digest, *summarize_file(name, content))
            self._is_cache_modified = True
        return FileSummary(*entry[1:])

    def _save_cache(self) -> None:
        if self._cache_path and self._is_cache_modified:
            with (
                suppress(OSError),
                write_atomically(self._cache_path, is_concurrent=True) as temporary_path,
            ):
                temporary_path.write_text(json.dumps(self._cache_entries), encoding="utf-8")
            self._is_cache_modified = False


def get_cache_path(state_directory: Path) -> Path:
    """Return the path for the cache of `CodeDigests`.

    It is beside the package's bytecode, where every working directory shares it, or in
    `state_directory` if the installation is read-only.
    """
    directory = _PACKAGE_DIRECTORY / "__pycache__"
    is_writable = os.access(directory if directory.exists() else _PACKAGE_DIRECTORY, os.W_OK)
    return (directory if is_writable else state_directory) / "code_digests.json"


def summarize_file(name: str, content: bytes) -> FileSummary:
    """Return the summary of the file `name`, whose suffix decides how `content` is hashed.

    Python counts by its syntax tree, YAML by its parsed content with the order of its keys, and
    any other file by its bytes. Raises UntrackedDependencyError for a relative or dynamic import,
    and for any use of `nigra.resources` but a call of a reader with a literal name.
    """
    if name.endswith(".yaml"):
        content = ascii(yaml.safe_load(content)).encode()
    if not name.endswith(".py"):
        return FileSummary(hashlib.sha256(content).hexdigest(), [], [])
    visitor = _ModuleVisitor(name)
    visitor.serialize_node(ast.parse(content, name))
    metadata = b"".join(_SCRIPT_METADATA.findall(content)).replace(b"\r", b"")
    digest = hashlib.sha256(metadata + " ".join(visitor.tokens).encode()).hexdigest()
    return FileSummary(digest, sorted(visitor.imports), sorted(visitor.resources))


class _ModuleVisitor:
    """Serializes the syntax tree of the file `name`, and collects its dependencies on the way."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._defines_readers = name == _RESOURCE_MODULE.replace(".", "/") + ".py"
        self.tokens: list[str] = []
        self.imports: set[str] = set()
        self.resources: set[str] = set()

    def serialize_node(self, node: object) -> None:
        """Append the tokens of `node`. Unlike `ast.dump`, this omits every field at its default.

        So a field that a later Python adds, such as `is_lazy` in 3.15, changes no digest.
        """
        if isinstance(node, list):
            self.tokens.append("[")
            for item in node:
                if not _is_inert_statement(item):
                    self.serialize_node(item)
            self.tokens.append("]")
        elif isinstance(node, ast.Constant | ast.MatchSingleton):
            self.tokens.append(ascii(node.value))
        elif not isinstance(node, ast.AST):
            self.tokens.append(ascii(node))
        elif isinstance(node, ast.Call) and (reader := self._record_resource(node)):
            self.tokens.append(reader)
            self.serialize_node(node.args)
        else:
            if isinstance(node, ast.Name | ast.Attribute | ast.Import | ast.ImportFrom):
                self._record_dependency(node)
            self.tokens.append(f"{type(node).__name__}(")
            for field in node._fields:
                if value := getattr(node, field, None):
                    self.tokens.append(field)
                    self.serialize_node(value)
            self.tokens.append(")")

    def _record_resource(self, call: ast.Call) -> str | None:
        """Record the resource that `call` reads by a literal name, and return the reader's name."""
        match call:
            case ast.Call(ast.Name(reader), [ast.Constant(str(resource))], []) if (
                reader in _RESOURCE_READERS
            ):
                self.resources.add(resource)
                return reader
        return None

    def _record_dependency(
        self, node: ast.Name | ast.Attribute | ast.Import | ast.ImportFrom
    ) -> None:
        match node:
            case ast.Name(name) if name in _RESOURCE_READERS and not self._defines_readers:
                self._reject_node(node, f"Call {name} with one string literal")
            case ast.Name(name) | ast.Attribute(attr=name) if (
                name in _DYNAMIC_IMPORTERS and self._name != _LAZY_VERSION_FILE
            ):
                self._reject_node(node, f"Replace {name} with an import statement")
            case ast.ImportFrom(level=level) if level:
                self._reject_node(node, "Replace the relative import with an absolute one")
            case ast.ImportFrom(module, aliases):
                for alias in aliases:
                    self._record_import(node, f"{module}.{alias.name}", alias.asname)
            case ast.Import(aliases):
                for alias in aliases:
                    self._record_import(node, alias.name, alias.asname)

    def _record_import(self, node: ast.stmt, dotted_name: str, alias: str | None) -> None:
        is_reader = dotted_name.removeprefix(f"{_RESOURCE_MODULE}.") in _RESOURCE_READERS
        if f"{dotted_name}.".startswith(f"{_RESOURCE_MODULE}.") and (alias or not is_reader):
            readers = " or ".join(sorted(_RESOURCE_READERS))
            self._reject_node(node, f"Import only {readers} from {_RESOURCE_MODULE}, unaliased")
        if dotted_name.partition(".")[0] == _PACKAGE_NAME:
            self.imports.add(dotted_name)

    def _reject_node(self, node: ast.stmt | ast.expr, remedy: str) -> None:
        raise UntrackedDependencyError(
            f"{self._name}, line {node.lineno}: code digests cannot follow this dependency, so "
            f"results could become stale. {remedy}."
        )


def _is_inert_statement(node: object) -> bool:
    """Return whether `node` is a docstring, or the `pass` or `...` that one may replace."""
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )
