"""Hashes an agent's code and values, so that a resumed experiment can tell if the agent changed."""

import ast
import copyreg
import dis
import hashlib
import importlib.util
import io
import random
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, NamedTuple

_OURS = ("arena", "arena_agents", "arena_mechanisms")
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_MOST_VALUES = 200_000
_SIMPLE = (str, bytes, int, float, complex, bool, type(None), type(...), range)
_SLOTS = ("_descriptor", "_tuplegetter")
# These differ in every process, and say nothing about how an agent plays.
_WITHOUT_MEANING = (
    io.IOBase,
    random.Random,
    threading.Event,
    type(threading.Lock()),
    type(threading.RLock()),
)


class Fingerprint(NamedTuple):
    """Hashes of an agent as it was loaded. They include no path, so its files may move."""

    files: str
    """A hash of its file and the local modules that the file imports. Empty if it has no file."""
    values: str | None
    """A hash of what it holds and refers to. None if some of that cannot be read."""
    is_self_contained: bool
    """Whether it is a plain function with no closure and no local module."""


def _hash(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _loaded_file(module: object) -> Path | None:
    written = getattr(module, "__dict__", {}).get("__file__")
    return Path(written) if isinstance(written, str) else None


def _module_files(folder: Path, parts: Iterable[str]) -> Iterator[Path]:
    for part in parts:
        folder /= part
        yield from filter(Path.is_file, (folder / "__init__.py", folder.with_suffix(".py")))


class _Reader:
    """Walks through an agent's code and values. Installed libraries count only by name."""

    def __init__(self, own_package: str | None, folder: Path | None) -> None:
        self._own_package, self._folder = own_package, folder
        self.files: dict[Path, str] = {}
        self._hashes: dict[int, tuple[object, str]] = {}
        self._count = 0

    def _is_local(self, module_name: str, path: Path | None) -> bool:
        package = module_name.partition(".")[0]
        if package in _OURS or package == self._own_package:
            return package == self._own_package
        if path is None:
            return package not in sys.stdlib_module_names
        is_installed = any(part in ("site-packages", "dist-packages") for part in path.parts)
        return not (is_installed or path.is_relative_to(_STANDARD_LIBRARY))

    def _is_defined_locally(self, module_name: str) -> bool:
        return self._is_local(module_name, _loaded_file(sys.modules.get(module_name)))

    def add_module(self, name: str) -> None:
        """Hash a local module's files. It need not be loaded, as a function may import it later."""
        package, *inner = name.split(".")
        with suppress(ImportError, ValueError):
            found = importlib.util.find_spec(package)
            if found and found.has_location and self._is_local(name, Path(str(found.origin))):
                self.add_file(Path(str(found.origin)))
            for folder in map(Path, (found and found.submodule_search_locations) or ()):
                for path in _module_files(folder, inner) if self._is_local(name, folder) else ():
                    self.add_file(path)

    def add_file(self, path: Path) -> None:
        if path in self.files or not path.is_file():
            return
        source = path.read_bytes().replace(b"\r\n", b"\n")
        self.files[path] = hashlib.sha256(source).hexdigest()
        with suppress(SyntaxError, ValueError):  # compiled, or not yet imported and broken
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    self._add_imported(node, path)

    def _add_imported(self, node: ast.Import | ast.ImportFrom, path: Path) -> None:
        base, level = getattr(node, "module", None), getattr(node, "level", 0)
        for alias in node.names:
            name = f"{base}.{alias.name}" if base else alias.name
            if not level:
                self.add_module(name)
            elif level <= len(path.parents):
                for other in _module_files(path.parents[level - 1], name.split(".")):
                    self.add_file(other)

    def hash_of(self, value: Any) -> str:
        self._count += 1
        if self._count > _MOST_VALUES:
            raise OverflowError
        if self._folder and isinstance(value, str | Path):
            return repr(str(value).removeprefix(str(self._folder)))
        if type(value) in _SIMPLE:
            return repr(value)
        if id(value) not in self._hashes:
            self._hashes[id(value)] = value, "itself"  # kept, so that its id is not used again
            parts = self._parts(value)
            self._hashes[id(value)] = value, _hash(type(value).__qualname__, *parts)
        return self._hashes[id(value)][1]

    def _parts(self, value: Any) -> Iterable[str]:
        if type(value) in (dict, MappingProxyType):
            return sorted(_hash(*map(self.hash_of, pair)) for pair in value.items())
        if isinstance(value, set | frozenset):
            return sorted(map(self.hash_of, value))
        if isinstance(value, ModuleType):
            self.add_module(value.__name__)
            return [value.__name__]
        return () if isinstance(value, _WITHOUT_MEANING) else map(self.hash_of, self._held(value))

    def _held(self, value: Any) -> Iterable[object]:
        if type(value) in (list, tuple):
            return list(value)
        if isinstance(value, FunctionType):
            return self._held_by_function(value)
        if isinstance(value, CodeType):
            # A file's hash covers its code, and does not change with the version of Python.
            is_hashed = Path(value.co_filename) in self.files
            return [] if is_hashed else [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, type):
            return self._held_by_class(value)
        if isinstance(value, property | cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        if isinstance(value, staticmethod | classmethod) or hasattr(type(value), "cache_info"):
            return [value.__wrapped__]
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            return [reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _held_by_class(self, kind: type) -> Iterable[object]:
        if not self._is_defined_locally(kind.__module__):
            return [kind.__qualname__]
        members = {
            name: member
            for name, member in vars(kind).items()
            if isinstance(member, FunctionType)
            or not (name.startswith(("__", "_abc_")) or type(member).__name__.endswith(_SLOTS))
        }
        return [kind.__qualname__, kind.__bases__, members]

    def _held_by_function(self, function: FunctionType) -> Iterable[object]:
        held: list[object] = [function.__code__.co_name]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # a variable that has yet to be set
                held.append(cell.cell_contents)
        if not self._is_defined_locally(function.__globals__.get("__name__", "")):
            return held
        steps = list(_instructions(function.__code__))
        for step in steps:
            if step.opname == "IMPORT_NAME" and step.argval:
                self.add_module(step.argval)
        used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        found = {name: function.__globals__.get(name) for name in used}
        attributes = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
        of_modules = [
            {name: vars(each)[name] for name in attributes & vars(each).keys()}
            for each in [*held, *(found[name] for name in sorted(found))]
            if isinstance(each, ModuleType) and self._is_defined_locally(each.__name__)
        ]
        defaults = function.__defaults__, function.__kwdefaults__
        return [*held, function.__code__, defaults, vars(function), found, of_modules]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def fingerprint(
    agent: object,
    path: Path | None = None,
    imported: Iterable[str] = (),
    own_package: str | None = None,
) -> Fingerprint:
    """Take an agent's fingerprint.

    `path` is the agent's file, and `imported` names the modules that loading it brought in.
    `own_package` is a plugin's package, which counts as local although it is installed.
    """
    reader = _Reader(own_package, path and path.parent)
    if path:
        reader.add_file(path)
    for name in imported:
        reader.add_module(name)
    files = _hash(*sorted(reader.files.values())) if reader.files else ""
    try:
        values = _hash(reader.hash_of(agent), *sorted(reader.files.values()))
    except Exception:  # too much, too deep, or something such as a socket
        values = None
    is_plain = isinstance(agent, FunctionType) and not agent.__closure__
    return Fingerprint(files, values, is_plain and reader.files.keys() <= {path})
