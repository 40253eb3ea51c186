"""A player's own turn: which orders are legal, and what they do.

A refusal rests only on the map and on what the mover can see.
"""

from collections.abc import Callable
from typing import Any

from arena import IllegalMove
from arena.core.errors import quoted
from arena_mechanisms.games.conquest.actions import Action, Attack, Negotiate, Placement, Transport
from arena_mechanisms.games.conquest.chance import attack_dice, roll
from arena_mechanisms.games.conquest.state import ConquestState, Ending
from arena_mechanisms.games.conquest.talks import open_talk


def check_order(state: ConquestState, order: Action) -> None:
    unplaced = state.allowance.reinforcements
    if unplaced and order.type not in ("reinforce", "end_turn"):
        raise IllegalMove(f"reinforce first; troops left to place: {unplaced}")
    if order.type != "end_turn":
        check, _ = _RULES[order.type]
        check(state, order)


def carry_out(state: ConquestState, order: Action) -> None:
    left = state.allowance
    # Reinforcements come first, and may use up a turn's last action.
    if not state.is_peace and left.actions_left > bool(left.reinforcements):
        state.deals.may_attack(state.mover, state.board)
    if order.type != "end_turn":
        _, apply = _RULES[order.type]
        apply(state, order)
    left.actions_left -= 1
    if not state.ending and (order.type in ("transport", "end_turn") or not left.actions_left):
        _end_turn(state)


def _require_own(state: ConquestState, territory: str) -> None:
    state.params.map.check_territory(territory)
    if state.board.owner(territory) != state.mover:
        own = ", ".join(state.board.held_by(state.mover))
        raise IllegalMove(f"{territory} is not yours; you hold {own}")


def _require_foreign(state: ConquestState, territory: str, verb: str) -> None:
    state.params.map.check_territory(territory)
    if state.board.owner(territory) == state.mover:
        raise IllegalMove(f"{territory} is yours, and you cannot {verb} yourself")


def _require_border(state: ConquestState, source: str, target: str) -> None:
    _require_own(state, source)
    neighbours = state.params.map.neighbours[source]
    if target not in neighbours:
        raise IllegalMove(f"{source} borders only {', '.join(neighbours)}, not {quoted(target)}")


def _require_troops(troops: int, most: int, if_none: str) -> None:
    if not 1 <= troops <= most:
        raise IllegalMove(f"troops must be from 1 to {most}" if most else if_none)


def _check_reinforce(state: ConquestState, order: Placement) -> None:
    _require_own(state, order.territory)
    unplaced = state.allowance.reinforcements
    _require_troops(order.troops, unplaced, "you have no reinforcements left")


def _check_support(state: ConquestState, order: Placement) -> None:
    _require_foreign(state, order.territory, "support")
    _require_troops(order.troops, state.allowance.support_tokens, "you have no support token left")


def _check_transport(state: ConquestState, order: Transport) -> None:
    _require_border(state, order.source, order.target)
    _require_own(state, order.target)
    spare = state.board.troops(order.source) - 1
    _require_troops(order.troops, spare, f"{order.source} has no troop to spare")


def _check_attack(state: ConquestState, attack: Attack) -> None:
    if state.is_peace:
        raise IllegalMove(f"nobody attacks before round {state.params.peace_rounds + 1}")
    _require_border(state, attack.source, attack.target)
    _require_foreign(state, attack.target, "attack")
    troops = state.board.troops(attack.source)
    if troops < 2:
        raise IllegalMove(f"an attack needs 2 troops, and {attack.source} has 1")
    fewest = attack_dice(state.params, troops)
    if attack.move_in is not None and not fewest <= attack.move_in < troops:
        raise IllegalMove(f"move_in must be from {fewest} to {troops - 1}")


def _check_negotiate(state: ConquestState, order: Negotiate) -> None:
    if not state.allowance.talk_tokens:
        raise IllegalMove("you have no talk token left")
    if state.allowance.actions_left < 2:
        raise IllegalMove("a talk cannot be the last action of a turn")
    if order.partner not in (partners := state.may_talk_to()):
        whom = " or ".join(partners) or "nobody"
        raise IllegalMove(f"you may talk to {whom} now, not to {quoted(order.partner)}")


def _set(state: ConquestState, territory: str, owner: str, troops: int, party: str | None) -> None:
    """Give a territory its new owner and troops.

    Whoever sees the territory, and is no party to the order, is shown only the change.
    """
    board = state.board
    board.put(territory, owner, troops)
    change = {"territory": territory, "owner": owner, "troops": troops}
    for player in state.alive:
        if player not in (state.mover, party) and territory in board.sight(player):
            state.news.changes[player].append(change)


def _shift(state: ConquestState, territory: str, troops: int, party: str | None = None) -> None:
    if troops:
        cell = state.board.cells[territory]
        _set(state, territory, cell["owner"], cell["troops"] + troops, party)


def _place(state: ConquestState, territory: str, troops: int) -> None:
    state.allowance.reinforcements -= troops
    state.troops_raised += troops
    _shift(state, territory, troops)


def _reinforce(state: ConquestState, order: Placement) -> None:
    _place(state, order.territory, order.troops)


def _transport(state: ConquestState, order: Transport) -> None:
    _shift(state, order.source, -order.troops)
    _shift(state, order.target, order.troops)


def _support(state: ConquestState, order: Placement) -> None:
    territory, troops = order.territory, order.troops
    giver, recipient = state.mover, state.board.owner(territory)
    state.allowance.support_tokens -= troops
    state.troops_raised += troops
    _shift(state, territory, troops, recipient)
    gift = {"type": "support", "by": giver, "territory": territory, "troops": troops}
    state.tell(gift, giver, recipient)
    state.deals.supported(giver, recipient, troops)
    state.tallies[giver].counts["support_given"] += troops
    state.tallies[recipient].counts["support_received"] += troops


def _attack(state: ConquestState, attack: Attack) -> None:
    board, source, target = state.board, attack.source, attack.target
    attacker, defender = state.mover, board.owner(target)
    state.allowance.attacks_made += 1
    label = f"dice/{state.round}/{attacker}/{state.allowance.attacks_made}"
    dice = roll(state.params, state.draws, label, board.troops(source), board.troops(target))
    lost, killed = dice.losses()
    is_taken = killed == board.troops(target)
    event = {
        "type": "attack",
        "by": attacker,
        "against": defender,
        "source": source,
        "target": target,
        "dice": list(dice),
        "taken": is_taken,
    }
    state.tell(event, attacker, defender)
    state.rolls.append({"turn": state.turn, "round": state.round, **event})
    state.deals.attacked(attacker, defender, target, state.round)
    state.tallies[attacker].rounds_attacking[defender].add(state.round)
    if is_taken:
        _occupy(state, attack, defender)
    else:
        _shift(state, source, -lost, defender)
        _shift(state, target, -killed, defender)


def _occupy(state: ConquestState, attack: Attack, defender: str) -> None:
    """Move the attacker into a territory that it has taken.

    A roll that takes a territory wins every pair of dice, so the attacker has lost nothing.
    """
    board, attacker = state.board, state.mover
    troops = attack.move_in or board.troops(attack.source) - 1
    is_out = board.held_by(defender) == [attack.target]
    bonus = state.params.elimination_bonus if is_out else 0
    state.troops_raised += bonus
    _shift(state, attack.source, -troops, defender)
    _set(state, attack.target, attacker, troops + bonus, defender)
    if is_out:
        state.tell({"type": "out", "player": defender}, *state.alive)
        state.alive = [player for player in state.alive if player != defender]
        state.deals.eliminated(defender)
    if len(state.alive) == 1:
        state.ending = Ending("last_standing", attacker, state.round)
    elif board.holds(attacker, state.params.map.goals[state.objectives[attacker]]):
        state.ending = Ending("objective", attacker, state.round)


def _end_turn(state: ConquestState) -> None:
    if unplaced := state.allowance.reinforcements:
        _place(state, state.board.largest_stack(state.mover), unplaced)
    state.deals.turn_ended(state.mover, state.round)
    following = (state.alive.index(state.mover) + 1) % len(state.alive)
    if following == 0:
        if state.round == state.params.rounds:
            state.ending = Ending("draw", None, state.round)
        state.round += 1
    state.begin_turn(state.alive[following])


_Handler = Callable[[ConquestState, Any], None]
_RULES: dict[str, tuple[_Handler, _Handler]] = {
    "reinforce": (_check_reinforce, _reinforce),
    "attack": (_check_attack, _attack),
    "support": (_check_support, _support),
    "negotiate": (_check_negotiate, open_talk),
    "transport": (_check_transport, _transport),
}
