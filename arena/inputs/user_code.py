"""Loads a mechanism that the operator names. No remote caller or transcript can reach this code."""

import inspect
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from arena.core.catalog import find_mechanism, identity_of, mechanism_named
from arena.core.errors import ArenaError, InputError
from arena.core.mechanism import AnyMechanism, Mechanism
from arena.inputs.user_files import describe_failure, load_from_file, names_a_file, split_file_spec
from arena.verifier.replay import FindMechanism

MechanismSpec = str | type[AnyMechanism]
"""A class, an installed name, or `file.py:Class`."""


def load_mechanism(spec: MechanismSpec) -> type[AnyMechanism]:
    if isinstance(spec, str) and not names_a_file(spec):
        return find_mechanism(spec)
    kind: object = spec
    if isinstance(spec, str):
        path, name, options = split_file_spec(spec)
        if options:
            raise InputError(f"{spec}: a mechanism takes parameters, and not options in its name")
        kind = load_from_file(path, name)
    if not (isinstance(kind, type) and issubclass(kind, Mechanism)):
        raise InputError(f"{spec} is not a subclass of arena.Direct or arena.Mechanism")
    if inspect.isabstract(kind):
        raise InputError(f"{kind.__name__} lacks {', '.join(sorted(kind.__abstractmethods__))}")
    if not re.fullmatch("[a-z][a-z0-9_]{0,58}", getattr(kind, "name", "")):
        raise InputError(f'{kind.__name__} needs a lower-case name, such as name = "my_auction"')
    identity_of(kind)
    return kind


@contextmanager
def running_rules_of(kind: type[AnyMechanism]) -> Iterator[None]:
    """Turn an exception in a user's rules into an ArenaError that names its line."""
    try:
        yield
    except ArenaError:
        raise
    except Exception as error:
        raise ArenaError(f"the rules of {kind.name} raised {describe_failure(error)}") from error


def finder(own: Iterable[MechanismSpec] | None) -> FindMechanism:
    """Return a function that finds a transcript's mechanism among `own`, or those installed."""
    return partial(mechanism_named, own=[load_mechanism(spec) for spec in own or ()])
