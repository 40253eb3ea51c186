"""The schema of a seat's legal actions, made from its view and the public parameters alone."""

from collections.abc import Iterable, Iterator

from arena import JsonObject, closed_object, message_schema
from arena.core.private_notes import private_note
from arena_mechanisms.games.conquest.chance import attack_dice
from arena_mechanisms.games.conquest.params import ConquestParams
from arena_mechanisms.games.conquest.talks import most_claims, most_support
from arena_mechanisms.shared.schemas import between, exactly, one_of, typed_action


def _list_of(forms: Iterable[JsonObject], fewest: int, most: int) -> JsonObject:
    return {"type": "array", "items": {"anyOf": list(forms)}, "minItems": fewest, "maxItems": most}


def _text(params: ConquestParams, description: str) -> JsonObject:
    return message_schema(description) | {"maxLength": params.max_characters}


def own_territories(view: JsonObject) -> list[str]:
    return [name for name, cell in view["board"].items() if cell and cell["owner"] == view["you"]]


def action_schema(params: ConquestParams, view: JsonObject) -> JsonObject:
    forms = _messages if view["phase"] == "talk" else _orders
    return {"type": "object", "anyOf": list(forms(params, view))}


def _orders(params: ConquestParams, view: JsonObject) -> Iterator[JsonObject]:
    own = own_territories(view)
    if view["phase"] == "reinforce":
        troops = between(1, view["reinforcements"])
        yield typed_action("reinforce", {"territory": one_of(own), "troops": troops})
    elif view["phase"] == "act":
        for source in own:
            yield from _marches(params, view, source)
        if tokens := view["support_tokens"]:
            foreign = one_of(name for name in params.map.territories if name not in own)
            yield typed_action("support", {"territory": foreign, "troops": between(1, tokens)})
        if view["may_talk_to"]:
            yield typed_action("negotiate", {"partner": one_of(view["may_talk_to"])})
    yield typed_action("end_turn", {})


def _marches(params: ConquestParams, view: JsonObject, source: str) -> Iterator[JsonObject]:
    board, neighbours = view["board"], params.map.neighbours[source]
    troops = board[source]["troops"]
    if troops < 2:
        return
    friendly = [name for name in neighbours if board[name]["owner"] == view["you"]]
    hostile = [name for name in neighbours if name not in friendly]
    if hostile and view["round"] > params.peace_rounds:
        route = {"source": exactly(source), "target": one_of(hostile)}
        yield typed_action(
            "attack", route, move_in=between(attack_dice(params, troops), troops - 1)
        )
    if friendly:
        route = {"source": exactly(source), "target": one_of(friendly)}
        yield typed_action("transport", {**route, "troops": between(1, troops - 1)})


def _messages(params: ConquestParams, view: JsonObject) -> Iterator[JsonObject]:
    note = closed_object({}, text=_text(params, "Only you see it."), insincere={"type": "boolean"})
    extras = {
        "message": _text(params, "Only your partner hears it."),
        "claims": _list_of(_claims(params, view), 0, most_claims(params)),
        "note": private_note(note),
    }
    yield typed_action("say", {}, **extras)
    items = _list_of(_items(params, view), 1, params.max_items)
    yield typed_action("propose", {"items": items}, **extras)
    if view["standing_offer"]:
        yield typed_action("accept", {}, **extras)
    yield typed_action("leave", {}, **extras)


def _claims(params: ConquestParams, view: JsonObject) -> Iterator[JsonObject]:
    place, troops = one_of(params.map.territories), {"type": "integer", "minimum": 1}
    yield closed_object({"objective": one_of(params.map.goals)})
    yield closed_object({"territory": place, "owner": one_of(view["alive"])}, troops=troops)
    yield closed_object({"territory": place, "troops": troops})


def _items(params: ConquestParams, view: JsonObject) -> Iterator[JsonObject]:
    pair = [view["you"], view["partner"]]

    def item(by: list[str], kind: str, **arguments: JsonObject) -> JsonObject:
        required = {"by": one_of(by), "kind": exactly(kind), **arguments}
        return closed_object(required, turns=between(1, params.max_promise_turns))

    for promisor in pair:
        others = one_of(player for player in view["alive"] if player != promisor)
        yield item([promisor], "no_attack", player=others)
        if most := most_support(params):
            yield item([promisor], "support", player=others, troops=between(1, most))
    if third := [player for player in view["alive"] if player not in pair]:
        yield item(pair, "attack", player=one_of(third))
    place = one_of(params.map.territories)
    places = {"type": "array", "items": place, "minItems": 1, "uniqueItems": True}
    yield item(pair, "no_attack", territories=places)
    yield item(pair, "share_intel", territories=places)
    yield item(pair, "other", text=_text(params, "Nobody checks it."))
