"""A mechanism's properties, certified or refuted on a grid of types."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from math import prod

from arena.core.amounts import Amount, show_amount, write_amount
from arena.core.data import Json, JsonObject, exact
from arena.core.direct import AnyDirect, Direct, as_space
from arena.core.errors import InputError, unknown
from arena.core.mechanism import AnyMechanism
from arena.economics import coalitions, truthfulness, welfare
from arena.economics.deviations import COST_OF_A_CALL
from arena.economics.flaws import Flaw, as_case, spelled_json
from arena.economics.grids import Grid, Outcomes, sampled_grids, whole_grid
from arena.verifier.incentives import COMPATIBILITY
from arena.verifier.report import Check, Verdict

MAX_SEATS = 64
BUDGET = 30_000_000
"""Work in units of `rule_cost`: about ten seconds. A grid that needs more is sampled."""

_SAMPLE_SHARE = 10
_SAMPLE_WIDTH = 5
_MOST_SAMPLED_GRIDS = 400
_COMPARISONS_PER_UNIT = 10
_MOST_ALLOCATIONS = 20_000
_MOST_ALLOCATIONS_IN_A_SAMPLE = 300

Search = Callable[[Outcomes], Flaw | None]

_PROMISES = {
    COMPATIBILITY: "no seat gains by a lie, whatever the others report",
    "bayesian_incentive_compatibility": "no lie pays on average, if the others are honest",
    "individual_rationality": "no honest seat ends below its outside option",
    "interim_individual_rationality": "no honest seat ends below its outside option on average",
    "budget_balance": "it never needs a subsidy",
    "efficiency": "no feasible allocation is better, given true reports",
    "false_names": "no seat does better under two names than it could under one",
    "collusion": "no pair of seats gains by lying together",
}
_ON_REQUEST = ("false_names", "collusion")
_ABOUT_LIES = (COMPATIBILITY, "bayesian_incentive_compatibility", *_ON_REQUEST)
_ON_AVERAGE: dict[str, Search] = {
    "bayesian_incentive_compatibility": truthfulness.bayesian_flaw,
    "interim_individual_rationality": truthfulness.interim_rationality_flaw,
}


@dataclass(repr=False)
class Certificate:
    mechanism: str
    seats: int
    claims: list[str]
    checks: list[Check] = field(default_factory=list)
    is_exhaustive: bool = False
    profiles: int = 0
    """How many were searched."""
    manipulable_profiles: int | None = None
    max_regret: list[int | str] | None = None
    """For each seat, the most that a lie was found to gain."""

    def check(self, name: str) -> Check:
        return {check.name: check for check in self.checks}[name]

    @property
    def refuted_claims(self) -> list[Check]:
        return [c for c in self.checks if c.name in self.claims and c.verdict is Verdict.VIOLATED]

    def to_json(self) -> JsonObject:
        return {**vars(self), "checks": [check.to_json() for check in self.checks]}

    def __repr__(self) -> str:
        return "\n".join(map(str, self.checks))


class _Plan:
    """The grids that a budget allows: the whole one, or a seeded sample of small ones."""

    def __init__(self, mechanism: AnyDirect, budget: int, compares_pairs: bool = False) -> None:
        spaces = [as_space(mechanism.types(seat)) for seat in range(mechanism.seats)]
        widest, self.total = max(s.size for s in spaces), prod(s.size for s in spaces)
        rule_cost = COST_OF_A_CALL + mechanism.rule_cost([s.at(s.size - 1) for s in spaces])

        def cost_of_a_profile(width: int) -> int:
            if compares_pairs:
                return rule_cost + 5 * mechanism.seats * width**2
            return max(rule_cost, width // _COMPARISONS_PER_UNIT)

        self._mechanism = mechanism
        self.is_whole = (
            self.total * cost_of_a_profile(widest) <= budget and widest**2 * 20 <= budget
        )
        affordable = budget // _SAMPLE_SHARE // cost_of_a_profile(_SAMPLE_WIDTH)
        self._width = _SAMPLE_WIDTH if affordable >= 4 * _SAMPLE_WIDTH**3 else 2
        self._samples = min(max(affordable // self._width**3, 2), _MOST_SAMPLED_GRIDS)
        if not self.is_whole and 2 * 2**3 * rule_cost > budget:
            raise InputError(
                "one run of this rule costs too much to search; use smaller parameters"
            )
        self.searched = 0
        sizes = [mechanism.space(seat).size for seat in range(mechanism.seats)]
        is_narrower = sizes != [space.size for space in spaces]
        self.lie_caveat = (
            "; but not every legal report is a type, so not every lie was tried" * is_narrower
        )
        self.spare_runs = (
            budget // _SAMPLE_SHARE // rule_cost // (1 if self.is_whole else self._samples)
        )

    def outcomes(self, always: Sequence[int] = ()) -> Iterator[Outcomes]:
        grids: Iterable[Grid] = (
            [whole_grid(self._mechanism)]
            if self.is_whole
            else islice(sampled_grids(self._mechanism, self._width, always), self._samples)
        )
        for grid in grids:
            outcomes = Outcomes(self._mechanism, grid)
            self.searched += outcomes.size
            yield outcomes

    def verdict(self, name: str, flaw: Flaw | None, caveat: str = "") -> Check:
        if flaw:
            case = as_case(self._mechanism, flaw.profile)
            reports = ", ".join(map(spelled_json, case["reports"]))
            claim = "its claim is false: " if name in self._mechanism.claims else ""
            detail = f"{claim}{flaw.words} when the true types are {reports[:240]}{caveat}"
            return Check(name, Verdict.VIOLATED, detail, witness={**case, **exact(flaw.facts)})
        caveat = caveat or (self.lie_caveat if name in _ABOUT_LIES else "")
        promise = _PROMISES.get(name, f"{name.replace('_', ' ')} holds, given true reports")
        if self.is_whole:
            verdict = Verdict.NO_VIOLATION_FOUND if caveat else Verdict.HOLDS
            return Check(
                name, verdict, f"at all {self.total:,} profiles of the grid, {promise}{caveat}"
            )
        total = (
            f"{self.total:,}"
            if self.total < 10**15
            else f"over 10^{int(self.total.bit_length() * 0.301) - 1}"
        )
        detail = f"in a sample of {self.searched:,} profiles out of {total}, {promise}{caveat}"
        return Check(name, Verdict.NO_VIOLATION_FOUND, detail)


def _who_gains(mechanism: AnyDirect, largest: Sequence[Amount], is_whole: bool) -> str:
    roles = mechanism.roles()

    def named(seats: list[int]) -> str:
        kinds = dict.fromkeys(roles[seat] for seat in seats) if roles else {}
        listed = f"seat{'s' * (len(seats) > 1)} {', '.join(map(str, seats))}"
        return listed + (f" ({', '.join(kinds)})" if kinds else "")

    gainers = [seat for seat, gain in enumerate(largest) if gain]
    others = [seat for seat, gain in enumerate(largest) if not gain]
    if not gainers:
        return ""
    cannot = "cannot" if is_whole else "did not in this search"
    return f"; {named(gainers)} can gain, by up to {show_amount(max(largest))}" + (
        f", and {named(others)} {cannot}" if others else ""
    )


def _efficiency_search(mechanism: AnyDirect, plan: _Plan, budget: int) -> tuple[Search, str]:
    """The search, and what limits its verdict."""
    listed = mechanism.allocations()
    if listed is None:
        caveat = "; but only allocations that it makes were compared, as it lists no `allocations`"
        return lambda each: welfare.efficiency_flaw(each, each.reached_allocations[:300]), caveat
    most = _MOST_ALLOCATIONS_IN_A_SAMPLE
    if plan.is_whole:
        most = min(
            _MOST_ALLOCATIONS, _COMPARISONS_PER_UNIT * budget // plan.total // mechanism.seats + 1
        )
    feasible: list[Sequence[Json]] = list(islice(listed, most + 1))
    caveat = (
        f"; but only the first {most} allocations were compared" if len(feasible) > most else ""
    )
    return partial(welfare.efficiency_flaw, feasible=feasible[:most]), caveat


def _certify_single_seats(mechanism: AnyDirect, certificate: Certificate, budget: int) -> None:
    plan = _Plan(mechanism, budget)
    efficiency, limit = _efficiency_search(mechanism, plan, budget)
    searches: dict[str, Search] = {
        "individual_rationality": truthfulness.rationality_flaw,
        **(_ON_AVERAGE if plan.is_whole else {}),
        "budget_balance": welfare.deficit_flaw,
        "efficiency": efficiency,
        **{name: partial(welfare.audit_flaw, audit=a) for name, a in mechanism.audits().items()},
    }
    flaws: dict[str, Flaw | None] = dict.fromkeys([COMPATIBILITY, *searches])
    largest: list[Amount] = [0] * mechanism.seats
    has_money = False
    for outcomes in plan.outcomes():
        regrets = truthfulness.dominant_strategy_regrets(outcomes)
        largest = list(map(max, largest, regrets.largest))
        has_money |= outcomes.has_money
        flaws[COMPATIBILITY] = flaws[COMPATIBILITY] or regrets.flaw
        if plan.lie_caveat and not flaws[COMPATIBILITY]:
            flaws[COMPATIBILITY] = truthfulness.lie_off_the_grid(outcomes, plan.spare_runs)
        for name, search in searches.items():
            flaws[name] = flaws[name] or search(outcomes)
    if not has_money and "budget_balance" not in mechanism.claims:
        del flaws["budget_balance"]
    caveats = {
        COMPATIBILITY: _who_gains(mechanism, largest, plan.is_whole and not plan.lie_caveat),
        "efficiency": "" if flaws["efficiency"] else limit,
    }
    certificate.checks += [plan.verdict(n, flaw, caveats.get(n, "")) for n, flaw in flaws.items()]
    if not plan.is_whole:
        reason = "an average needs the whole grid, which is too large; try smaller parameters"
        certificate.checks += [Check(name, Verdict.NOT_CHECKABLE, reason) for name in _ON_AVERAGE]
    certificate.is_exhaustive, certificate.profiles = plan.is_whole, plan.searched
    certificate.manipulable_profiles = regrets.manipulable_profiles if plan.is_whole else None
    certificate.max_regret = [write_amount(gain) for gain in largest]


def _pair_check(mechanism: AnyDirect, name: str, budget: int) -> Check:
    seats = mechanism.seats
    if seats < 2:
        return Check(name, Verdict.NOT_CHECKABLE, "it needs two seats or more")
    search, always = coalitions.collusion_flaw, range(0)
    if name == "false_names":
        if type(mechanism).pooled is Direct.pooled:
            reason = "the mechanism does not say, by `pooled`, what one owner of two seats holds"
            return Check(name, Verdict.NOT_CHECKABLE, reason)
        search, always = coalitions.false_name_flaw, range(seats - 2, seats)
    plan = _Plan(mechanism, budget, compares_pairs=True)
    flaw = next(filter(None, map(search, plan.outcomes(always))), None)
    extent = f" (one owner held seats {seats - 2} and {seats - 1})" if always and not flaw else ""
    check = plan.verdict(name, flaw)
    return Check(name, check.verdict, check.detail + extent, witness=check.witness)


def certify(
    mechanism: AnyMechanism,
    false_names: bool = False,
    collusion: bool = False,
    budget: int = BUDGET,
) -> Certificate:
    certificate = Certificate(mechanism.name, mechanism.seats, sorted(mechanism.claims))
    if not isinstance(mechanism, Direct):
        reason = "seats react to one another here, so it has no grid of reports to search"
        names = dict.fromkeys([COMPATIBILITY, *certificate.claims])
        certificate.checks = [Check(name, Verdict.NOT_CHECKABLE, reason) for name in names]
        return certificate
    if mechanism.seats > MAX_SEATS:
        raise InputError(f"a check takes at most {MAX_SEATS} seats")
    for claim in sorted(mechanism.claims - _PROMISES.keys() - mechanism.audits().keys()):
        raise InputError(unknown("claim", claim, [*_PROMISES, *mechanism.audits()]))
    _certify_single_seats(mechanism, certificate, budget)
    for name, is_wanted in zip(_ON_REQUEST, (false_names, collusion), strict=True):
        if is_wanted or name in mechanism.claims:
            certificate.checks.append(_pair_check(mechanism, name, budget))
    return certificate
