"""Fits a served leaderboard, where anyone may play as often and against whom they choose.

An experiment's plan fixes who meets whom. Here an agent could climb by one lucky match, by
opening matches with high stakes, or by having a second account lose to it, so each is prevented.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from statistics import fmean, median, pstdev

from arena.core.data import JsonObject
from arena.ratings.gain import METHOD, expected_gains, gain, unexplained_gains
from arena.ratings.leaderboard import listed
from arena.ratings.methods import METHODS
from arena.ratings.results import Result
from arena.server.standings.identity import MIN_MATCHES, MIN_OPPONENTS, Identity

MOST_RANKED = 60
_MOST_LEFT_OUT = 10
_ROUNDING = 1e-3


def board_from(written: Sequence[JsonObject], identities: Mapping[str, Identity]) -> JsonObject:
    """Rate the most active agents, since a fit's cost grows with the square of their number."""
    activity = Counter(agent for each in written for agent in dict.fromkeys(each["agents"]))
    active = {agent for agent, _ in activity.most_common(MOST_RANKED)}
    results = [Result(**each) for each in written if active.issuperset(each["agents"])]
    counted = _without_best_opponents(_on_one_scale(results), identities)
    ranked = _with_enough_evidence(counted, identities)
    owed = _owed_to_one_player(results, counted, ranked, identities)
    board = gain(counted, ranked, owed).to_json()
    for rating in board["ratings"]:
        if rating["high"] is not None:  # the fall may be chance, so the interval allows for both
            rating["high"] += owed.get(rating["agent"], 0)
    del board["comparisons"]
    board["notes"] = [note.replace("seeds", "matches") for note in board["notes"]]
    if waiting := [agent for agent in activity if agent in active - ranked]:
        board["notes"].append(
            f"Not ranked yet, which takes {MIN_MATCHES} counted matches against {MIN_OPPONENTS} "
            f"different opponents, besides those against its most frequent one: {listed(waiting)}."
        )
    if len(active) < len(activity):
        board["notes"].append(
            f"Only the {MOST_RANKED} most active agents are ranked, on the matches among them."
        )
    return {**board, "title": METHODS[METHOD].title, "places": METHODS[METHOD].places}


def _on_one_scale(results: Sequence[Result]) -> list[Result]:
    """Give the gains of each setting the mean and spread of the most played one."""
    gains: defaultdict[Hashable, list[float]] = defaultdict(list)
    for result in results:
        gains[result.setting] += result.gains
    scales = {setting: (fmean(each), pstdev(each)) for setting, each in gains.items()}
    usual = sorted(scales, key=lambda setting: (bool(scales[setting][1]), len(gains[setting])))
    usual_mean, usual_spread = scales[usual[-1]] if usual else (0, 0)

    def scaled(result: Result) -> Result:
        mean, spread = scales[result.setting]
        ratio = usual_spread / spread if spread else 0
        return result._replace(gains=[usual_mean + (each - mean) * ratio for each in result.gains])

    return list(map(scaled, results))


def _opponents(result: Result, seat: int, identities: Mapping[str, Identity]) -> set[Identity]:
    holders = {identities[agent].holder for agent in result.agents}
    return holders - {identities[result.agents[seat]].holder}


def _without_best_opponents(
    results: Sequence[Result], identities: Mapping[str, Identity]
) -> list[Result]:
    """Leave out what each agent gained against the one player that it owes most to.

    What it owes is measured against the fit and not its own mean, since a player can also help by
    being hard on everyone else. Built-in agents favour nobody, so gains against them always count.
    """
    seats = [
        (number, seat, agent, _opponents(result, seat, identities))
        for number, result in enumerate(results)
        for seat, agent in enumerate(result.agents)
    ]
    owed: defaultdict[str, defaultdict[Identity, float]] = defaultdict(lambda: defaultdict(float))
    unexplained = unexplained_gains(results) if results else ()
    for (_, _, agent, opponents), excess in zip(seats, unexplained, strict=True):
        for opponent in opponents:
            if opponent.player != "builtin":
                owed[agent][opponent] += excess
    best = {
        agent: max(sums, key=sums.__getitem__)
        for agent, sums in owed.items()
        if identities[agent].player != "builtin" and max(sums.values()) > -_ROUNDING
    }
    uncounted: defaultdict[int, list[int]] = defaultdict(list)
    for number, seat, agent, opponents in seats:
        if best.get(agent) in opponents:
            uncounted[number].append(seat)
    return [
        result._replace(uncounted=uncounted[number])
        for number, result in enumerate(results)
        if len(uncounted[number]) < len(result.agents)
    ]


def _owed_to_one_player(
    results: Sequence[Result],
    counted: Sequence[Result],
    ranked: set[str],
    identities: Mapping[str, Identity],
) -> dict[str, float]:
    """Return the most that each rating would fall if one other player had never played.

    A player can help an agent without meeting it, by doing badly just where that agent plays. That
    takes many matches, so only the busiest players are tried.
    """
    holders = {agent: identities[agent].holder for each in results for agent in each.agents}
    busy = Counter(holders[agent] for each in results for agent in each.agents)
    players = [who for who, _ in busy.most_common() if who.player != "builtin"]
    owed = {agent: 0.0 for agent in ranked if holders[agent].player != "builtin"}
    if not owed or len(players) < 2:
        return {}
    ratings = expected_gains(counted)
    for player in players[:_MOST_LEFT_OUT]:
        theirs = {agent for agent, who in holders.items() if who == player}
        if rest := [each for each in results if theirs.isdisjoint(each.agents)]:
            without = expected_gains(_on_one_scale(rest))
            falls = {agent: ratings[agent] - without[agent] for agent in ranked & without.keys()}
            for agent in owed.keys() & falls.keys():
                # What all the ratings fall by favours nobody.
                owed[agent] = max(owed[agent], falls[agent] - median(falls.values()))
    return owed


def _with_enough_evidence(
    results: Sequence[Result], identities: Mapping[str, Identity]
) -> set[str]:
    """Return the agents with enough counted matches, even without those against any one player."""
    matches: Counter[str] = Counter()
    met: defaultdict[str, Counter[Identity]] = defaultdict(Counter)
    for result in results:
        for agent, seat in {
            agent: seat for seat, agent in enumerate(result.agents) if seat not in result.uncounted
        }.items():
            matches[agent] += 1
            met[agent].update(_opponents(result, seat, identities))

    def most_against_one(agent: str) -> int:
        if identities[agent].player == "builtin":
            return 0
        return max((n for who, n in met[agent].items() if who.player != "builtin"), default=0)

    return {
        agent
        for agent, count in matches.items()
        if count - most_against_one(agent) >= MIN_MATCHES and len(met[agent]) >= MIN_OPPONENTS
    }
