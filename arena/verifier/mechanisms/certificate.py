"""The search behind `arena check`, which proves or refutes a one-shot mechanism's properties."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from arena.core.amounts import Amount, show_amount, write_amount
from arena.core.data import Json, JsonObject, exact
from arena.core.direct import AnyDirect, as_space
from arena.core.errors import ArenaError, InputError, unknown
from arena.core.mechanism import Mechanism
from arena.core.procurement import Procurement
from arena.economics.incentives import coalitions, obvious, truthfulness, welfare
from arena.economics.incentives.chance import Unsearchable
from arena.economics.incentives.counterexample import (
    Counterexample,
    as_case,
    report_noun,
    spelled_json,
)
from arena.economics.incentives.dealing import deals_from_prior
from arena.economics.incentives.deviations import SeatSearch
from arena.economics.incentives.grids import Outcomes
from arena.economics.incentives.sealed_round import SealedRound, overrides
from arena.economics.strategies.plays import EX_POST, OBVIOUS
from arena.verifier.counterexample_seeds import find_seed
from arena.verifier.incentives import COMPATIBILITY, UNLISTED, without_proof
from arena.verifier.mechanisms.search_plan import COMPARISONS_PER_UNIT, SearchPlan
from arena.verifier.report import Check, Verdict

MAX_SEATS = 64
BUDGET = 30_000_000
"""Work in units of `rule_cost`: about ten seconds. A grid that needs more is sampled."""

_MOST_ALLOCATIONS = 20_000
_MOST_ALLOCATIONS_IN_A_SAMPLE = 300
_MOST_SUSPECTED_LIES = 50
_SEEDS_FOR_A_LIE = 200
_COST_OF_A_COMPARISON = 10

Search = Callable[[Outcomes], Counterexample | None]

UNIVERSAL = "universal_incentive_compatibility"
_BAYESIAN = "bayesian_incentive_compatibility"
_INTERIM = "interim_individual_rationality"
_WHATEVER_OTHERS_DO = "whatever the others do"
_PROMISES = {
    COMPATIBILITY: f"no seat gains by a lie, {_WHATEVER_OTHERS_DO}",
    UNIVERSAL: "no seat would gain by a lie even if it knew the draws",
    EX_POST: "no seat gains by a lie, if the others all take part and are honest",
    OBVIOUS: "the worst that the truth can bring a seat is at least the best that a lie can",
    _BAYESIAN: "no lie pays on average, if the others all take part and are honest",
    "individual_rationality": (
        f"no honest seat ends below its outside option, {_WHATEVER_OTHERS_DO}"
    ),
    _INTERIM: (
        "no honest seat ends below its outside option on average, if the others all take part "
        "and are honest"
    ),
    "budget_balance": "the mechanism never pays out more than it takes in",
    "efficiency": "no feasible allocation is better",
    "false_names": "no seat does better under two names than it could under one",
    "collusion": "no pair of seats gains by lying together",
}
_IF_ALL_ARE_HONEST = "if every seat takes part and is honest"
_ON_REQUEST = ("false_names", "collusion")
_ON_AVERAGE: dict[str, Search] = {
    _BAYESIAN: truthfulness.bayesian_flaw,
    _INTERIM: truthfulness.interim_rationality_flaw,
}
_AGAINST_ANY_RIVALS = (
    *(COMPATIBILITY, UNIVERSAL, OBVIOUS, "individual_rationality", "budget_balance"),
    *_ON_REQUEST,
)


@dataclass(repr=False)
class Certificate:
    """The verdicts of `arena check` on one mechanism.

    A profile is one combination of the seats' true values, taken from the mechanism's `types`.
    """

    mechanism: str
    seats: int
    claims: list[str]
    checks: list[Check] = field(default_factory=list)
    strategy: str | None = None
    """The strategy that was tested, in words. None for the truth in a one-shot mechanism."""
    is_exhaustive: bool = False
    """Whether every profile of types was searched."""
    profiles: int = 0
    """How many profiles of types were searched. The next two figures are of these profiles."""
    manipulable_profiles: int | None = None
    max_regret: list[int | str] | None = None
    """For each seat, the most that a lie was found to gain."""
    all_profiles: int = 0
    """How many were searched, with those in which a seat stays out or reports what is no type."""
    max_regret_at_all_profiles: list[int | str] | None = None

    def check(self, name: str) -> Check:
        """Return the verdict on one property. Raises KeyError if it was not checked."""
        return {check.name: check for check in self.checks}[name]

    def claims_with(self, verdict: Verdict) -> list[Check]:
        """Return the checks of claimed properties that have this verdict."""
        return [c for c in self.checks if c.name in self.claims and c.verdict is verdict]

    @property
    def refuted_claims(self) -> list[Check]:
        """The claims for which a counterexample was found."""
        return self.claims_with(Verdict.VIOLATED)

    @property
    def unchecked_claims(self) -> list[Check]:
        """The claims that could not be checked."""
        return self.claims_with(Verdict.NOT_CHECKABLE)

    def to_json(self) -> JsonObject:
        """Return what `arena check --json` prints."""
        return {**vars(self), "checks": [check.to_json() for check in self.checks]}

    def __repr__(self) -> str:
        return "\n".join(map(str, self.checks))


def _violation(mechanism: AnyDirect, name: str, flaw: Counterexample, more: str = "") -> Check:
    case, under = as_case(mechanism, flaw.profile), ""
    reports = ", ".join("none" if each is None else spelled_json(each) for each in case["reports"])
    if absent := [str(seat) for seat, report in enumerate(flaw.profile) if report is None]:
        who = f"seat {absent[0]} stays" if len(absent) == 1 else f"seats {', '.join(absent)} stay"
        reports = f"{reports[:240]} ({who} out)"
    if flaw.shows_under:
        under = "under some draws, "
        if (seed := find_seed(flaw.shows_under)) is not None:
            case["seed"], under = seed, f"under the draws of seed {seed}, "
    params = mechanism.params
    if secret := sorted(params.secret_names() & params.model_fields_set - {"values"}):
        more += f". To replay this, give the secret {' and '.join(secret)} again with --param"
    claim = "the claim is false: " if name in mechanism.claims else ""
    detail = f"{claim}{under}{flaw.words} when the true values are {reports[:500]}{more}"
    return Check(name, Verdict.VIOLATED, detail, witness={**case, **exact(flaw.facts)})


def _gaps(sealed: SealedRound, plan: SearchPlan, name: str) -> list[str]:
    """What the grid leaves out that this property is about."""
    gaps = [] if sealed.lists_every_report else [UNLISTED]
    if plan.dealt_outside_types is not None:
        example = spelled_json(plan.dealt_outside_types)
        gaps.append(f"`deal` gives values, such as {example}, that `types` does not list")
    if not plan.has_every_report and name in (*_AGAINST_ANY_RIVALS, EX_POST, _BAYESIAN):
        gaps.append("there are too many moves outside `types` to try them all")
    if not plan.has_absences and name in (*_AGAINST_ANY_RIVALS, EX_POST, _BAYESIAN, "efficiency"):
        gaps.append("there are too many combinations to also try seats that stay out")
    return gaps


def _no_violation(
    sealed: SealedRound, plan: SearchPlan, name: str, gap: str = "", needs_everyone: bool = False
) -> Check:
    """The verdict on a property that no profile refuted. `gap` is a limit of its own search."""
    mechanism = sealed.mechanism
    promise = _PROMISES.get(name, f"{name.replace('_', ' ')} holds, {_IF_ALL_ARE_HONEST}")
    if name == "efficiency":
        better = "has more total worth" if plan.has_money else "helps some seat and harms none"
        promise = f"no feasible allocation {better}" + (
            f", {_IF_ALL_ARE_HONEST}"
            if needs_everyone
            else " without involving a seat that stays out, if the rest are honest"
        )
    if mechanism.listed_reports:
        promise = promise.replace(_WHATEVER_OTHERS_DO, "whichever of these moves the others make")
    if plan.draws_matter and name not in (UNIVERSAL, OBVIOUS, *_ON_AVERAGE):
        is_mean = name in (COMPATIBILITY, EX_POST, "collusion")
        promise = f"{'on average over the draws' if is_mean else 'for every draw'}, {promise}"
    gaps = [*_gaps(sealed, plan, name), *filter(None, [gap])]
    if plan.is_whole:
        extent = f"in all {plan.searched_types:,} combinations of true values"
        is_wider = name in _AGAINST_ANY_RIVALS or (name == "efficiency" and not needs_everyone)
        if is_wider and plan.searched > plan.searched_types:
            extent += (
                f" ({plan.searched:,} counting other {report_noun(mechanism)}s and staying out)"
            )
    else:
        digits = int(plan.total.bit_length() * 0.301) - 1
        total = f"{plan.total:,}" if plan.total < 10**15 else f"over 10^{digits}"
        extent = f"in a sample of {plan.searched:,} combinations out of {total}"
    no_proof = f"This is not a proof, because {', and '.join(gaps)}" if gaps else ""
    detail = ". ".join(filter(None, [f"{extent}, {promise}", mechanism.listed_reports, no_proof]))
    is_proven = plan.is_whole and not gaps
    return Check(name, Verdict.HOLDS if is_proven else Verdict.NO_VIOLATION_FOUND, detail)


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
    return f". In all, {named(gainers)} can gain, by up to {show_amount(max(largest))}" + (
        f", and {named(others)} {cannot}" if others else ""
    )


def _if_no_escape(sealed: SealedRound, flaw: Counterexample | None) -> str:
    """A vote binds a seat that stays out too, so the default outside option may not be meant."""
    if flaw is None or type(sealed.mechanism).outside_option is not Mechanism.outside_option:
        return ""
    seat = flaw.facts["seat"]
    if SeatSearch(sealed, flaw.profile, seat, flaw.profile[seat]).utility(None) >= 0:
        return ""
    return (
        ". That is against the default outside option of 0, which staying out would not bring it "
        "either. To compare with something else, write `outside_option`"
    )


def _efficiency_search(
    sealed: SealedRound, plan: SearchPlan, budget: int
) -> tuple[Search, str, bool]:
    """The search, what limits its verdict, and whether it needs every seat to take part."""
    mechanism, most = sealed.mechanism, _MOST_ALLOCATIONS_IN_A_SAMPLE
    if plan.is_whole:
        affordable = COMPARISONS_PER_UNIT * budget // plan.whole_size // mechanism.seats + 1
        most = min(_MOST_ALLOCATIONS, affordable)
    listed = mechanism.allocations()
    feasible: list[Sequence[Json]] = [] if listed is None else list(islice(listed, most + 1))
    if not feasible:
        gap = "`allocations` is not written, so only those that the rule makes were compared"
        return (
            lambda each: welfare.efficiency_flaw(each, each.reached_allocations[:300]),
            gap,
            False,
        )
    gap = f"only the first {most} allocations were compared" if len(feasible) > most else ""
    needs_everyone = not welfare.can_judge_absences(sealed, feasible)
    search = partial(welfare.efficiency_flaw, feasible=feasible[:most], is_complete=not gap)
    return search, gap, needs_everyone


class _LiesUnderDraws:
    """The search for a lie that pays under some draw. Each suspect needs a seed that shows it."""

    def __init__(self, budget: int) -> None:
        self._most_compared, self._suspects = budget // _COST_OF_A_COMPARISON, 0
        self.gap = ""
        """Why finding nothing is no proof."""

    def __call__(self, outcomes: Outcomes) -> Counterexample | None:
        if not outcomes.draws_matter:
            return None  # it is then the same as `incentive_compatibility`
        lies = truthfulness.lies_under_some_draw(outcomes, self._most_compared)
        try:
            for flaw in islice(lies, _MOST_SUSPECTED_LIES - self._suspects):
                if flaw.shows_under and find_seed(flaw.shows_under, _SEEDS_FOR_A_LIE) is not None:
                    return flaw
                self._suspects += 1
                self.gap = "a lie might pay under rare draws that none of the seeds tried gave"
        except Unsearchable as reason:
            self.gap = str(reason)
        return None


def _why_no_averages(mechanism: AnyDirect, plan: SearchPlan) -> str:
    if not plan.is_whole:
        return "there are too many combinations of values to average over; try smaller parameters"
    if not deals_from_prior(mechanism):
        return "the mechanism has its own `deal`, which may not follow `types` and `prior`"
    return ""


def _require_priors(mechanism: AnyDirect) -> None:
    for seat in range(mechanism.seats):
        if weights := mechanism.prior(seat):
            are_whole = all(isinstance(weight, int) and weight >= 0 for weight in weights)
            types = as_space(mechanism.types(seat)).size
            if not (are_whole and any(weights) and len(weights) == types):
                raise ArenaError(
                    f"`prior` must give a whole weight, 0 or more, for each of the {types:,} types "
                    f"of seat {seat}"
                )


def _with_draws_explained(checks: dict[str, Check]) -> Check:
    """The verdict on truthfulness, saying whether it is for every draw or only on average."""
    truthful, universal = checks[COMPATIBILITY], checks[UNIVERSAL].verdict
    if truthful.verdict is Verdict.VIOLATED:
        return truthful
    words = {
        Verdict.HOLDS: "It is also truthful for every draw",
        Verdict.VIOLATED: "That is only on average: under some draws a lie pays",
    }.get(universal, "No draw was found under which a lie pays, but that is not proven")
    return replace(truthful, detail=f"{truthful.detail}. {words}")


def _certify_single_seats(sealed: SealedRound, certificate: Certificate, budget: int) -> None:
    mechanism, plan = sealed.mechanism, SearchPlan(sealed, budget)
    efficiency, efficiency_gap, needs_everyone = _efficiency_search(sealed, plan, budget)
    no_averages, under_draws = _why_no_averages(mechanism, plan), _LiesUnderDraws(budget)
    searches: dict[str, Search] = {
        UNIVERSAL: under_draws,
        OBVIOUS: obvious.obvious_flaw,
        "individual_rationality": truthfulness.rationality_flaw,
        **({} if no_averages else _ON_AVERAGE),
        "budget_balance": welfare.deficit_flaw,
        "efficiency": efficiency,
    }
    for name, audit in mechanism.audits().items():
        if name in _PROMISES:
            raise InputError(f"the audit {name} needs another name, since that check is built in")
        searches[name] = partial(welfare.audit_flaw, audit=audit)
    flaws: dict[str, Counterexample | None] = dict.fromkeys([COMPATIBILITY, EX_POST, *searches])
    largest: list[Amount] = [0] * mechanism.seats
    among_types = list(largest)
    unchecked = dict.fromkeys(_ON_AVERAGE, no_averages) if no_averages else {}
    has_every_lie = plan.has_every_report and sealed.lists_every_report
    for outcomes in plan.outcomes():
        regrets = truthfulness.dominant_strategy_regrets(outcomes)
        largest = list(map(max, largest, regrets.largest))
        among_types = list(map(max, among_types, regrets.largest_among_types))
        flaws[COMPATIBILITY] = flaws[COMPATIBILITY] or regrets.flaw
        if any(regrets.largest_among_types):  # its flaw is then at a profile of types
            flaws[EX_POST] = flaws[EX_POST] or regrets.flaw
        if not (has_every_lie or flaws[EX_POST]):
            flaws[EX_POST] = truthfulness.lie_off_the_grid(outcomes, plan.spare_runs)
            flaws[COMPATIBILITY] = flaws[COMPATIBILITY] or flaws[EX_POST]
        for name, search in searches.items():
            try:
                flaws[name] = flaws[name] or search(outcomes)
            except Unsearchable as reason:
                unchecked[name] = str(reason)
    for stronger in (UNIVERSAL, OBVIOUS):
        flaws[stronger] = flaws[stronger] or flaws[COMPATIBILITY]
    # A tender's buyer holds no seat, so sums over the seats leave out what it pays and gains.
    seats_are_all = not isinstance(mechanism, Procurement)
    for name, applies in (
        (UNIVERSAL, plan.draws_matter),
        ("budget_balance", plan.has_money and seats_are_all),
        ("efficiency", seats_are_all),
    ):
        if not applies and name not in mechanism.claims:
            del flaws[name]
    is_complete = plan.is_whole and not _gaps(sealed, plan, COMPATIBILITY)
    more = {COMPATIBILITY: _who_gains(mechanism, largest, is_complete)}
    for name in ("individual_rationality", _INTERIM):
        more[name] = _if_no_escape(sealed, flaws.get(name))
    gaps = {"efficiency": efficiency_gap, UNIVERSAL: under_draws.gap}
    checks = {
        name: _violation(mechanism, name, flaw, more.get(name, ""))
        if flaw
        else _no_violation(sealed, plan, name, gaps.get(name, ""), needs_everyone)
        for name, flaw in flaws.items()
    }
    if plan.draws_matter:
        checks[COMPATIBILITY] = _with_draws_explained(checks)
    for name, why in unchecked.items():
        if not flaws.get(name):
            checks[name] = Check(name, Verdict.NOT_CHECKABLE, why)
    certificate.checks += checks.values()
    certificate.is_exhaustive = plan.is_whole
    certificate.profiles, certificate.all_profiles = plan.searched_types, plan.searched
    certificate.manipulable_profiles = regrets.manipulable_profiles if plan.is_whole else None
    certificate.max_regret = [write_amount(gain) for gain in among_types]
    certificate.max_regret_at_all_profiles = [write_amount(gain) for gain in largest]


def _pair_check(sealed: SealedRound, name: str, budget: int) -> Check:
    mechanism, seats = sealed.mechanism, sealed.mechanism.seats
    if seats < 2:
        return Check(name, Verdict.NOT_CHECKABLE, "this check needs two seats or more")
    search, always = coalitions.collusion_flaw, range(0)
    if name == "false_names":
        if not overrides(mechanism, "pooled"):
            reason = "write `pooled` to say what one bidder gets who wins under two names"
            return Check(name, Verdict.NOT_CHECKABLE, reason)
        search, always = coalitions.false_name_flaw, range(seats - 2, seats)
    plan = SearchPlan(sealed, budget, compares_pairs=True)
    try:
        flaw = next(filter(None, map(search, plan.outcomes(always))), None)
    except Unsearchable as reason:
        return Check(name, Verdict.NOT_CHECKABLE, str(reason))
    if flaw:
        return _violation(mechanism, name, flaw)
    check = _no_violation(sealed, plan, name)
    extent = f". One bidder held seats {seats - 2} and {seats - 1}" if always else ""
    return replace(check, detail=check.detail + extent)


def _unchecked(certificate: Certificate, reason: str) -> Certificate:
    names = dict.fromkeys([COMPATIBILITY, *certificate.claims])
    certificate.checks = [Check(name, Verdict.NOT_CHECKABLE, reason) for name in names]
    return certificate


def certify(
    mechanism: AnyDirect,
    false_names: bool = False,
    collusion: bool = False,
    budget: int = BUDGET,
) -> Certificate:
    """Give a verdict on each of a one-shot mechanism's properties, including all that it claims.

    Raises ArenaError if its rule cannot be repeated.
    """
    certificate = Certificate(mechanism.name, mechanism.seats, sorted(mechanism.claims))
    if mechanism.seats > MAX_SEATS:
        raise InputError(f"a check takes at most {MAX_SEATS} seats")
    for claim in sorted(mechanism.claims - _PROMISES.keys() - mechanism.audits().keys()):
        raise InputError(unknown("claim", claim, [*_PROMISES, *mechanism.audits()]))
    _require_priors(mechanism)
    sealed = SealedRound(mechanism)
    try:
        sealed.require_searchable()
        sealed.require_a_truth()
        _certify_single_seats(sealed, certificate, budget)
    except Unsearchable as reason:
        return _unchecked(certificate, str(reason))
    for name, is_wanted in zip(_ON_REQUEST, (false_names, collusion), strict=True):
        if is_wanted or name in mechanism.claims:
            certificate.checks.append(_pair_check(sealed, name, budget))
    if sealed.has_changed():
        certificate.checks = list(map(without_proof, certificate.checks))
    return certificate
