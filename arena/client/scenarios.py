"""Gathering a scenario's files, for its mechanism's reader."""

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
    """A folder's files and subfolders, without litter, and with "2" before "10"."""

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
    """Its own files come before those of its subfolders."""
    if depth > MAX_FOLDER_DEPTH:
        raise InputError(f"its folders are nested more than {MAX_FOLDER_DEPTH} deep")
    entries = entries_of(folder)
    yield from filterfalse(Path.is_dir, entries)
    for subfolder in filter(Path.is_dir, entries):
        yield from _files_under(subfolder, depth + 1)


def scenario_paths(places: StrPaths) -> dict[str, Path]:
    """Each file named or under a folder named, by its path from the folder that holds them all."""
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
    """Notes and results often lie beside a scenario, as NegMAS's _info.yml does."""
    telling = [name for name in paths if not PurePath(name).name.startswith("_")] or paths
    suffixes = {paths[name].suffix.lower().replace(".yml", ".yaml") for name in telling}
    if ".xml" in suffixes:
        suffixes -= {".json", ".yaml"}
    return find_reader(mechanism, suffixes)(_contents(paths))


def naming_scenario(paths: Sequence[Path]) -> AbstractContextManager[None]:
    """Put a scenario's files before any InputError, with the line if it is one TOML file."""
    return faults_in(paths[0]) if len(paths) == 1 else naming(", ".join(map(str, paths)))


def fault_of(kind: type[AnyMechanism], params: JsonObject, seats: int | None) -> str | None:
    """Why the mechanism refuses these parameters, if it does."""
    try:
        configure(kind, params, seats)
    except InputError as error:
        return str(error)
    return None


def own_fault(
    kind: type[AnyMechanism], from_files: JsonObject, params: Mapping[str, Any], seats: int | None
) -> str | None:
    """What is wrong with a scenario itself, as against the parameters and seats given with it."""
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
    """The parameters that scenario files, or a scenario's folder, stand for.

    A fault in them is refused here, by file and line, unless `params` or `seats` put it right.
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
    """The mechanism for a scenario, if there is one, with `params` over what it says."""
    paths = as_paths(places)
    from_files = _read(kind.name, paths) if paths else {}
    try:
        return configure(kind, exact({**from_files, **params}), seats, at_least)
    except InputError:
        _refuse_own_fault(paths, own_fault(kind, from_files, params, seats))
        raise
