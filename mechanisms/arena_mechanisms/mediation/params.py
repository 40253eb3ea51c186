"""A mediation's parameters, and the TOML file that can stand for them."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Discriminator, Field, Tag

from arena import SECRET, InputError, JsonObject, Params
from arena.core.files import read_toml
from arena.economics.bargaining.issues import Label
from arena_mechanisms.mediation.moves import MAX_OPTIONS
from arena_mechanisms.shared.issues import Issues
from arena_mechanisms.shared.scenario_files import only_file, require_known

MAX_PARTIES = 8

_SETTINGS = ("title", "description", "pairs", "page")

Parties = Annotated[
    Annotated[int, Field(ge=2, le=MAX_PARTIES), Tag("count")]
    | Annotated[list[Label], Field(min_length=2, max_length=MAX_PARTIES), Tag("list")],
    Discriminator(lambda parties: "list" if isinstance(parties, list) else "count"),
]


class MediationParams(Params):
    """The parameters of `mediation`."""

    issues: Issues = Field(default=3, description="The issues, or how many to generate.")
    options: int = Field(
        default=4, ge=2, le=MAX_OPTIONS, description="The options of each generated issue."
    )
    parties: Parties | None = Field(default=None, description="Their names, or how many.")
    mediator: bool = Field(
        default=False, description="Whether a last seat draws up the issues from stated needs."
    )
    pairs: int = Field(default=60, ge=4, le=600, description="Each is asked in both orders.")
    page: int = Field(default=20, ge=1, le=100, description="The most questions in one turn.")
    title: str = Field(default="", max_length=200)
    description: str = Field(default="", max_length=20_000, description="What every seat knows.")
    values: Annotated[list[JsonObject | None] | None, SECRET] = Field(
        default=None,
        description="Each party's brief, and any scores and reservation; {} for a mediator.",
    )


def read_scenario(files: Mapping[str, bytes]) -> JsonObject:
    """Turn a TOML file into the parameters of `mediation`.

    With no issues, a mediator draws them up. A party with only a name brings its own values.
    """
    document = read_toml(only_file(files, "a TOML scenario")[1])
    settings = document.pop("mediation", None)
    if not isinstance(settings, dict):
        raise InputError("a mediation's file needs a [mediation] section, which may be empty")
    require_known(sorted(document), ("mediation", "issues", "parties"), "section")
    require_known(sorted(settings), _SETTINGS, "key of [mediation]")
    parties, has_mediator = document.get("parties"), "issues" not in document
    if not (isinstance(parties, list) and all(isinstance(party, dict) for party in parties)):
        raise InputError("each party needs a [[parties]] section")
    if not (has_mediator or isinstance(document["issues"], list)):
        raise InputError("each issue needs an [[issues]] section")
    names = [party.pop("name", f"party {seat}") for seat, party in enumerate(parties)]
    values = [party or None for party in parties] + [{}] * has_mediator
    return {**settings, **document, "parties": names, "mediator": has_mediator, "values": values}
