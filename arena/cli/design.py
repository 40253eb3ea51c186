"""The `arena design` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.options import value
from arena.cli.output import console, print_json, say, show_table, styled
from arena.core.amounts import Amount, show_amount, write_amount
from arena.core.data import JsonObject, exact

if TYPE_CHECKING:
    from arena.api.design import Design

_MAX_ROWS_SHOWN = 36


def design(
    file: Annotated[Path, typer.Argument(help="The priors and constraints, as TOML or JSON.")],
    out: Annotated[
        Path | None, value("FILE.py", "Save the mechanism, to play, serve and verify.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Compute the auction or trade with the most revenue or welfare on your priors."""
    from arena.api.design import check_destination
    from arena.api.design import design as solve

    if out:
        check_destination(out)
    found = solve(file)
    saved = found.save(out) if out and found.exists else None
    if as_json:
        print_json(_as_json(found) | {"mechanism": saved})
    elif found.exists:
        _show_mechanism(found)
        say(f"Saved. Try: arena play {saved}" if saved else "To play it, add --out FILE.py")
    else:
        _show_shortfall(found)
        if out:
            say(f"Nothing was written to {out}.")


def _as_json(found: "Design") -> JsonObject:
    from arena.economics.design.source import written_rows

    answer: JsonObject = exact(
        {
            "exists": found.exists,
            "setting": found.market.setting,
            "objective": found.problem.objective,
            "revenue": found.revenue,
            "welfare": found.welfare,
            "first_best_welfare": write_amount(found.first_best_welfare),
            "min_subsidy": found.min_subsidy,
            "min_expected_subsidy": found.min_expected_subsidy,
            "randomizes": found.randomizes,
            "claims": found.claims,
            "constraints": [each._asdict() | {"holds": each.holds} for each in found.constraints],
            "table": [
                {"bids": bids, "chances": chances, "payments": payments}
                for bids, chances, payments in written_rows(found)
            ],
        }
    )
    return answer


def _spelled(amount: Amount) -> str:
    shown = show_amount(amount)
    return f"{amount} ({shown})" if shown.startswith("about") else shown


def _show_shortfall(found: "Design") -> None:
    say(styled("No efficient mechanism meets these constraints.", "bold"))
    if found.problem.budget != "expected":
        say(f"It would need a subsidy of up to {_spelled(found.min_subsidy)} in a match.")
    say(f"The least subsidy on average is {_spelled(found.min_expected_subsidy)}.")
    say(f"Efficient welfare would be {_spelled(found.first_best_welfare)}.")
    say(f'Set subsidy = "{found.min_subsidy}", or efficient = false for the second best.')


def _show_mechanism(found: "Design") -> None:
    from arena.economics.design.source import written_rows

    assert found.revenue is not None
    assert found.welfare is not None
    title = f"The {found.market.setting} with the most {found.problem.objective}"
    say(styled(title, "bold"), "(proved optimal in exact arithmetic)")
    say(f"Expected revenue: {_spelled(found.revenue)}")
    possible = _spelled(found.first_best_welfare)
    say(f"Expected welfare: {_spelled(found.welfare)}, of a first best of {possible}")
    console.print()
    show_table(
        ("Constraint", "Required", "Verdict", "Least slack"),
        (
            (
                each.name,
                "yes" if each.required else "no",
                styled("holds", "green") if each.holds else styled("fails", "yellow"),
                show_amount(each.slack),
            )
            for each in found.constraints
        ),
    )
    console.print()
    rows = [[", ".join(map(str, cell)) for cell in row] for row in written_rows(found)]
    if len(rows) <= _MAX_ROWS_SHOWN:
        show_table(("Bids", "Chances", "Payments"), rows)
        console.print()
    else:
        say(f"The table has {len(rows)} rows; --json and --out give them.")
    if found.randomizes:
        say("It uses lotteries. Payments are due whatever is drawn, and utilities are expected.")
