"""Options that several commands take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from arena.core.data import JsonObject, exact, read_json
from arena.core.errors import InputError, quoted

AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A data folder, with keys and a store of its own."),
]
Database = Annotated[
    str | None,
    typer.Option(metavar="URL", help="postgresql://... or sqlite:///..., in place of arena.db."),
]
Param = Annotated[
    list[str] | None,
    typer.Option(metavar="K=V", help="A parameter. The value is JSON, or else plain text."),
]
Scenario = Annotated[
    list[Path] | None, typer.Option(metavar="PATH", help="A scenario file of your own.")
]
Seed = Annotated[int | None, typer.Option(help="Repeat the draws. The transcript says so.")]
Timeout = Annotated[
    float, typer.Option(metavar="SECONDS", help="For each move, before the default is made.")
]
Published = Annotated[
    list[str] | None,
    typer.Option("--mechanisms", metavar="A,B", help="Publish only these mechanisms."),
]
Own = Annotated[
    list[str] | None,
    typer.Option("--mechanism", metavar="FILE.py:CLASS", help="A mechanism of your own."),
]
Mechanism = Annotated[str, typer.Argument(help="A name from `arena mechanisms`, or FILE.py:CLASS.")]
Seats = Annotated[int | None, typer.Option(help="How many seats, where that can vary.")]
Key = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="The arena's key. By default, yours and those you joined."),
]
FolderKey = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="The key that must have signed. By default, the folder's."),
]
Receipts = Annotated[
    list[Path] | None, typer.Option(metavar="PATH", help="Receipts that seats kept.")
]
Checkpoint = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="Another checkpoint of the log, or a consistency proof."),
]
SeatKey = Annotated[
    list[str] | None,
    typer.Option(metavar="[SEAT=]FILE", help="A key that must have signed, for a seat or a name."),
]
Values = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="The .values file of a seat that kept its own values."),
]


Disclosure = Annotated[
    Literal["public", "private"] | None,
    typer.Option(help="By default, public on dealt values and private on your own."),
]


Repair = Annotated[
    bool | None,
    typer.Option("--repair/--no-repair", help="Mend the form of replies. On by default."),
]
Guard = Annotated[
    bool | None,
    typer.Option("--guard/--no-guard", help="Refuse moves that risk a loss. Off by default."),
]
Preset = Annotated[
    Literal["free", "structured", "verified"] | None,
    typer.Option(help="A research condition, which sets both repair and guard."),
]
AGENT_SPECS = "a built-in name, file.py:function, llm:PROVIDER:MODEL or an A2A URL"
Agent = Annotated[str, typer.Option(metavar="SPEC", help=f"One of: {AGENT_SPECS}.")]
Host = Annotated[str, typer.Option("--host", help="The IP address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")]
PublicUrl = Annotated[
    str | None,
    typer.Option("--public-url", "--card-url", metavar="URL", help="The address that callers use."),
]
Token = Annotated[
    str | None, typer.Option(envvar="ARENA_TOKEN", help="Your token, where the arena needs one.")
]


def read_params(written: Sequence[str] | None, flag: str = "--param") -> JsonObject:
    params: JsonObject = {}
    for pair in written or ():
        name, separator, text = pair.partition("=")
        if not separator:
            raise InputError(f"{flag} takes NAME=VALUE, not {quoted(pair)}")
        if name in params:
            raise InputError(f"{flag} {name} is given twice")
        try:
            value = read_json(text)
        except InputError as error:
            if text.lstrip().startswith(("[", "{")):
                raise InputError(f"{flag} {name}: {error}") from None
            value = text
        params[name] = exact(value)
    return params
