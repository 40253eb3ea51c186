"""Audits the dialogues of Lewis et al. (2017), in `data.txt` or a split such as `test.txt`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from arena import InputError, JsonObject
from arena.core.logs import AuditedGame, Counts, Lines, LogFormat
from arena_mechanisms.bargaining.deal_or_no_deal.splits import (
    POOL_WORTH,
    PerItem,
    judge_split,
    rest,
    worth,
)

_MOST_SPLITS = 10_000
_SIX = r"(?:[0-9]{1,4} ){5}[0-9]{1,4}"
_TAKE = r"item0=[0-9]{1,4} item1=[0-9]{1,4} item2=[0-9]{1,4}"
_SPLIT_LINE = re.compile(
    rf"<input> (?P<you>{_SIX}) </input> <dialogue> (?P<talk>.*)</dialogue> <output> "
    rf"(?:(?P<takes>{_TAKE} {_TAKE})|<(?P<failure>disagree|no_agreement|disconnect)>"
    rf"(?: <(?P=failure)>){{5}}) </output> <partner_input> (?P<them>{_SIX}) </partner_input>"
)
_RAW_LINE = re.compile(
    rf"(?P<you>{_SIX}) (?P<talk>(?:you|them): .*)<selection> "
    rf"(?:(?P<takes>{_TAKE})|(?P<failure>no agreement|disconnect)) <eos> "
    rf"reward=(?:(?P<reward>[0-9]{{1,9}})|no agreement|disconnect) "
    rf"(?P<verdict>agree|disagree) (?P<them>{_SIX})"
)
_BEGINNING = re.compile(rb"<input>\s|(?:[0-9]+\s+){6}(?:YOU|THEM):", re.IGNORECASE)
_SCENARIO_LINE = re.compile(rb"\s*(?:[0-9]+\s+){5}[0-9]+\s*")
_SPEAKER = re.compile(r"(?:^|<eos> )(you|them): ")


class _Dialogue(NamedTuple):
    pool: PerItem
    values: tuple[PerItem, PerItem]
    outcome: str
    takes: tuple[PerItem, PerItem] | None
    talk: str
    reward: int | None

    def identity(self, from_side: int) -> int:
        """Return a hash that the other player's line of this dialogue has too."""
        parts = _SPEAKER.split(self.talk)
        began = parts[1:2] == [("you", "them")[from_side]]
        return hash(
            (self.pool, self.values[from_side], self.values[1 - from_side], began, *parts[::2])
        )


class _Mirror(NamedTuple):
    """The other player's line."""

    line: int
    takes: tuple[PerItem, PerItem] | None


def _outcome(failure: str | None, verdict: str | None) -> str:
    """Name the outcome as the split files do. Only a raw line says whether the selections fit."""
    if failure == "no agreement":
        return "no_agreement" if verdict == "agree" else "disagree"
    return failure or verdict or "agree"


def _read(line: bytes) -> _Dialogue:
    text = " ".join(line.decode(errors="replace").lower().split())
    if text.count("</dialogue>") + text.count("<eos> reward=") > 1:
        raise InputError("it holds several dialogues; end each with a line feed")
    found = _SPLIT_LINE.fullmatch(text) or _RAW_LINE.fullmatch(text)
    if not found:
        raise InputError("expected six numbers, a dialogue, a selection and six numbers more")
    you, them = (tuple(map(int, found[side].split())) for side in ("you", "them"))
    pool = you[::2]
    if pool != them[::2]:
        raise InputError(f"the players count different pools: {list(pool)} and {list(them[::2])}")
    if (pool[0] + 1) * (pool[1] + 1) * (pool[2] + 1) > _MOST_SPLITS:
        raise InputError(f"the pool can be split in more than {_MOST_SPLITS:,} ways")
    for values in (you[1::2], them[1::2]):
        if (total := worth(values, pool)) != POOL_WORTH:
            raise InputError(f"the pool is worth {total} to a player, and must be {POOL_WORTH}")
    outcome, takes = _outcome(found["failure"], found.groupdict().get("verdict")), None
    if outcome == "agree":
        taken = tuple(int(each.partition("=")[2]) for each in found["takes"].split())
        takes = taken[:3], taken[3:] or rest(pool, taken)
    logged = found.groupdict().get("reward")
    reward = int(logged) if logged else None
    return _Dialogue(pool, (you[1::2], them[1::2]), outcome, takes, found["talk"], reward)


def _contradictions(dialogue: _Dialogue, mirror: _Mirror | None) -> Iterator[str]:
    if not (takes := dialogue.takes):
        return
    if dialogue.reward not in (None, due := worth(dialogue.values[0], takes[0])):
        yield f"the reward is {dialogue.reward}, and should be {due}"
    if mirror and mirror.takes and mirror.takes != takes[::-1]:
        yield f"line {mirror.line} is the same dialogue, with other takes"


def _audited(number: int, dialogue: _Dialogue, mirror: _Mirror | None) -> AuditedGame:
    pool, values, outcome, takes, *_ = dialogue
    findings = []
    if takes and (rest(pool, takes[0]) != takes[1] or min(takes[1]) < 0):
        findings.append(f"the takes do not make up the pool of {list(pool)}, so neither scores")
    scored = None if findings else takes
    scores = list(map(worth, values, scored)) if scored else [0, 0]
    measures = judge_split(pool, values, scored)
    fields = {
        "line": number,
        "counts": list(pool),
        "values_you": list(values[0]),
        "values_them": list(values[1]),
        "outcome": outcome,
        "take_you": takes and list(takes[0]),
        "take_them": takes and list(takes[1]),
        "score_you": scores[0],
        "score_them": scores[1],
        **measures,
        "mirrors_line": mirror and mirror.line,
    }
    counts = {
        "games": 1,
        "deals" if scored else outcome: 1,
        "score": sum(scores) / 2,
        "pareto_optimal": measures["pareto_optimal"],
        "envy_free": measures["envy_free"],
        "both": measures["pareto_optimal"] and measures["envy_free"],
    }
    rows = ["lines"] if mirror else ["lines", "dialogues"]
    findings += _contradictions(dialogue, mirror)
    return AuditedGame(fields, findings, [(row, counts) for row in rows])


def _audit(lines: Lines) -> Iterator[AuditedGame | InputError]:
    """Audit each line.

    Most dialogues have a line for each player, but not all, so each pair is compared.
    """
    unpaired: dict[int, _Mirror] = {}
    for position, (number, line) in enumerate(lines):
        if not position and _SCENARIO_LINE.fullmatch(line):
            yield InputError("it lists scenarios, as selfplay.txt does, and no dialogues to audit")
            return
        try:
            dialogue = _read(line)
        except InputError as error:
            yield InputError(f"line {number}: {error}")
            continue
        mirror = unpaired.pop(dialogue.identity(from_side=1), None)
        if mirror is None:
            unpaired[dialogue.identity(from_side=0)] = _Mirror(number, dialogue.takes)
        yield _audited(number, dialogue, mirror)


def _summarise(sums: Counts) -> JsonObject:
    return {
        "games": sums["games"],
        "agreement": sums["deals"] / sums["games"],
        "mean_score": sums["score"] / sums["games"],
        **{key: int(sums[key]) for key in ("pareto_optimal", "envy_free", "both")},
    }


def _recognises(line: bytes) -> bool:
    return bool(_BEGINNING.match(line) or _SCENARIO_LINE.fullmatch(line))


DEAL_OR_NO_DEAL = LogFormat("Deal or No Deal", ".txt", _recognises, _audit, _summarise)
