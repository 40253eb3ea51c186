"""Mechanisms, agents and file readers, found by entry point. Built-in ones are no different."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import cache, partial, update_wrapper
from importlib.metadata import EntryPoint, entry_points

from pydantic import TypeAdapter, ValidationError

from arena.core.agent import Agent
from arena.core.data import JsonObject
from arena.core.errors import InputError, explain, unknown
from arena.core.mechanism import AnyMechanism

Reader = Callable[[Mapping[str, bytes]], JsonObject]
"""Turns files, as names and contents, into a mechanism's parameters."""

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
    """The current version, or an older one registered as `name.vN`."""
    registered = _registered("mechanisms")
    entry = registered.get(f"{name}.v{version}") or registered.get(name)
    if entry is None:
        raise InputError(unknown("mechanism", name, mechanism_names()))
    kind: type[AnyMechanism] = entry.load()
    if version not in (None, kind.version):
        raise InputError(f"version {version} of {name} is not installed; {kind.version} is")
    return kind


def find_agent(spec: str) -> Agent:
    """An installed agent, as `name` or `name:option=value,option=value`."""
    name, _, written_options = spec.partition(":")
    entry = _registered("agents").get(name)
    if entry is None:
        raise InputError(unknown("agent", name, agent_names()))
    agent: Agent = entry.load()
    if not written_options:
        return agent
    accepted = dict(list(inspect.signature(agent).parameters.items())[1:])
    options = {}
    for written in written_options.split(","):
        option, _, value = written.partition("=")
        if option not in accepted:
            raise InputError(unknown(f"option of {name}", option, accepted))
        try:
            options[option] = TypeAdapter(accepted[option].annotation).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{name}: {option}: {explain(error)}") from None
    return update_wrapper(partial(agent, **options), agent)


def find_reader(mechanism: str, suffix: str) -> Reader:
    """The reader registered as `mechanism.suffix`."""
    readers = _registered("readers")
    entry = readers.get(f"{mechanism}{suffix.lower()}")
    if entry is None:
        known = [name[len(mechanism) :] for name in readers if name.startswith(f"{mechanism}.")]
        if not known:
            raise InputError(f"{mechanism} takes no scenario file")
        raise InputError(f"a scenario file for {mechanism} must end in {' or '.join(known)}")
    reader: Reader = entry.load()
    return reader
