"""Kuhn poker (Kuhn 1950) as the text of an .efg file. It is the game that is played by default."""

from itertools import permutations

_CARDS = ("jack", "queen", "king")
_HEADER = """EFG 2 R "Kuhn poker" { "Alice" "Bob" }
"Each player puts 1 in the pot and is dealt one of three cards: a jack, a queen or a king.
Alice may check or bet 1. If she checks, Bob may check or bet 1. A player who faces a bet may
fold and lose the pot, or call by adding 1. If nobody folds, the higher card takes the pot."
"""


def _hand(number: int, alice: int, bob: int) -> list[str]:
    hers, his, sign = _CARDS[alice], _CARDS[bob], 1 if alice > bob else -1
    shown = f"Alice shows the {hers}, and Bob the {his}"
    for_one = f't "" {3 + 2 * number} "{shown}" {{ {sign}, {-sign} }}'
    for_two = f't "" {4 + 2 * number} "{shown}" {{ {2 * sign}, {-2 * sign} }}'
    return [
        f'p "" 1 {1 + alice} "You hold the {hers}" {{ "check" "bet" }} 0',
        f' p "" 2 {1 + bob} "You hold the {his}, and Alice checked" {{ "check" "bet" }} 0',
        f"  {for_one}",
        f'  p "" 1 {4 + alice} "You hold the {hers}, and Bob bet" {{ "fold" "call" }} 0',
        '   t "" 1 "Alice folds" { -1, 1 }',
        f"   {for_two}",
        f' p "" 2 {4 + bob} "You hold the {his}, and Alice bet" {{ "fold" "call" }} 0',
        '  t "" 2 "Bob folds" { 1, -1 }',
        f"  {for_two}",
    ]


def _text() -> str:
    deals = list(permutations(range(len(_CARDS)), 2))
    chances = " ".join(f'"Alice: {_CARDS[a]}, Bob: {_CARDS[b]}" 1/6' for a, b in deals)
    hands = [line for number, deal in enumerate(deals) for line in _hand(number, *deal)]
    return "\n".join([_HEADER, f'c "" 1 "" {{ {chances} }} 0', *hands, ""])


KUHN_POKER = _text()
