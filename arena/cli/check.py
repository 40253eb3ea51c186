"""The `arena check` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.formatting import show_checks
from arena.cli.options import flag, value
from arena.cli.output import console, print_json, say, working
from arena.verifier.report import Verdict, counted


def check(
    mechanism: options.Mechanism,
    seats: options.Seats = None,
    param: options.Param = None,
    false_names: Annotated[
        bool, flag("--false-names", "Also search for gains from bidding under a second name.")
    ] = False,
    collusion: Annotated[
        bool, flag("--collusion", "Also search for gains by a colluding pair.")
    ] = False,
    effort: Annotated[
        int, value("N", "Search N times as much before sampling.", min=1, max=1000)
    ] = 1,
    out: Annotated[Path | None, value("DIR", "Save each counterexample in this folder.")] = None,
    strict: Annotated[
        bool, flag("--strict", "Exit 1 if a claim is refuted or cannot be checked.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Test a one-shot mechanism for truthfulness, efficiency and other properties.

    The command searches a grid of private values, and shows a counterexample for each property that
    fails.
    """
    from arena.api.check import check as check_mechanism
    from arena.inputs.data_folder import write_whole
    from arena.verifier.mechanisms.certificate import BUDGET

    with working("Searching the grid"):
        certificate = check_mechanism(
            mechanism,
            params=options.read_params(param),
            seats=seats,
            false_names=false_names,
            collusion=collusion,
            budget=BUDGET * effort,
        )
    counterexamples = {each.name: each.witness for each in certificate.checks if each.witness}
    for name, case in counterexamples.items() if out else ():
        write_whole(Path(out or "", f"{name}.json"), json.dumps(case).encode(), mode=0o644)
    if as_json:
        print_json(certificate.to_json())
    else:
        show_checks(certificate.checks)
        console.print()
        refuted = ", ".join(each.name for each in certificate.refuted_claims) or "none"
        seated = counted(certificate.seats, "seat")
        claims_line = f"Claims refuted: {refuted}" if certificate.claims else "It makes no claims"
        say(f"{certificate.mechanism} with {seated}. {claims_line}.")
        for verdict, words in (
            (Verdict.NOT_CHECKABLE, "Claims that could not be checked"),
            (Verdict.NO_VIOLATION_FOUND, "Claims that were searched only in part, so not proven"),
        ):
            if claims := certificate.claims_with(verdict):
                say(f"{words}: {', '.join(each.name for each in claims)}.")
        if counterexamples and out:
            say(f"Replay one: arena clear {mechanism} {out / next(iter(counterexamples))}.json")
        elif counterexamples:
            say("--out DIR saves each counterexample for `arena clear` to replay.")
    raise typer.Exit(strict and bool(certificate.refuted_claims or certificate.unchecked_claims))
