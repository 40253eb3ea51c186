"""Finds what would make a user's rule unrepeatable: global chance, the clock, or kept state.

It follows the names that the rule's code mentions, so a branch that is rarely taken is seen too.
It catches mistakes. It is no sandbox, and code that is written to hide from it can.
"""

import dis
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial, partialmethod
from importlib import import_module
from inspect import getattr_static
from itertools import count, pairwise
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from arena.core.errors import ArenaError
from arena.economics.incentives.chance_sources import (
    CLOCK,
    is_a_date,
    source_in_module,
    source_named,
    used_on_import,
)

_OURS = frozenset({"arena", "arena_mechanisms"})
_ENTRY_POINTS = (
    *("rule", "clear", "start", "actors", "apply", "settle", "worth", "utility", "outside_option"),
    *("reports", "types", "prior", "read_report", "write_report", "allocations", "audits"),
    "pooled",
)
REST_OF_PLAY = ("deal", "read_values", "view", "read", "default_action", "metrics")
"""What a replay runs beside the rule."""
_GIVEN_VALUES = "params.values"
_SCALARS = (int, float, str, bytes, type(None))


class ImpureRule(ArenaError):
    """Raised when a rule's result depends on more than its reports and its draws."""


def is_built_in(function: object) -> bool:
    """Whether a function or method is part of the arena, and not written by a user."""
    names = getattr(getattr(function, "__func__", function), "__globals__", {})
    return names.get("__name__", "").partition(".")[0] in _OURS


def _package_of(kind: type) -> str:
    """A class made by calling `type` says that it is from `abc`, which does not hold it."""
    is_there = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    is_made = kind.__module__ == "abc" and not is_there
    return "__main__" if is_made else kind.__module__.partition(".")[0]


@lru_cache(maxsize=256)
def has_own_code(kind: type) -> bool:
    """Whether a user wrote any part of the class that can run."""
    return any(
        callable(member)
        or isinstance(member, classmethod | property | cached_property | partialmethod)
        for base in kind.__mro__
        if _package_of(base) not in _OURS | sys.stdlib_module_names
        for member in vars(base).values()
    )


class _Names(NamedTuple):
    globals: list[str]
    attributes: list[str]
    imports: list[str]
    set_displays: list[str]
    """An entry for each set that is written in braces."""


@lru_cache(maxsize=4096)
def _names_in(code: CodeType) -> _Names:
    names = _Names([], [], [], [])
    for before, step in pairwise(dis.get_instructions(code)):
        if step.opcode in dis.hasname and (before.argval, step.argval) == ("params", "values"):
            names.attributes.append(_GIVEN_VALUES)
        if step.opname == "IMPORT_NAME":
            names.imports.append(step.argval)
        elif step.opname == "BUILD_SET" or type(step.argval) is frozenset:
            names.set_displays.append(step.opname)
        elif step.opcode in dis.hasname:
            is_global = step.opname.endswith(("_GLOBAL", "_NAME"))
            (names.globals if is_global else names.attributes).append(step.argval)
    for inner in code.co_consts:
        for ours, its in (
            zip(names, _names_in(inner), strict=True) if type(inner) is CodeType else ()
        ):
            ours.extend(its)
    return names


class Reach:
    """A snapshot of the code and data that a mechanism's rule can reach, outside libraries."""

    def __init__(self, mechanism: object, also_from: Iterable[str] = ()) -> None:
        self._mechanism = mechanism
        self._packages = {"__main__", *map(_package_of, type(mechanism).__mro__)}
        self._attributes = {*_ENTRY_POINTS, *also_from}
        self._globals: set[str] = set()
        self._modules: set[str] = set()
        self._own_classes = [k for k in type(mechanism).__mro__ if self._is_users(_package_of(k))]
        self._holders: list[Mapping[str, object]] = []
        self._libraries: list[object] = []
        self._seen: dict[int, object] = {}  # the objects are kept so that no id is used again
        self._pending: deque[object] = deque([mechanism])
        self.source: str | None = None
        """A source of chance or a clock that it uses, if any."""
        self.uses_sets = False
        """Whether a user's code makes or names a set, or otherwise depends on `hash`."""
        self.state: list[object] = []
        """Equal for two `Reach`es of one mechanism, unless something has changed between them."""
        is_growing = True
        while is_growing:
            known = len(self._seen)
            while self._pending:
                self._visit(self._pending.popleft())
            is_growing = len(self._seen) > known
            # Classes and modules are searched only for the attributes that some code mentions.
            for holder in self._holders:
                self._pending.extend(holder[name] for name in sorted(self._attributes & {*holder}))
        self._search_libraries()
        for module in filter(None, map(sys.modules.get, sorted(self._modules))):
            for name, source in used_on_import(module).items():
                if name in self._globals or name in self._attributes:
                    self.source = self.source or source

    @property
    def reads_given_values(self) -> bool:
        """Whether the code reads the seats' true values from the parameters."""
        return _GIVEN_VALUES in self._attributes

    def _search_libraries(self) -> None:
        """Looks for such as `time.time`, `numpy.random` and `datetime.datetime.now`."""
        names = sorted(name for name in self._attributes if not name.startswith("_"))
        for library in self._libraries:  # it grows as the classes of `datetime` are found
            for name in names:
                if isinstance(library, ModuleType):
                    inner = f"{library.__name__}.{name}"
                    self.source = self.source or source_in_module(inner)
                    member = vars(library).get(name)
                else:
                    member = getattr(library, name, None)
                self.source = self.source or source_named(member)
                if is_a_date(member) and member not in self._libraries:
                    self._libraries.append(member)

    def _is_users(self, module: str) -> bool:
        package = module.partition(".")[0]
        if package in _OURS or package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return package in self._packages or "-packages" not in file

    def _is_searched(self, kind: type) -> bool:
        package = _package_of(kind)
        return package in _OURS or self._is_users(package)

    def _visit(self, found: object) -> None:
        if isinstance(found, _SCALARS):
            self.state.append(found)
            return
        self.state.append(id(found))
        if id(found) not in self._seen:
            self._seen[id(found)] = found
            self.source = self.source or source_named(found)
            self._pending.extend(self._parts(found))

    def _parts(self, found: Any) -> Iterator[object]:
        if isinstance(found, FunctionType):
            yield from self._parts_of_function(found)
        elif isinstance(found, ModuleType):
            if self._is_users(found.__name__):
                self._holders.append(vars(found))
                self._modules.add(found.__name__)
            else:
                self._libraries.append(found)
        elif isinstance(found, type):
            yield from self._parts_of_class(found)
        elif isinstance(found, MethodType):
            yield from (found.__func__, found.__self__)
        elif isinstance(found, property):
            yield found.fget
        elif isinstance(found, partial | partialmethod):
            yield from (found.func, found.args, found.keywords)
        elif isinstance(found, cached_property):
            yield found.func
        elif callable(found) or isinstance(found, classmethod):
            yield getattr(found, "__wrapped__", None)
            yield from self._parts_of_data(found)
        else:
            yield from self._parts_of_data(found)

    def _parts_of_function(self, function: FunctionType) -> Iterator[object]:
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # the variable has no value yet
                yield None
        if not self._is_users(function.__globals__.get("__name__", "")):
            if is_built_in(function):  # it may call a method that a user has overridden
                self._attributes.update(_names_in(function.__code__).attributes)
            return
        names = _names_in(function.__code__)
        self._attributes.update(names.attributes)
        self._globals.update(names.globals)
        self.uses_sets |= bool(names.set_displays) or "keys" in names.attributes  # a.keys() & b
        self.uses_sets |= not {"set", "frozenset", "hash"}.isdisjoint(names.globals)
        named = [function.__globals__.get(name) for name in names.globals]
        stored = (getattr_static(self._mechanism, name, None) for name in names.attributes)
        self.uses_sets |= any(isinstance(each, set | frozenset) for each in (*named, *stored))
        self._modules.add(function.__globals__.get("__name__", ""))
        if "getattr" in names.globals:  # it could call any method
            for kind in self._own_classes:
                self._attributes.update(name for name in vars(kind) if not name.startswith("__"))
        yield from named
        for module in names.imports:
            self.source = self.source or source_in_module(module)
            self._imported(module)
        yield from (function.__defaults__, function.__kwdefaults__, vars(function))

    def _imported(self, module: str) -> None:
        """A module that a function imports for itself. Only the rule may have loaded it so far."""
        if module in sys.modules and self._is_users(module):
            self._pending.append(sys.modules[module])
        elif module in sys.modules or module in ("datetime", "uuid"):
            self._libraries.append(import_module(module))

    def _parts_of_class(self, kind: type) -> Iterator[object]:
        if is_a_date(kind):
            self._libraries.append(kind)
        elif self._is_searched(kind):
            self._holders.append(vars(kind))
            if kind in self._own_classes:
                self._modules.add(kind.__module__)
            yield from kind.__bases__
            for name, member in vars(kind).items():
                if name.startswith("__") and isinstance(member, FunctionType):
                    yield member

    def _parts_of_data(self, found: Any) -> Iterator[object]:
        kind = type(found)
        if isinstance(found, dict):
            yield len(found)
            for pair in found.items():
                yield from pair
        elif isinstance(found, list | tuple | set | frozenset | deque):
            yield len(found)
            yield from found
        elif isinstance(found, count | bytearray):
            yield repr(found)
        elif isinstance(found, Iterator):
            yield object()  # how far it has got cannot be seen, so it always counts as changed
        elif kind.__module__ in ("numpy", "array") and hasattr(kind, "tobytes"):
            yield found.tobytes()
        if self._is_searched(kind) or kind is SimpleNamespace:
            yield kind
            for name, member in getattr(found, "__dict__", {}).items():
                if not isinstance(getattr(kind, name, None), cached_property):
                    yield member
            yield from (getattr(found, name, None) for name in getattr(kind, "__slots__", ()))


def refuse_global_chance(name: str, reach: Reach) -> None:
    if reach.source:
        advice = (
            "A rule may depend only on the seats' moves and its draws"
            if reach.source == CLOCK
            else 'Write `rule(self, reports, draws)`, and draw with `draws.public("label")`'
        )
        raise ImpureRule(
            f"the rule of {name} uses {reach.source}, so nobody could replay or check it. {advice}"
        )
