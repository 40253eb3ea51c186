"""Reads a map of the user's own from a TOML or JSON file."""

from collections.abc import Mapping

from arena import InputError, JsonObject
from arena.core.files import parse_document
from arena_mechanisms.games.conquest.maps import Map
from arena_mechanisms.games.conquest.params import ConquestParams
from arena_mechanisms.shared.scenario_files import only_file, require_known

_KEYS = [*Map.model_fields, *(key for key in ConquestParams.model_fields if key != "map")]


def read_map(files: Mapping[str, bytes]) -> JsonObject:
    """Turn a file into the parameters of `conquest`.

    The map's keys stand at the top of the file, and any other parameter may join them.
    """
    document = parse_document(*only_file(files, "a map"))
    if not isinstance(document, dict):
        raise InputError(f"a map is an object with these keys: {', '.join(Map.model_fields)}")
    require_known(document, _KEYS, "key")
    written = {key: document.pop(key) for key in Map.model_fields if key in document}
    Map.read(written)
    ConquestParams.read(document)
    return {**document, "map": written}
