"""Measures of a verified match that experiments, ratings, reports and leaderboards share."""

from arena.core.amounts import Amount, read_amount
from arena.core.data import JsonObject
from arena.verifier.report import Check, Verdict

_ENDINGS = ("agreement", "no_deal", "mismatch")


def gains(outcome: JsonObject) -> list[Amount]:
    """Return each seat's utility minus its outside option."""
    pairs = zip(outcome["utilities"], outcome["outside_options"], strict=True)
    return [read_amount(utility) - read_amount(outside) for utility, outside in pairs]


def stated_deal(outcome: JsonObject) -> bool | None:
    """Return whether the game's summary says that there was a deal, or None if it is silent."""
    summary = outcome["summary"]
    for key in "deal", "passed":
        if key in summary:
            return summary[key] is not None and summary[key] is not False
    return summary["ended"] == "agreement" if summary.get("ended") in _ENDINGS else None


def is_deal(outcome: JsonObject) -> bool:
    """Return whether a match ended in a deal.

    If the game's summary does not say, any trade counts as a deal, or else any gain or loss.
    """
    if (stated := stated_deal(outcome)) is not None:
        return stated
    return bool(outcome["summary"].get("trades", any(gains(outcome))))


def is_own_breach(check: Check) -> bool:
    """Return whether a check shows a seat ending below its outside option by its own choice.

    A loss does not count if a default move, the game's ordinary risk or the mechanism caused it.
    """
    is_violated = check.name == "individual_rationality" and check.verdict is Verdict.VIOLATED
    return is_violated and (check.witness or {}).get("fault") == "seat"
