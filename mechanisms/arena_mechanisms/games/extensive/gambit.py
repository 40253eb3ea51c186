"""The reader of Gambit's two text formats: .efg for a game tree and .nfg for a payoff table.

A transcript holds the file's text, so a change to how any file is read is a change of the rules.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import prod
from operator import add

from arena.core.amounts import Amount
from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.core.files import decode_text
from arena_mechanisms.games.extensive.chances import read_weights
from arena_mechanisms.games.extensive.form import (
    MAX_PLAYERS,
    Choice,
    Ending,
    ExtensiveForm,
    Lottery,
)
from arena_mechanisms.games.extensive.tokens import Tokens

MAX_CHARACTERS = 8 * 2**20
MAX_NODES = 2_000_000

_MAX_PAYOFF_PART = 10**100


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """Give each blank name its position, from 1, and add the position to names that repeat."""
    named = [name.strip() or str(position) for position, name in enumerate(names, 1)]
    if len(set(named)) == len(named):
        return tuple(named)
    counts = Counter(named)
    marked = [f"{name} ({at})" if counts[name] > 1 else name for at, name in enumerate(named, 1)]
    if len(set(marked)) < len(marked):
        marked = [f"{name} ({at})" for at, name in enumerate(named, 1)]
    return tuple(marked)


def _checked_payoffs(tokens: Tokens, payoffs: Sequence[Amount], players: int) -> tuple[Amount, ...]:
    if len(payoffs) != players:
        tokens.fail(f"an outcome needs {players} payoffs, one for each player, not {len(payoffs)}")
    if any(max(abs(each.numerator), each.denominator) > _MAX_PAYOFF_PART for each in payoffs):
        tokens.fail("a payoff needs more than 100 digits")
    return tuple(payoffs)


class _TreeReader:
    """Reads the nodes of an .efg file, where each node is followed by its subtrees in order."""

    def __init__(self, tokens: Tokens, players: int) -> None:
        self._tokens, self._players = tokens, players
        self._choices: dict[tuple[int, int], Choice] = {}
        self._lotteries: dict[int, Lottery] = {}
        self._outcomes: dict[int, Ending] = {}
        self._nothing = Ending("", (0,) * players)

    def read(self) -> tuple[list[Choice | Lottery | Ending], list[Sequence[int]]]:
        tokens = self._tokens
        nodes: list[Choice | Lottery | Ending] = []
        children: list[Sequence[int]] = []
        # Each entry is a node that is still to come: its parent's children, and the payoffs so far.
        awaited: list[tuple[list[int], Ending]] = [([], self._nothing)]
        while awaited:
            siblings, earned = awaited.pop()
            siblings.append(len(nodes))
            kind = tokens.word("a node, which begins with p, c or t", "p", "c", "t")
            tokens.text("the node's name")
            if kind == "t":
                nodes.append(self._with_outcome(earned))
                children.append(())
                continue
            node = self._choice() if kind == "p" else self._lottery()
            below: list[int] = []
            nodes.append(node)
            children.append(below)
            awaited += [(below, self._with_outcome(earned))] * len(node.actions)
            if len(nodes) + len(awaited) > MAX_NODES:
                tokens.fail(f"a game has at most {MAX_NODES:,} nodes")
        return nodes, children

    def _choice(self) -> Choice:
        tokens = self._tokens
        player = tokens.count("a player's number")
        if not 1 <= player <= self._players:
            tokens.fail(f"there is no player {player}; they are numbered 1 to {self._players}")
        number = tokens.count("an information set's number")
        name, known = tokens.optional_text() or "", self._choices.get((player, number))
        if known and tokens.next != "{":
            return known
        actions = _distinct(tokens.braced("the actions", lambda: tokens.text("an action")))
        if not actions:
            tokens.fail("a player needs at least one action")
        if known and known.actions != actions:
            tokens.fail(f"information set {number} of player {player} had other actions before")
        return known or self._choices.setdefault(
            (player, number), Choice(player - 1, number, name, actions)
        )

    def _lottery(self) -> Lottery:
        tokens = self._tokens
        number = tokens.count("an information set's number")
        tokens.optional_text()
        known = self._lotteries.get(number)
        if known and tokens.next != "{":
            return known
        listed = tokens.braced(
            "the actions", lambda: (tokens.text("an action"), tokens.numeral("the action's chance"))
        )
        if not listed:
            tokens.fail("chance needs at least one action")
        names, chances = zip(*listed, strict=True)
        try:
            lottery = Lottery(_distinct(names), read_weights(chances))
        except InputError as error:
            tokens.fail(str(error))
        if known and known.weights != lottery.weights:
            tokens.fail(f"information set {number} of chance had other chances before")
        self._lotteries[number] = lottery
        return lottery

    def _with_outcome(self, earned: Ending) -> Ending:
        """Read a node's outcome, and return it with what was earned on the way added."""
        tokens = self._tokens
        number = tokens.count("an outcome's number, or 0 for none")
        name, outcome = tokens.optional_text() or "", self._outcomes.get(number)
        if tokens.next == "{":
            listed = tokens.braced("the payoffs", lambda: tokens.number("a payoff"))
            payoffs = _checked_payoffs(tokens, listed, self._players)
            if not number and any(payoffs):
                tokens.fail("outcome 0 stands for no outcome, so give these payoffs another number")
            if outcome and outcome.payoffs != payoffs:
                tokens.fail(f"outcome {number} had other payoffs before")
            outcome = self._outcomes.setdefault(number, Ending(name, payoffs))
        if not number:
            return earned
        if outcome is None:
            tokens.fail(f"outcome {number} needs its payoffs, in braces, where it first appears")
        if earned is self._nothing:
            return outcome
        total = list(map(add, earned.payoffs, outcome.payoffs))
        return Ending(outcome.name, _checked_payoffs(tokens, total, self._players))


def _read_strategies(tokens: Tokens, players: int) -> list[tuple[str, ...]]:
    """Each player has a list of names, or else only a count."""

    def read_one() -> list[str] | int:
        if tokens.next == "{":
            return tokens.braced("a player's strategies", lambda: tokens.text("a strategy"))
        return tokens.count("a number of strategies, or their names in braces")

    listed = tokens.braced("the strategies", read_one)
    counts = [each if isinstance(each, int) else len(each) for each in listed]
    if len(counts) != players or not all(counts):
        tokens.fail(f"each of the {players} players needs at least one strategy")
    if sum(prod(counts[:level]) for level in range(players + 1)) > MAX_NODES:
        tokens.fail(f"a game has at most {MAX_NODES:,} nodes")
    return [_distinct([""] * each if isinstance(each, int) else each) for each in listed]


def _read_cells(tokens: Tokens, players: int, cells: int) -> list[Ending]:
    """Read the ending of each profile. The first player's strategy changes fastest."""
    if tokens.next != "{":
        rows = ([tokens.number("a payoff") for _ in range(players)] for _ in range(cells))
        return [Ending("", _checked_payoffs(tokens, row, players)) for row in rows]

    def read_outcome() -> Ending:
        tokens.word("{ before an outcome", "{")
        name, payoffs = tokens.text("the outcome's name"), []
        while tokens.next != "}":
            payoffs.append(tokens.number("a payoff"))
        tokens.word("}", "}")
        return Ending(name, _checked_payoffs(tokens, payoffs, players))

    outcomes, endings = [Ending("", (0,) * players), *tokens.braced("outcomes", read_outcome)], []
    for _ in range(cells):
        number = tokens.count(f"an outcome's number for each of the {cells:,} profiles")
        if number >= len(outcomes):
            tokens.fail(f"there is no outcome {number}; {len(outcomes) - 1} are listed")
        endings.append(outcomes[number])
    return endings


def _table_as_tree(
    strategies: Sequence[tuple[str, ...]], endings: Sequence[Ending]
) -> tuple[list[Choice | Lottery | Ending], list[Sequence[int]]]:
    nodes: list[Choice | Lottery | Ending] = []
    children: list[Sequence[int]] = []
    width = 1
    for seat, actions in enumerate(strategies):
        # Within a level, a node's place is that of its profile so far among the table's cells.
        below = len(nodes) + width
        nodes += [Choice(seat, 1, "", actions)] * width
        children += [range(below + at, below + width * len(actions), width) for at in range(width)]
        width *= len(actions)
    return [*nodes, *endings], [*children, *[()] * len(endings)]


@lru_cache(maxsize=2)
def read_game(text: str) -> ExtensiveForm:
    """Read the text of an .efg or .nfg file, or raise an InputError that names the line."""
    tokens = Tokens(text.removeprefix("\ufeff"))
    is_table = tokens.word("EFG or NFG, with which a Gambit file begins", "efg", "nfg") == "nfg"
    version = "1" if is_table else "2"
    tokens.word(f"the format's version, {version}", version)
    tokens.word("R after the version", "r", "d")
    title = tokens.text("the game's title")
    names = tokens.braced("the players", lambda: tokens.text("a player's name"))
    if not 1 <= len(names) <= MAX_PLAYERS:
        tokens.fail(f"a game has 1 to {MAX_PLAYERS} players, not {len(names)}")
    players = _distinct([name.strip() or f"Player {at}" for at, name in enumerate(names, 1)])
    strategies = _read_strategies(tokens, len(players)) if is_table else []
    comment = tokens.optional_text() or ""
    if is_table:
        endings = _read_cells(tokens, len(players), prod(map(len, strategies)))
        nodes, children = _table_as_tree(strategies, endings)
    else:
        nodes, children = _TreeReader(tokens, len(players)).read()
    if tokens.next:
        tokens.expected("the end of the file, since the game is complete")
    if not any(isinstance(node, Choice) for node in nodes):
        tokens.fail("no player ever moves in this game")
    return ExtensiveForm(title, comment.strip(), players, nodes, children, is_table)


def read_scenario(files: Mapping[str, bytes]) -> JsonObject:
    """Turn one .efg or .nfg file into the parameters of `extensive_game`."""
    if len(files) != 1:
        raise InputError("a game is one file")
    (content,) = files.values()
    text = decode_text(content).replace("\r\n", "\n").replace("\r", "\n")
    read_game(text)  # now, so that a fault is reported under the file's name
    return {"game": text}
