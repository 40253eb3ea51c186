"""Who speaks when."""

from arena.core.draws import Draws


def discussion_order(seats: int, proposer: int, rounds: int, draws: Draws) -> list[int]:
    """Blocks in which everyone speaks once. None starts with the last speaker or ends with p1."""
    order = [proposer]
    while len(order) <= rounds:
        stream = draws.public(f"order/{len(order) // seats}")
        block = stream.shuffled(range(seats))
        while block[0] == order[-1] or block[-1] == proposer:
            block = stream.shuffled(range(seats))
        order += block
    return order[1 : rounds + 1]
