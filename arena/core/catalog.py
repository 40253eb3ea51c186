"""Finds mechanisms, agents and file readers by entry point. Built-in ones load the same way."""

import ast
import inspect
import re
import secrets
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial, update_wrapper
from hashlib import sha256
from importlib.metadata import EntryPoint, entry_points
from importlib.util import resolve_name
from types import ModuleType

from arena.core.agent import Agent
from arena.core.agent_options import read_options
from arena.core.data import JsonObject
from arena.core.errors import InputError, unknown
from arena.core.logs import LogFormat
from arena.core.mechanism import AnyMechanism

Reader = Callable[[Mapping[str, bytes]], JsonObject]
"""A function that turns files, as names and contents, into a mechanism's parameters."""

_VERSIONED_PACKAGES = frozenset({"arena", "arena_mechanisms"})
_OLD_VERSION = re.compile(r".*\.v[0-9]+")


@cache
def _registered(kind: str) -> dict[str, EntryPoint]:
    found = entry_points(group=f"arena.{kind}")
    return {entry.name: entry for entry in sorted(found, key=lambda entry: entry.name)}


def mechanism_names() -> list[str]:
    return [name for name in _registered("mechanisms") if not _OLD_VERSION.fullmatch(name)]


def agent_names() -> list[str]:
    return list(_registered("agents"))


def find_mechanism(name: str, version: int | None = None) -> type[AnyMechanism]:
    """Load an installed mechanism: its current version, or an older one named `name.vN`."""
    registered = _registered("mechanisms")
    entry = registered.get(f"{name}.v{version}") or registered.get(name)
    if entry is None:
        raise InputError(unknown("mechanism", name, mechanism_names()))
    kind: type[AnyMechanism] = entry.load()
    if version not in (None, kind.version):
        raise InputError(f"version {version} of {name} is not installed; {kind.version} is")
    identity_of(kind)  # now, before its file can change under a running server
    return kind


def _gather_source(name: str, sources: dict[str, str]) -> None:
    """Collect a module's source, and that of what it imports from its package or folder."""
    module = sys.modules[name]
    sources[name] = inspect.getsource(module)
    for node in ast.walk(ast.parse(sources[name])):
        imported = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            imported = [base, *(f"{base}.{alias.name}" for alias in node.names)]
        for other in imported:
            if other not in sources and _is_neighbour(module, sys.modules.get(other)):
                with suppress(OSError):  # an empty __init__.py has no source
                    _gather_source(other, sources)


def _is_neighbour(module: ModuleType, other: ModuleType | None) -> bool:
    package = (other.__name__ if other else "").partition(".")[0]
    if not getattr(other, "__file__", None) or package in _VERSIONED_PACKAGES:
        return False
    if module.__package__:
        return package == module.__name__.partition(".")[0]
    folder = re.sub(r"[^/\\]*$", "", module.__file__ or "")
    return "-packages" not in folder and str(other and other.__file__).startswith(folder + package)


def _source_of(kind: type[AnyMechanism]) -> str | None:
    """Hash the modules of a user's mechanism. A built-in one has a version instead, and no hash."""
    modules = dict.fromkeys(
        base.__module__
        for base in kind.__mro__
        if base.__module__.partition(".")[0] not in _VERSIONED_PACKAGES | sys.stdlib_module_names
    )
    if not modules:
        return None
    try:
        sources: dict[str, str] = {}
        for module in modules:
            _gather_source(module, sources)
    except (ImportError, KeyError, OSError, TypeError):
        return secrets.token_hex(32)  # typed into a notebook, so only this process can replay it
    return sha256("\0".join([kind.__qualname__, *sources.values()]).encode()).hexdigest()


@cache
def identity_of(kind: type[AnyMechanism]) -> JsonObject:
    """Return the name, version and source hash by which a transcript names a mechanism."""
    source = _source_of(kind)
    return {"name": kind.name, "version": kind.version} | ({"source": source} if source else {})


def mechanism_named(
    identity: JsonObject, own: Sequence[type[AnyMechanism]] = ()
) -> type[AnyMechanism]:
    """The mechanism that a transcript names, among the user's `own` and those installed."""
    for kind in own:
        if identity_of(kind) == identity:
            return kind
    name, source = identity["name"], identity.get("source")
    at_hand = [kind for kind in own if kind.name == name]
    if not source or name in _registered("mechanisms"):
        at_hand.append(find_mechanism(name, identity["version"]))
        if identity_of(at_hand[-1]) == identity:
            return at_hand[-1]
    others = f"this {name} has other source code" if at_hand else f"{name} is not installed"
    raise InputError(
        f"{others}; replay needs the source with hash {str(source)[:16]} that the match was "
        "played with, installed or given as --mechanism FILE.py:CLASS"
    )


def agent_entry(name: str) -> EntryPoint:
    """Return an installed agent's entry point, without loading the agent."""
    entry = _registered("agents").get(name)
    if entry is None:
        raise InputError(unknown("agent", name, agent_names()))
    return entry


def find_agent(spec: str) -> Agent:
    """An installed agent, as `name` or `name:option=value,option=value`."""
    name, _, written_options = spec.partition(":")
    agent: Agent = agent_entry(name).load()
    if not written_options:
        return agent
    parameters = list(inspect.signature(agent).parameters.values())[1:]
    return update_wrapper(partial(agent, **read_options(name, written_options, parameters)), agent)


def find_agent_maker(scheme: str) -> Callable[[str], Agent] | None:
    """Return the factory for `scheme:...` agents. They may cost money: only operators use it."""
    entry = _registered("agent_makers").get(scheme)
    return entry.load() if entry else None


def log_formats() -> list[LogFormat]:
    return [entry.load() for entry in _registered("log_formats").values()]


def scenario_formats() -> list[tuple[str, str]]:
    """The mechanism and the suffix of each reader, which is registered as `mechanism.suffix`."""
    parts = (name.partition(".") for name in _registered("readers"))
    return [(mechanism, f".{suffix}") for mechanism, _, suffix in parts]


def find_reader(mechanism: str, suffixes: Iterable[str]) -> Reader:
    """Return the mechanism's scenario reader for files with these suffixes."""
    known = [suffix for name, suffix in scenario_formats() if name == mechanism]
    if not known:
        raise InputError(f"{mechanism} takes no scenario file")
    found = sorted({*map(str.lower, suffixes)} & {*known})
    if not found:
        raise InputError(f"a scenario file for {mechanism} must end in {' or '.join(known)}")
    if len(found) > 1:
        raise InputError(f"there are {' and '.join(found)} files; name those of one scenario")
    reader: Reader = _registered("readers")[mechanism + found[0]].load()
    return reader
