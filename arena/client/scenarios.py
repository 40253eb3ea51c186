"""Gathering a scenario's files, for its mechanism's reader."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from itertools import filterfalse, takewhile
from pathlib import Path
from typing import Any

from arena.client.files import MAX_INPUT_BYTES, Places, as_paths, read_capped
from arena.core.catalog import find_reader
from arena.core.data import JsonObject, exact
from arena.core.errors import InputError, naming
from arena.core.mechanism import AnyMechanism, configure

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


def scenario_paths(places: Places) -> dict[str, Path]:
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
    reader = find_reader(mechanism, (path.suffix for path in paths.values()))
    return reader(_contents(paths))


def _naming_scenario(places: Places | None) -> AbstractContextManager[None]:
    paths = as_paths(places)
    return naming(", ".join(map(str, paths))) if paths else nullcontext()


def read_scenario(mechanism: str, places: Places | None) -> JsonObject:
    """The parameters that scenario files, or a scenario's folder, stand for."""
    paths = as_paths(places)
    if not paths:
        return {}
    with _naming_scenario(paths):
        return read_scenario_files(mechanism, scenario_paths(paths))


def configure_scenario(
    kind: type[AnyMechanism],
    places: Places | None,
    params: Mapping[str, Any],
    seats: int | None,
    at_least: int,
) -> AnyMechanism:
    """The mechanism for a scenario, if there is one, with `params` over what it says."""
    merged = exact({**read_scenario(kind.name, places), **params})
    with _naming_scenario(places):
        return configure(kind, merged, seats, at_least)
