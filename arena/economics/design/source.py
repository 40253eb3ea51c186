"""Writes a solution as a Python file. Whatever a user wrote enters it only as a literal."""

from collections.abc import Iterable, Iterator

from arena.core.amounts import Amount, read_amount, write_amount
from arena.core.errors import InputError
from arena.economics.design.solve import DesignSolution
from arena.economics.design.tabulated import Tabulated, Written

CLASS_NAME = "Designed"


def _written(amounts: Iterable[Amount]) -> list[Written]:
    return [write_amount(amount) for amount in amounts]


def written_rows(solution: DesignSolution) -> Iterator[tuple[list[Written], ...]]:
    """The bids, chances and payments at each profile."""
    for profile, row in (solution.rows or {}).items():
        pairs = zip(solution.market.traders, profile, strict=True)
        bids = [trader.values[at] for trader, at in pairs]
        yield _written(bids), _written(row.chances), _written(row.payments)


def source_of(solution: DesignSolution) -> str:
    if solution.rows is None:
        raise InputError("no mechanism meets the constraints, so there is none to save")
    try:
        for row in solution.rows.values():
            for amount in _written([*row.chances, *row.payments]):
                read_amount(amount)
    except InputError:
        raise InputError("the table's fractions are too long to play; round the priors") from None
    problem, market = solution.problem, solution.market
    seats = len(market.traders)
    what = "An auction of one item" if market.setting == "auction" else "A trade of one item"
    lines = [
        '"""Written by `arena design`. Transcripts hold a hash of this file, so keep it as is."""',
        "",
        f"from {Tabulated.__module__} import Tabulated",
        "",
        "",
        f"class {CLASS_NAME}(Tabulated):",
        f'    """{what}, designed for the most {problem.objective} within its constraints."""',
        "",
        f"    name = {problem.name!a}",
        f"    setting = {market.setting!a}",
        f"    seat_range = ({seats}, {seats})",
        f"    default_seats = {seats}",
        f"    claims = frozenset({solution.claims!a})",
        f"    losses_are_ordinary = {'individual_rationality' not in solution.claims}",
        "    traders = [  # role, values, weights",
        *(f"        {(t.role, _written(t.values), t.weights)!a}," for t in market.traders),
        "    ]",
        "    table = {  # bids: (chances, payments)",
        *(
            f"        {tuple(bids)!a}: {(chances, payments)!a},"
            for bids, chances, payments in written_rows(solution)
        ),
        "    }",
    ]
    return "".join(f"{line}\n" for line in lines)
