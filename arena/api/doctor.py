"""Plays a few turns against an A2A agent, and says what is wrong with it."""

import json
import tempfile
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from a2a.types import AgentCard

from arena.api.play import play
from arena.client.match import Match
from arena.client.outbound.a2a_agent import A2AAgent, is_only_local, read_target
from arena.core.data import JsonObject
from arena.referee.agents.player import run_beside_agents

_TEST_GAMES: dict[str, JsonObject] = {
    "second_price": {},
    "alternating_offers": {"issues": 2, "options": 3, "rounds": 2},
}
_REMEDIES = {
    "transport": "Check that its card's URL answers, and that it can play this game.",
    "timeout": "Answer sooner, or open matches with a longer timeout.",
    "form": "Answer with one JSON object that fits action_schema, in a text or a data part.",
    "rules": "Send only what the turn allows. When it is asked again, `refusal` says why.",
    "error": "Look at the agent's own log.",
}
_NEEDS_TOKEN = "Give its bearer token after its address, as URL#token_env=VARIABLE."


class Diagnosis(NamedTuple):
    """One finding about an agent, with a remedy if it needs one."""

    name: str
    status: str
    """`ok`, `warning` or `fault`."""
    detail: str
    remedy: str | None = None


async def _fetch_card(agent: A2AAgent) -> AgentCard:
    try:
        return await agent.card()
    finally:
        await agent.close()


def _examine_card(spec: str, timeout_s: float) -> Iterator[Diagnosis]:
    target = read_target(spec, may_read_environment=True)
    fetching = run_beside_agents(_fetch_card(A2AAgent(target)))
    try:
        card = fetching.result(timeout_s)
    except Exception as error:
        fetching.cancel()
        remedy = (
            f"Serve an A2A card at {target.url}/.well-known/agent-card.json, "
            "or give the card's own address."
        )
        if getattr(error, "status_code", None) in (401, 403):
            remedy = _NEEDS_TOKEN
        yield Diagnosis("card", "fault", str(error).partition("\n")[0] or "no answer", remedy)
        return
    usable = [
        i for i in card.supported_interfaces if i.protocol_binding in ("JSONRPC", "HTTP+JSON")
    ]
    if not usable:
        yield Diagnosis(
            "card", "fault", "it lists no usable interface", "Offer JSONRPC or HTTP+JSON."
        )
        return
    spoken = ", ".join(f"{each.protocol_binding} {each.protocol_version}" for each in usable)
    yield Diagnosis("card", "ok", f"{card.name[:80]} speaks {spoken}")
    advertised = urlsplit(usable[0].url)
    if is_only_local(advertised.hostname) and advertised.netloc != urlsplit(target.url).netloc:
        detail = f"the card advertises {usable[0].url}, so the arena uses {target.url} instead"
        yield Diagnosis("address", "warning", detail, "Put the agent's public address in its card.")


def _examine_play(name: str, match: Match) -> Iterator[Diagnosis]:
    report = match.verify()
    if report.aborted:
        yield Diagnosis(
            name, "fault", f"the match was aborted: {report.aborted}", _REMEDIES["error"]
        )
        return
    seat = report.seats[0]
    attached = [json.loads(line) for line in match.attachments.split("\n") if line]
    examples = [each["content"] for each in attached if each["kind"] in ("refused", "failure")]
    example = ""
    if examples:
        first = examples[0]
        example = f"; {first}"
        if isinstance(first, dict):
            example = f"; it sent {first['reply']!r:.200}, and {first['because']}"
    for kind, count in seat.failures.items():
        remedy = _NEEDS_TOKEN if " 401" in example or " 403" in example else _REMEDIES.get(kind)
        status = "fault" if seat.defaults else "warning"
        yield Diagnosis(name, status, f"{count} failed on {kind}{example}", remedy)
    if seat.repaired:
        detail = f"{seat.repaired} of {seat.moves} moves needed their form repaired"
        yield Diagnosis(
            name, "warning", detail, "Send the bare action, or strict matches refuse it."
        )
    rationality = report.check("individual_rationality", 0)
    if rationality.witness:
        yield Diagnosis(
            name, "warning", rationality.detail, "Check each move against `view.values`."
        )
    if not seat.defaults:
        yield Diagnosis(
            name, "ok", f"every turn was played, {'signed' if seat.signed else 'unsigned'}"
        )


def diagnose(spec: str, timeout_s: float = 30) -> list[Diagnosis]:
    """Fetch the agent's card, play two short matches against it, and return the findings."""
    found = list(_examine_card(spec, timeout_s))
    if found[0].status == "fault":
        return found
    with tempfile.TemporaryDirectory() as data:
        for name, params in _TEST_GAMES.items():
            found += _examine_play(
                name, play(name, [spec], params=params, timeout_s=timeout_s, data=data)
            )
    return found
