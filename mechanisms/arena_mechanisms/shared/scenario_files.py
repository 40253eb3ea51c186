"""What the readers of several games' scenario files share."""

from collections.abc import Collection, Iterable, Mapping

from arena import InputError
from arena.core.errors import unknown


def only_file(files: Mapping[str, bytes], what: str) -> tuple[str, bytes]:
    """Return the name and content of the one file, or raise InputError if there are more."""
    if len(files) != 1:
        raise InputError(f"{what} is one file")
    return next(iter(files.items()))


def require_known(names: Iterable[str], known: Collection[str], kind: str) -> None:
    """Raise InputError for the first of `names` that is not `known`."""
    for name in names:
        if name not in known:
            raise InputError(unknown(kind, name, known))
