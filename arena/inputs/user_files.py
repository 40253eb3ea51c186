"""Loads a name from the operator's own Python file, and describes what that code raises."""

import hashlib
import importlib.util
import linecache
import sys
from pathlib import Path

from arena.core.agent import NoAnswer
from arena.core.errors import InputError, unknown

_CAUSES = ("error", "transport", "provider")
_MAX_DETAIL = 2000


def names_a_file(spec: str) -> bool:
    return ".py:" in spec or spec.endswith(".py")


def split_file_spec(spec: str) -> tuple[str, str, str]:
    """The path, the name and the options in `path/to/file.py:name:option=value`."""
    stem, _, rest = spec.partition(".py:")
    if not rest:
        raise InputError(f"say what to use from the file: {spec.removesuffix(':')}:NAME")
    name, _, options = rest.partition(":")
    return f"{stem}.py", name, options


def find_file(written_path: str) -> Path:
    path = Path(written_path).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"there is no file {written_path}")
    return path


def load_from_file(written_path: str, name: str) -> object:
    """Run the file, and return what it defines under that name."""
    path = find_file(written_path)
    module_name = f"arena_user_{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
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


def _message_of(error: BaseException) -> str:
    try:
        return str(error)[:_MAX_DETAIL]
    except BaseException:  # its __str__ is the user's code too
        return "(its message could not be read)"


def describe_failure(error: BaseException) -> str:
    """Describe an exception from the user's own code, with the line that raised it."""
    where = ""
    traceback = error.__traceback__
    while traceback:
        frame = traceback.tb_frame
        if frame.f_globals.get("__name__", "").startswith(("arena_user_", "__main__")):
            where = f" at {Path(frame.f_code.co_filename).name}, line {traceback.tb_lineno}"
        traceback = traceback.tb_next
    return f"{type(error).__name__}{where}: {_message_of(error)}"


def as_no_answer(error: BaseException) -> NoAnswer:
    """Convert whatever an agent raised to NoAnswer, so that not even SystemExit ends the match."""
    if isinstance(error, NoAnswer) and getattr(error, "cause", None) in _CAUSES:
        return NoAnswer(error.cause, _message_of(error))
    return NoAnswer("error", f"it raised {describe_failure(error)}")
