"""A map of the user's own, from a TOML or JSON file."""

from collections.abc import Mapping

from arena.core.data import JsonObject
from arena.core.errors import InputError, unknown
from arena.core.files import parse_document
from arena_mechanisms.games.conquest.maps import Map
from arena_mechanisms.games.conquest.params import ConquestParams

_KEYS = [*Map.model_fields, *(key for key in ConquestParams.model_fields if key != "map")]


def read_map(files: Mapping[str, bytes]) -> JsonObject:
    """The map's keys stand at the top of the file, and any other parameter may join them."""
    if len(files) != 1:
        raise InputError("a map is one file")
    document = parse_document(*next(iter(files.items())))
    if not isinstance(document, dict):
        raise InputError(f"a map is an object with these keys: {', '.join(Map.model_fields)}")
    for key in document:
        if key not in _KEYS:
            raise InputError(unknown("key", key, _KEYS))
    written = {key: document.pop(key) for key in Map.model_fields if key in document}
    Map.read(written)
    ConquestParams.read(document)
    return {**document, "map": written}
