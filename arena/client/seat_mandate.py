"""Holds one seat to its mandate, on the seat's own machine."""

import time

from arena.core.data import JsonObject
from arena.core.errors import BeyondMandate, IllegalMove, InputError
from arena.core.mechanism import AnyMechanism
from arena.economics.bargaining.limits import Limits, taking_mandates
from arena.ledger.envelopes import accepted_offer
from arena.ledger.keys import PublicKey
from arena.ledger.mandates import Mandate, nonce_for
from arena.ledger.records import fresh_salt

_REFUSES = "your mandate refuses this"


class UnfitMandate(InputError):
    """The error for a mandate that cannot be used in a match. Only its own side may see why."""


def require_usable(mandate: Mandate, key: PublicKey) -> None:
    """Raise InputError if a mandate has expired, or was signed for another key."""
    if mandate.agent and mandate.agent.raw != key.raw:
        raise InputError(
            f"the mandate was signed for key:{mandate.agent.text}, and yours is key:{key.text}"
        )
    if _has_expired(mandate):
        raise InputError(f"the mandate expired at {mandate.expiry_in_words}")


def _has_expired(mandate: Mandate) -> bool:
    return mandate.has_expired_by(time.time())


class SeatMandate:
    """A mandate that has been checked against one match, and that now checks the seat's moves."""

    def __init__(
        self, mandate: Mandate, mechanism: AnyMechanism | None, match_id: str, key: PublicKey
    ) -> None:
        try:
            require_usable(mandate, key)
            if mandate.match not in (None, match_id):
                raise InputError(f"the mandate is only for the match {mandate.match}")
            if mechanism is None:
                raise InputError("a mandate needs this match's rules, which are not installed here")
            self._rules = taking_mandates(mechanism)
            self._limits = Limits(self._rules.named_terms, mandate.limits, mandate.places)
            self._limits.require_some_deal()
        except InputError as error:
            raise UnfitMandate(str(error)) from None
        self._mandate = mandate
        self.limits = list(mandate.limits)
        self.opening = mandate.opening(match_id, fresh_salt())
        self.nonce = nonce_for(self.opening)
        self.declining_action = self._rules.declining_action()

    def check(self, view: JsonObject, action: JsonObject) -> None:
        """Raise BeyondMandate for an action that could bind the seat beyond its mandate."""
        deal = self._rules.terms_bound_by(action, accepted_offer(view, action).get("accepts"))
        if deal is None:
            return
        if _has_expired(self._mandate):
            raise BeyondMandate(f"{_REFUSES}: it expired at {self._mandate.expiry_in_words}")
        try:
            breach = self._limits.breach_in(deal)
        except InputError as error:
            raise IllegalMove(str(error)) from None
        if breach:
            raise BeyondMandate(f"{_REFUSES}: {breach}. Keep this limit to yourself")


def tells_of_mandate(attachment: JsonObject) -> bool:
    """Whether an attachment records a refusal by the mandate."""
    match attachment:
        case {"kind": "refused", "content": {"because": str(because)}}:
            return because.startswith(_REFUSES)
    return False
