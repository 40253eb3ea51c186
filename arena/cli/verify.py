from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.narration import EXIT_CODES, show_checks, show_findings, show_seats, show_status
from arena.cli.output import complain, console, keep_output_for_json, print_json, say
from arena.verifier.report import Status, counted


def verify(
    paths: Annotated[list[Path], typer.Argument(help="Transcripts, agreements or folders.")],
    key: options.Key = None,
    receipts: options.Receipts = None,
    checkpoint: options.Checkpoint = None,
    seat_key: options.SeatKey = None,
    values: options.Values = None,
    attachments: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Prompts and replies kept beside it.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on any finding.")] = False,
    own: options.Own = None,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Check transcripts offline. Exits 0 if valid, 1 invalid, 2 unreadable, 3 incomplete."""
    from arena.client.files import files_in, gather_evidence
    from arena.client.verify import verify_file
    from arena.referee.user_code import finder
    from arena.verifier.summary import Summary

    files = list(files_in(paths, ".jsonl"))
    is_single = len(files) == 1 and files == paths
    evidence = gather_evidence(key, receipts, checkpoint, seat_key, values, data, attachments)
    evidence = replace(evidence, about_one_match=is_single)
    if as_json:
        keep_output_for_json()
    summary, find = Summary(), finder(own)
    for path in files:
        report = verify_file(path, evidence, find)
        is_duplicate = summary.add(report)
        if as_json:
            print_json({"path": str(path), **report.to_json(), "duplicate": is_duplicate})
            continue
        if is_single and report.seats:
            show_seats(report)
            console.print()
        if is_single and report.checks:
            show_checks(report.checks)
            console.print()
        show_status(path, report, "a duplicate" if is_duplicate else "")
        show_findings(report)
        if is_single and report.operator_only:
            say("No seat signed, so this match rests on the operator's word alone.")
    if not (as_json or is_single):
        tally = ", ".join(f"{summary.statuses[s]} {s}" for s in Status if summary.statuses[s])
        console.print()
        say(f"{counted(len(files), 'file')}: {tally}. {summary.with_findings} with findings.")
        say(f"Matches that rest on the operator's word alone: {summary.operator_only}.")
        say(f"Duplicates: {summary.duplicates}.")
    missing = [match for match in evidence.receipts if not summary.has_seen(match)]
    if missing and not is_single:
        complain(f"there are receipts but no sound transcript for: {', '.join(missing)}")
        summary.statuses[Status.INCOMPLETE] += 1
    raise typer.Exit(1 if strict and summary.with_findings else EXIT_CODES[summary.worst])
