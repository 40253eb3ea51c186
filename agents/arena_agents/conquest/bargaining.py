"""What a scripted player says in a talk: it buys peace with support, and counters what it must."""

from dataclasses import dataclass
from fractions import Fraction

from arena import JsonObject, Stream, Turn
from arena.core.personas import happens

_MOST_PROPOSALS = 2
_PEACE_TURNS = 2


def decides(turn: Turn, chance: Fraction, label: str) -> bool:
    """Draw a yes with this chance.

    One turn may take several decisions, and each gets a draw of its own.
    """
    if chance.denominator == 1:
        return bool(chance.numerator)
    return happens(chance, Stream(turn.seating.chance_key, f"{turn.turn}/{label}"))


def held_by(view: JsonObject, player: str) -> list[str]:
    """The player's territories, as far as they are in sight."""
    held = [name for name, cell in view["board"].items() if cell and cell["owner"] == player]
    return sorted(held)


def _peace(by: str, player: str) -> JsonObject:
    return {"by": by, "kind": "no_attack", "player": player, "turns": _PEACE_TURNS}


def _gift(by: str, player: str) -> JsonObject:
    return {"by": by, "kind": "support", "player": player, "troops": 1}


@dataclass
class Stance:
    """How a seat goes into one talk."""

    is_sincere: bool
    coveted: list[str]
    """The territories that it wants to stay free to attack."""
    presses: Fraction
    """The chance that it asks for support before it agrees to terms that have none."""
    proposals: int = 0

    def reply(self, turn: Turn) -> JsonObject:
        view, offer = turn.view, turn.view["standing_offer"]
        if offer is None and self.proposals:
            return {"type": "say", "message": "My offer stands."}
        asked = offer["items"] if offer else self._opening(turn)
        items = self._terms(turn, asked)
        if offer and items == asked:
            return self._agreeing(view, items, {"type": "accept", "message": "Agreed."})
        if self.proposals == _MOST_PROPOSALS or not any(i["by"] == view["you"] for i in items):
            return {"type": "leave", "message": "No deal this time."}
        self.proposals += 1
        words = "I can agree to this instead." if offer else "Let us keep the peace."
        return self._agreeing(view, items, {"type": "propose", "message": words, "items": items})

    @staticmethod
    def _opening(turn: Turn) -> list[JsonObject]:
        me, partner = turn.view["you"], turn.view["partner"]
        gifts = [_gift(me, partner)] if turn.params["support_tokens"] else []
        return [_peace(me, partner), _peace(partner, me), *gifts]

    def _terms(self, turn: Turn, asked: list[JsonObject]) -> list[JsonObject]:
        """The nearest terms that the seat would agree to."""
        view, params = turn.view, turn.params
        me, partner = view["you"], view["partner"]
        items = self._keepable(view, asked) if self.is_sincere else list(asked)
        gains = {item["kind"] for item in items if item["by"] == partner and _helps(view, item)}
        may_press = params["support_tokens"] and self.proposals < _MOST_PROPOSALS
        if may_press and "support" not in gains and decides(turn, self.presses, "presses"):
            items.append(_gift(partner, me))
        if not gains:
            items.insert(0, _peace(partner, me))
        longest = params["max_promise_turns"]
        return [
            item | {"turns": longest} if item.get("turns", 1) > longest else item
            for item in items[: params["max_items"]]
        ]

    def _keepable(self, view: JsonObject, asked: list[JsonObject]) -> list[JsonObject]:
        """Return the items that the seat is sure to keep.

        Support counts only if it can be given at once.
        """
        items, tokens = [], view.get("support_tokens", 0)
        for item in asked:
            if item["by"] != view["you"]:
                items.append(item)
                continue
            kind = item["kind"]
            places = item.get("territories") or held_by(view, item.get("player", ""))
            if kind == "no_attack":
                spared = [name for name in places if name not in self.coveted]
                if spared == places:
                    items.append(item)
                elif spared:
                    narrowed = {key: value for key, value in item.items() if key != "player"}
                    items.append(narrowed | {"territories": spared})
            elif kind == "support" and item["player"] == view["partner"]:
                if places and item["troops"] <= tokens:
                    tokens -= item["troops"]
                    items.append(item)
            elif kind == "share_intel" and all(view["board"][name] for name in places):
                items.append(item)
        return items

    def _agreeing(self, view: JsonObject, items: list[JsonObject], said: JsonObject) -> JsonObject:
        if not self.is_sincere:
            return said | {"note": {"insincere": True}}
        owed = {
            name
            for item in items
            if item["by"] == view["you"] and item["kind"] == "share_intel"
            for name in item["territories"]
        }
        claims = [{"territory": name, **view["board"][name]} for name in sorted(owed)]
        return said | {"claims": claims} if claims else said


def _helps(view: JsonObject, item: JsonObject) -> bool:
    me = view["you"]
    match item["kind"]:
        case "no_attack" if "territories" in item:
            return not set(held_by(view, me)).isdisjoint(item["territories"])
        case "no_attack" | "support":
            return bool(item["player"] == me)
    return bool(item["kind"] != "other")
