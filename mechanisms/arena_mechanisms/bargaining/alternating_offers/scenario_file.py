"""Reads a negotiation of the user's own from a TOML file."""

from collections.abc import Mapping

from arena import InputError, Json, JsonObject
from arena.core.files import read_toml
from arena_mechanisms.bargaining.alternating_offers.state import MAX_SEATS
from arena_mechanisms.shared.scenario_files import only_file, require_known

_KEYS = ("title", "description", "rounds", "talk", "history", "issues", "derived", "parties")


def _tables(document: JsonObject, key: str) -> list[JsonObject]:
    tables: Json = document.get(key)
    if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
        raise InputError(f"each of the {key} needs a [[{key}]] section")
    return tables


def read_scenario(files: Mapping[str, bytes]) -> JsonObject:
    """Turn a TOML file into the parameters of `alternating_offers`.

    A party with a name and nothing else brings its own values when it joins.
    """
    document = read_toml(only_file(files, "a TOML scenario")[1])
    require_known(document, _KEYS, "key")
    _tables(document, "issues")
    parties = _tables(document, "parties")
    del document["parties"]
    if not 2 <= len(parties) <= MAX_SEATS:
        raise InputError(f"a scenario has 2 to {MAX_SEATS} parties, not {len(parties)}")
    document["roles"] = [party.pop("name", f"party {seat}") for seat, party in enumerate(parties)]
    if any(parties):
        document["values"] = [party or None for party in parties]
    return document
