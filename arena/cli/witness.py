"""The `arena witness` command, and the options by which other commands require witnesses."""

import asyncio
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from arena.cli import options
from arena.cli.options import value
from arena.cli.output import print_json, say, styled
from arena.core.errors import naming

Witnesses = Annotated[
    Path | None, value("FILE", "Require cosignatures from the witnesses in this file.")
]
Quorum = Annotated[
    int | None, value("K", "How many of those witnesses must cosign. By default, a majority.")
]


def witness(
    log: Annotated[
        list[str], value("KEY", "A log to cosign, as `arena key log` prints it. Give one or more.")
    ],
    name: Annotated[
        str | None, value("NAME", "The witness's name, such as example.org/witness.")
    ] = None,
    host: options.Host = "127.0.0.1",
    port: options.Port = 7380,
    public_url: options.PublicUrl = None,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Cosign other people's logs, so that they cannot show two histories.

    A witness signs a log's checkpoint, with the time, only if it extends the last one that it
    signed. It sees nothing of the matches.
    """
    from arena.inputs.data_folder import DataFolder
    from arena.ledger.checkpoint import LOG_KEY
    from arena.ledger.cosignatures import VerifierKey
    from arena.server.listener import Listening, Server
    from arena.server.witnessing.witness import Cosigner, witness_app
    from arena.store.witness_state import WitnessState

    def announce() -> None:
        line = f"witness {state.public.name} {state.public} {listening.urls[-1]}"
        if as_json:
            print_json({"url": listening.url, "key": str(state.public), "line": line})
            return
        say(styled(f"The witness is at {listening.url}", "bold"), "Ctrl-C stops it.")
        say("Arenas and verifiers add this line to their list of witnesses:")
        print(line, flush=True)

    with naming("--log"):
        logs = [VerifierKey.read(each.strip(), LOG_KEY) for each in log]
    state = WitnessState(DataFolder(data), name)
    with Listening(host, port, public_url) as listening, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # a clean stop exits with 0
        app = witness_app(Cosigner(state, logs))
        asyncio.run(Server(app, listening, announce).run_until_stopped())
