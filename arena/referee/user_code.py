"""Code from the operator's own files. No remote caller and no transcript can reach this."""

import importlib.util
import inspect
import linecache
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from arena.core.catalog import find_mechanism, identity_of, mechanism_named
from arena.core.errors import ArenaError, InputError, unknown
from arena.core.mechanism import AnyMechanism, Mechanism
from arena.ledger.canonical import digest
from arena.verifier.replay import FindMechanism

MechanismSpec = str | type[AnyMechanism]
"""A class, an installed name, or `file.py:Class`."""


def names_a_file(spec: str) -> bool:
    return ".py:" in spec or spec.endswith(".py")


def load_mechanism(spec: MechanismSpec) -> type[AnyMechanism]:
    if isinstance(spec, str) and not names_a_file(spec):
        return find_mechanism(spec)
    kind = load_from_file(spec) if isinstance(spec, str) else spec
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
    """Name a fault in the user's own rules, with its line."""
    try:
        yield
    except ArenaError:
        raise
    except Exception as error:
        raise ArenaError(f"the rules of {kind.name} raised {describe_failure(error)}") from error


def finder(own: Iterable[MechanismSpec] | None) -> FindMechanism:
    """Finds what a transcript names among these mechanisms, and then among those installed."""
    return partial(mechanism_named, own=[load_mechanism(spec) for spec in own or ()])


def load_from_file(spec: str) -> object:
    """What `path/to/file.py:name` names."""
    written_path, separator, name = spec.rpartition(":")
    if not separator or spec.endswith(".py"):
        raise InputError(f"say what to use from the file: {spec}:NAME")
    path = Path(written_path).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"there is no file {written_path}")
    module_name = f"arena_user_{digest(bytes(path))[:16]}"
    module_spec = importlib.util.spec_from_file_location(module_name, path)
    assert module_spec is not None
    module = sys.modules[module_name] = importlib.util.module_from_spec(module_spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import its neighbours
    try:
        # Compiled afresh, since a cached .pyc can be of other source than the file's hash says.
        linecache.checkcache(str(path))
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{written_path} failed to load: {describe_failure(error)}") from None
    if not hasattr(module, name):
        defined = [
            key
            for key, value in vars(module).items()
            if getattr(value, "__module__", None) == module_name
        ]
        raise InputError(f"{written_path}: {unknown('name', name, defined)}")
    return getattr(module, name)


def describe_failure(error: BaseException) -> str:
    """An exception of the user's own code, with the line that raised it."""
    where = ""
    traceback = error.__traceback__
    while traceback:
        frame = traceback.tb_frame
        if frame.f_globals.get("__name__", "").startswith(("arena_user_", "__main__")):
            where = f" at {Path(frame.f_code.co_filename).name}, line {traceback.tb_lineno}"
        traceback = traceback.tb_next
    return f"{type(error).__name__}{where}: {error}"
