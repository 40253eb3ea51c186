"""An equilibrium of a two-seat game with a constant sum, by the sequence-form linear program."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from arena.economics.trees.sequence_form import Floats, SeatSequences, SequenceForm


def _constraints(seat: SeatSequences) -> sparse.csr_array:
    """Return a row for each set: its sequences' chances, less that of the sequence before it."""
    sets = np.arange(len(seat.sizes))
    rows = np.concatenate([np.repeat(sets, seat.sizes), sets[1:]])
    columns = np.concatenate([np.arange(seat.count), seat.parents[1:]])
    signs = np.concatenate([np.ones(seat.count), -np.ones(len(sets) - 1)])
    return sparse.csr_array((signs, (rows, columns)), shape=(len(sets), seat.count))


def solve_linear_program(form: SequenceForm) -> list[Floats] | None:
    """Return both seats' strategies, or None if the solver fails (Koller and others 1994).

    The variables are the first seat's plan, and a value for each of the second seat's information
    sets. The second seat's plan is the dual solution.
    """
    first, second = form.seats
    own, others = _constraints(first), _constraints(second)
    scale = np.abs(form.payoffs[0]).max() or 1
    payoffs = sparse.csr_array(
        (form.payoffs[0] / scale, (form.sequences[1], form.sequences[0])),
        shape=(second.count, first.count),
    )
    sets = len(second.sizes)
    solved = linprog(  # type: ignore[call-overload]  # its stubs leave out sparse matrices
        -np.eye(1, first.count + sets, first.count)[0],
        A_ub=sparse.hstack([-payoffs, others.T]),
        b_ub=np.zeros(second.count),
        A_eq=sparse.hstack([own, sparse.csr_array((len(first.sizes), sets))]),
        b_eq=np.eye(1, len(first.sizes))[0],
        bounds=[(0, None)] * first.count + [(None, None)] * sets,
    )
    if solved.x is None or not solved.success:
        return None
    plans = solved.x[: first.count], -solved.ineqlin.marginals
    return [
        seat.strategy_from(np.maximum(plan, 0))
        for seat, plan in zip(form.seats, plans, strict=True)
    ]
