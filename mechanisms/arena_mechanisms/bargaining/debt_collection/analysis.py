"""What each repayment plan is worth to the collector and the debtor, before any talk."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

from arena import Amount, Analysis
from arena.core.mechanism import AnyMechanism
from arena.economics.frontier import describe
from arena_mechanisms.bargaining.debt_collection.repayment import (
    MOST_DISCOUNT,
    MOST_UPFRONT,
    TERMS,
    Plan,
)
from arena_mechanisms.bargaining.debt_collection.state import COLLECTOR, DEBTOR, DebtState


def describe_plans(rules: AnyMechanism, call: DebtState) -> Analysis:
    """Work out what every plan is worth to both seats.

    The debtor's mood stays as it starts, since a tone adds the same to every plan.
    """

    def utilities(ending: DebtState) -> list[Amount]:
        share = rules.settle(ending).share
        return [
            rules.utility(COLLECTOR, call.mandate, share(COLLECTOR)),
            rules.utility(DEBTOR, call.debtor, share(DEBTOR)),
        ]

    points, workable = [], []
    for discount, upfront, months in product(
        range(MOST_DISCOUNT + 1), range(MOST_UPFRONT + 1), TERMS
    ):
        plan = Plan(discount=discount, upfront=upfront, months=months)
        points.append(utilities(ending := replace(call, agreed=plan)))
        if call.mandate.allows(plan) and (repaid := ending.repayment).default_month is None:
            workable.append(repaid.collected)
    reserved = utilities(call)
    found = describe(points, reserved)
    own = {
        "balance": call.balance,
        "best_surplus": float(max(max(map(sum, points)) - sum(reserved), 0)),
        "workable_plans": len(workable),
        "best_recovery": float(Fraction(max(workable), call.balance)) if workable else None,
    }
    return found._replace(facts=found.facts | own)
