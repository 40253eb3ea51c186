"""The function `arena.check`, which tests the properties of a one-shot mechanism."""

from collections.abc import Mapping
from typing import Any

from arena.core.data import exact
from arena.core.direct import Direct
from arena.core.mechanism import configure
from arena.inputs.user_code import MechanismSpec, load_mechanism, running_rules_of
from arena.referee.set_order import refuse_set_order, sampled_plays, uses_sets
from arena.verifier.mechanisms.certificate import BUDGET, Certificate, certify


def check(
    mechanism: MechanismSpec,
    *,
    params: Mapping[str, Any] | None = None,
    seats: int | None = None,
    false_names: bool = False,
    collusion: bool = False,
    budget: int = BUDGET,
) -> Certificate:
    """Certify or refute a one-shot mechanism's properties on its grid of private values.

    Args:
        mechanism: A mechanism's name, class or `FILE.py:CLASS`.
        params: The mechanism's parameters.
        seats: The number of seats, for a mechanism that allows several.
        false_names: Also search for a gain from bidding under a second name.
        collusion: Also search for a gain by two seats that act together.
        budget: The most work to do. A grid that needs more is sampled, and the verdicts say so.

    Returns:
        A certificate with a verdict on each property, and a counterexample for each that fails.

    Raises:
        InputError: The mechanism or its parameters are not valid.
    """
    kind = load_mechanism(mechanism)
    with running_rules_of(kind):
        rules = configure(kind, exact(params or {}), seats)
        certificate = certify(rules, false_names, collusion, budget)
        if isinstance(rules, Direct) and certificate.all_profiles and uses_sets(rules):
            refuse_set_order(rules, sampled_plays(rules))
        return certificate
