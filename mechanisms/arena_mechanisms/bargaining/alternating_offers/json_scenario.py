"""Reads scenarios in JSON files, which may be GeniusWeb's or NegMAS's."""

from collections.abc import Mapping

from arena import InputError, JsonObject
from arena.core.data import read_json
from arena.core.errors import naming
from arena.core.files import decode_text
from arena_mechanisms.bargaining.alternating_offers.geniusweb import is_geniusweb, read_geniusweb
from arena_mechanisms.bargaining.alternating_offers.negmas import (
    holds_only_results,
    is_negmas,
    read_documents,
)


def read_json_scenario(files: Mapping[str, bytes]) -> JsonObject:
    documents = {}
    for name, content in files.items():
        if name.lower().endswith(".json") and not holds_only_results(name):
            with naming(name):
                # Python's json writes NegMAS's default reservation value so, though it is no JSON.
                documents[name] = read_json(decode_text(content).replace(": -Infinity", ": null"))
    if any(map(is_geniusweb, documents.values())):
        return read_geniusweb(documents)
    if any(map(is_negmas, documents.values())):
        return read_documents(documents)
    raise InputError("it is not a scenario of GeniusWeb's or of NegMAS's")
