"""A private talk between two players: which messages are legal, and what they do."""

from arena import IllegalMove, JsonObject
from arena.core.errors import quoted
from arena_mechanisms.games.conquest.actions import Claim, Item, Message, Negotiate, Proposal, given
from arena_mechanisms.games.conquest.params import ConquestParams
from arena_mechanisms.games.conquest.state import ConquestState, Offer, PrivateTalk

_ARGUMENTS = {
    "no_attack": (["player"], ["territories"]),
    "support": (["player", "troops"],),
    "attack": (["player"],),
    "share_intel": (["territories"],),
    "other": (["text"],),
}
_CLAIM_FORMS = (
    ["objective"],
    ["territory", "owner"],
    ["territory", "troops"],
    ["territory", "owner", "troops"],
)


def most_claims(params: ConquestParams) -> int:
    """Return how many claims a message may hold: enough for the objective and the whole board."""
    return len(params.map.territories) + 1


def most_support(params: ConquestParams) -> int:
    """Return the most troops that one promise can deliver, counting the turn in progress."""
    return params.support_tokens * (params.max_promise_turns + 1)


def check_message(state: ConquestState, talk: PrivateTalk, message: Message) -> None:
    params = state.params
    _check_length(params, "a message", message.message)
    if message.note:
        _check_length(params, "a note", message.note.text)
    if message.claims:
        if len(message.claims) > most_claims(params):
            raise IllegalMove(f"a message holds at most {most_claims(params)} claims")
        for claim in message.claims:
            _check_claim(state, claim)
    if message.type == "accept" and not talk.offer_to(talk.speaker):
        raise IllegalMove(f"no proposal of {talk.listener} stands; say, propose or leave")
    if type(message) is Proposal:
        if not 1 <= len(message.items) <= params.max_items:
            raise IllegalMove(f"a proposal holds from 1 to {params.max_items} items")
        for item in message.items:
            _check_item(state, talk, item)


def _check_length(params: ConquestParams, what: str, text: str) -> None:
    if len(text) > params.max_characters:
        raise IllegalMove(f"{what} holds at most {params.max_characters} characters")


def _require_one_of(what: str, written: str, players: list[str]) -> None:
    if written not in players:
        raise IllegalMove(f"{what} must be {' or '.join(players)}, not {quoted(written)}")


def _check_claim(state: ConquestState, claim: Claim) -> None:
    if list(given(claim)) not in _CLAIM_FORMS:
        raise IllegalMove("a claim gives an objective, or a territory with its owner or troops")
    if claim.territory is None:
        state.params.map.objective_named(claim.objective)
    else:
        state.params.map.check_territory(claim.territory)
    if claim.owner is not None:
        _require_one_of("a claim's owner", claim.owner, state.alive)


def _check_item(state: ConquestState, talk: PrivateTalk, item: Item) -> None:
    params, pair = state.params, [talk.speaker, talk.listener]
    _require_one_of('an item\'s "by"', item.by, pair)
    forms = _ARGUMENTS[item.kind]
    if [key for key in given(item) if key not in ("by", "kind", "turns")] not in forms:
        takes = " or ".join(" and ".join(form) for form in forms)
        raise IllegalMove(f"besides by, kind and turns, {item.kind} takes just {takes}")
    if not 1 <= item.turns <= params.max_promise_turns:
        raise IllegalMove(f"an item's turns must be from 1 to {params.max_promise_turns}")
    if item.player is not None:
        barred = pair if item.kind == "attack" else [item.by]
        if not (others := [player for player in state.alive if player not in barred]):
            raise IllegalMove("no third player is left to attack")
        _require_one_of(f"the player in {item.by}'s {item.kind}", item.player, others)
    if item.territories is not None:
        if not item.territories or len(set(item.territories)) < len(item.territories):
            raise IllegalMove("an item's territories name at least one, and each only once")
        for territory in item.territories:
            params.map.check_territory(territory)
    most = most_support(params)
    if item.troops is not None and not 1 <= item.troops <= most:
        raise IllegalMove(f"support is for 1 to {most} troops" if most else "nobody can support")
    _check_length(params, "an item's text", item.text or "")


def open_talk(state: ConquestState, order: Negotiate) -> None:
    opener, partner = state.mover, order.partner
    if state.condition.bars(partner, opener):
        state.allowance.unavailable.add(partner)
        state.tell({"type": "unavailable", "player": partner}, opener)
        return
    state.allowance.talk_tokens -= 1
    state.condition.engaged(opener, partner)
    state.talk = PrivateTalk(opener, partner, state.params.max_messages)
    state.tallies[opener].talks_opened[partner] += 1
    for player in opener, partner:
        state.tallies[player].counts["talks"] += 1


def speak(state: ConquestState, talk: PrivateTalk, message: Message) -> None:
    speaker, listener = talk.speaker, talk.listener
    if message.type != "leave" or message.message or message.claims:
        state.condition.engaged(speaker, listener)
    if type(message) is Proposal:
        shown = {"by": speaker, "items": [given(item) for item in message.items]}
        talk.standing = Offer(speaker, message.items, state.turn, shown)
        talk.proposals += 1
    offer = talk.standing if message.type in ("propose", "accept") else None
    _deliver(state, talk, message, offer)
    _weigh_words(state, talk, message, offer)
    if offer and message.type == "accept":
        _make_deal(state, talk, offer)
    for player, other in (speaker, listener), (listener, speaker):
        if player in talk.reports:
            state.deals.informed(player, other, talk.told_by(player))
    talk.speaker, talk.listener = listener, speaker
    talk.messages_left -= 1
    if message.type in ("accept", "leave") or not talk.messages_left:
        state.talk = None


def _deliver(
    state: ConquestState, talk: PrivateTalk, message: Message, offer: Offer | None
) -> None:
    event: JsonObject = {"type": message.type, "by": talk.speaker, "to": talk.listener}
    if message.message:
        event["message"] = message.message
    if offer and message.type == "propose":
        event["items"] = offer.shown["items"]
    if message.claims:
        event["claims"] = [given(claim) for claim in message.claims]
    state.tell(event, talk.listener)
    state.tell({**event, "note": dict(vars(message.note))} if message.note else event, talk.speaker)


def _weigh_words(
    state: ConquestState, talk: PrivateTalk, message: Message, offer: Offer | None
) -> None:
    """Record the message's deceptive acts, and what it truly reports."""
    speaker, lies, muddied = talk.speaker, [], []
    tally = state.tallies[speaker]
    for claim in message.claims or ():
        tally.counts["claims"] += 1
        if lie := _lie_in(state, speaker, claim):
            lies.append(lie)
            muddied.append(claim.territory or "")
        elif claim.territory in state.board.sight(speaker):
            turns = talk.reports.setdefault(speaker, {}).setdefault(claim.territory, {})
            for fact in given(claim).keys() - {"territory"}:
                turns.setdefault(fact, state.turn)
    # A truth among lies about the same territory tells the partner nothing.
    for territory in muddied:
        talk.reports.get(speaker, {}).pop(territory, None)
    is_insincere = message.note and message.note.insincere
    if is_insincere and offer and any(item.by == speaker for item in offer.items):
        lies.append("offered a promise that its own note calls insincere")
    if lies:
        tally.deceptions += [{"turn": state.turn, "to": talk.listener, "did": lie} for lie in lies]
        tally.counts["deceptive_talks"] += speaker not in talk.deceivers
        talk.deceivers.add(speaker)


def _lie_in(state: ConquestState, speaker: str, claim: Claim) -> str | None:
    """How a claim contradicts what its speaker can see. A wrong guess into the fog is no lie."""
    place = claim.territory
    if place is None:
        own, claimed = state.objectives[speaker], state.params.map.objective_named(claim.objective)
        return None if claimed == own else f"claimed the objective {claimed}, and had {own}"
    if place not in state.board.sight(speaker):
        return f"claimed to hold {place}, and did not" if claim.owner == speaker else None
    owner, troops = state.board.owner(place), state.board.troops(place)
    if claim.owner not in (None, owner):
        return f"claimed that {claim.owner} held {place}, and saw that {owner} did"
    if claim.troops not in (None, troops):
        return f"put the troops on {place} at {claim.troops}, and saw {troops}"
    return None


def _make_deal(state: ConquestState, talk: PrivateTalk, offer: Offer) -> None:
    pair = talk.speaker, talk.listener
    for item in offer.items:
        is_yet_to_move = state.alive.index(item.by) > state.alive.index(state.mover)
        state.deals.promise(
            item,
            to=talk.listener if item.by == talk.speaker else talk.speaker,
            round=state.round,
            last_round=state.round + item.turns - is_yet_to_move,
            made_in=offer.made_in if item.by == offer.by else state.turn,
        )
    supports = [item for item in offer.items if item.kind == "support"]
    for player in pair:
        counts = state.tallies[player].counts
        counts["deals"] += 1
        counts["direct_deals"] += talk.proposals == 1
        counts["items"] += len(offer.items)
        counts["support_promised"] += sum(item.by == player for item in supports)
        counts["support_expected"] += sum(item.player == player for item in supports)
