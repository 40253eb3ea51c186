"""The `arena attest` command."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.formatting import EXIT_CODES, show_status
from arena.cli.options import value
from arena.cli.output import print_json, say
from arena.core.errors import InputError

Attestation = Annotated[
    list[Path] | None,
    value("PATH", "An auditor's verdict on the whole match, from `arena attest`."),
]
Auditor = Annotated[
    list[str] | None, value("KEY", "The key of an auditor that you trust, as key:KEY or a file.")
]


def attest(
    transcript: Annotated[Path, typer.Argument(help="A match's whole transcript.")],
    out: Annotated[
        Path | None, value("FILE", "Where to write it. By default, TRANSCRIPT.attestation.")
    ] = None,
    key: options.Key = None,
    receipts: options.Receipts = None,
    checkpoint: options.Checkpoint = None,
    own: Annotated[
        str | None, typer.Option("--mechanism", metavar="FILE.py:CLASS", help="Your own mechanism.")
    ] = None,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Verify a whole transcript, and sign the verdict for seats that hold only their own copies.

    The attestation holds nothing of any seat's moves. Exits 1 if the verdict is `invalid`.
    """
    from arena.api.attest import attest as attest_transcript
    from arena.inputs.data_folder import write_whole

    out = out or Path(f"{transcript}.attestation")
    if out.resolve() == transcript.resolve():
        raise InputError("--out would replace the transcript; name another file")
    attestation, auditor, report = attest_transcript(
        transcript, key=key, receipts=receipts, checkpoint=checkpoint, mechanism=own, data=data
    )
    write_whole(out, f"{attestation}\n".encode(), mode=0o644)
    if as_json:
        verdict = {"match_id": report.match_id, "status": report.status.value}
        print_json({**verdict, "auditor": auditor, "path": str(out)})
    else:
        show_status(str(transcript), report)
        say(f"Wrote {out}, which any seat may be given. A seat checks its own copy with:")
        say(f"  arena verify COPY --attestation {out.name} --auditor {auditor}")
    raise typer.Exit(EXIT_CODES[report.status])
