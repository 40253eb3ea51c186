import json
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.formatting import show_checks
from arena.cli.output import console, keep_output_for_json, print_json, say, working
from arena.verifier.report import Verdict, counted


def check(
    mechanism: options.Mechanism,
    seats: options.Seats = None,
    param: options.Param = None,
    false_names: Annotated[
        bool, typer.Option("--false-names", help="Also search for gains from a second name.")
    ] = False,
    collusion: Annotated[
        bool, typer.Option("--collusion", help="Also search for gains by a colluding pair.")
    ] = False,
    effort: Annotated[
        int, typer.Option(min=1, max=1000, help="Multiplies the work done before sampling.")
    ] = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each witness here, for `arena clear`.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 if a claim is refuted or cannot be checked.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Certify or refute a mechanism's properties on a grid of types."""
    from arena.api.check import check as check_mechanism
    from arena.inputs.data_folder import write_whole
    from arena.verifier.mechanisms.certificate import BUDGET

    if as_json:
        keep_output_for_json()
    with working("Searching the grid"):
        certificate = check_mechanism(
            mechanism,
            params=options.read_params(param),
            seats=seats,
            false_names=false_names,
            collusion=collusion,
            budget=BUDGET * effort,
        )
    witnesses = {each.name: each.witness for each in certificate.checks if each.witness}
    for name, witness in witnesses.items() if out else ():
        write_whole(Path(out or "", f"{name}.json"), json.dumps(witness).encode(), mode=0o644)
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
        if witnesses and out:
            say(f"Replay one: arena clear {mechanism} {out / next(iter(witnesses))}.json")
        elif witnesses:
            say("--out DIR writes each witness as a file that `arena clear` replays.")
    raise typer.Exit(strict and bool(certificate.refuted_claims or certificate.unchecked_claims))
