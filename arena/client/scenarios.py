"""Gathers a scenario's files, and has its mechanism's reader turn them into parameters."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import filterfalse, takewhile
from pathlib import Path, PurePath
from typing import Any

from arena.core.catalog import find_mechanism, find_reader
from arena.core.data import JsonObject, exact
from arena.core.errors import InputError, naming
from arena.core.mechanism import AnyMechanism, configure
from arena.inputs.files import MAX_INPUT_BYTES, StrPaths, as_paths, faults_in, read_capped

MAX_SCENARIO_BYTES = 64 * 2**20
MAX_SCENARIO_FILES = 2000
MAX_FOLDER_DEPTH = 8
_LITTER = re.compile(
    r"\..*|~\$.*|.*~|#.*#|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|Icon\r", re.IGNORECASE
)


def entries_of(folder: Path) -> list[Path]:
    """List a folder without hidden, backup and system files, and with "2" before "10"."""

    def naturally(path: Path) -> tuple[list[str], str]:
        parts = re.split("([0-9]+)", path.stem.casefold())
        return [part.zfill(20) if part.isdigit() else part for part in parts], path.name

    try:
        entries = [path for path in folder.iterdir() if not _LITTER.fullmatch(path.name)]
    except OSError as error:
        raise InputError(f"{folder.name} cannot be read: {error.strerror}") from None
    # A broken link to a file stays, so that it is refused and not missed. A pipe would hang.
    return sorted(
        (p for p in entries if p.is_file() or p.is_dir() or (p.suffix and not p.exists())),
        key=naturally,
    )


def _files_under(folder: Path, depth: int = 0) -> Iterator[Path]:
    """Yield a folder's files, and then those of its subfolders."""
    if depth > MAX_FOLDER_DEPTH:
        raise InputError(f"its folders are nested more than {MAX_FOLDER_DEPTH} deep")
    entries = entries_of(folder)
    yield from filterfalse(Path.is_dir, entries)
    for subfolder in filter(Path.is_dir, entries):
        yield from _files_under(subfolder, depth + 1)


def scenario_paths(places: StrPaths) -> dict[str, Path]:
    """Return the given files and those in the given folders, keyed by their relative paths."""
    named: dict[str, Path] = {}
    given = as_paths(places)
    folders = [(place if place.is_dir() else place.parent).absolute().parts for place in given]
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
    for position, place in enumerate(given, 1):
        if not place.exists():
            raise InputError(f"there is no file or folder {place}")
        for path in _files_under(place) if place.is_dir() else [place]:
            name = "/".join(path.absolute().parts[shared:])
            named[f"{position}/{name}" if name in named else name] = path
            if len(named) > MAX_SCENARIO_FILES:
                raise InputError(f"a scenario holds at most {MAX_SCENARIO_FILES} files")
    if not named:
        raise InputError("it holds no file")
    return named


def _contents(paths: Mapping[str, Path]) -> dict[str, bytes]:
    contents, total = {}, 0
    for name, path in paths.items():
        with naming(name) if len(paths) > 1 else nullcontext():
            contents[name] = read_capped(path, MAX_INPUT_BYTES)
        total += len(contents[name])
        if total > MAX_SCENARIO_BYTES:
            raise InputError(f"a scenario holds at most {MAX_SCENARIO_BYTES // 2**20} MiB in all")
    return contents


def read_scenario_files(mechanism: str, paths: Mapping[str, Path]) -> JsonObject:
    """Read a scenario's files with the reader that suits their suffixes.

    Notes that lie beside a scenario, such as NegMAS's _info.yml, do not affect the choice.
    """
    telling = [name for name in paths if not PurePath(name).name.startswith("_")] or paths
    suffixes = {paths[name].suffix.lower().replace(".yml", ".yaml") for name in telling}
    if ".xml" in suffixes:
        suffixes -= {".json", ".yaml"}
    return find_reader(mechanism, suffixes)(_contents(paths))


def naming_scenario(paths: Sequence[Path]) -> AbstractContextManager[None]:
    """Prefix any InputError with the scenario's files, and with the line for one TOML file."""
    return faults_in(paths[0]) if len(paths) == 1 else naming(", ".join(map(str, paths)))


def fault_of(kind: type[AnyMechanism], params: JsonObject, seats: int | None) -> str | None:
    """Return the mechanism's reason for refusing these parameters, or None if it takes them."""
    try:
        configure(kind, params, seats)
    except InputError as error:
        return str(error)
    return None


def own_fault(
    kind: type[AnyMechanism], from_files: JsonObject, params: Mapping[str, Any], seats: int | None
) -> str | None:
    """Return a fault of the scenario itself, and not of the parameters or seats given with it."""
    fault = fault_of(kind, exact({**from_files, **params}), seats)
    return fault if fault and fault == fault_of(kind, from_files, None) else None


def _read(mechanism: str, paths: Sequence[Path]) -> JsonObject:
    with naming_scenario(paths):
        return read_scenario_files(mechanism, scenario_paths(paths))


def _refuse_own_fault(paths: Sequence[Path], fault: str | None) -> None:
    if paths and fault:
        with naming_scenario(paths):
            raise InputError(fault)


def read_scenario(
    mechanism: str,
    places: StrPaths | None,
    params: Mapping[str, Any] | None = None,
    seats: int | None = None,
) -> JsonObject:
    """Return the parameters that a scenario's files or folder stand for.

    A fault in them raises InputError with its file and line, unless `params` or `seats` fix it.
    """
    if not (paths := as_paths(places)):
        return {}
    from_files = _read(mechanism, paths)
    _refuse_own_fault(paths, own_fault(find_mechanism(mechanism), from_files, params or {}, seats))
    return from_files


def configure_scenario(
    kind: type[AnyMechanism],
    places: StrPaths | None,
    params: Mapping[str, Any],
    seats: int | None,
    at_least: int,
) -> AnyMechanism:
    """Configure a mechanism from a scenario, if one is given. `params` override the scenario."""
    paths = as_paths(places)
    from_files = _read(kind.name, paths) if paths else {}
    try:
        return configure(kind, exact({**from_files, **params}), seats, at_least)
    except InputError:
        _refuse_own_fault(paths, own_fault(kind, from_files, params, seats))
        raise
