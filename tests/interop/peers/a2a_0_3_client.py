"""Bids its value in each turn of a match, on a2a-sdk 0.3: URL MATCH_ID BINDING stream|block."""

import asyncio
import json
import sys
import uuid
from importlib.metadata import version

import httpx
from a2a.client import ClientConfig, ClientFactory
from a2a.types import DataPart, Message, Part, Role, TaskState
from a2a.utils import get_data_parts


async def main(url, match_id, binding, manner):
    paths = set()

    async def note_path(request):
        if request.method == "POST":
            paths.add(request.url.path)

    async with httpx.AsyncClient(timeout=30, event_hooks={"request": [note_path]}) as http:
        config = ClientConfig(
            httpx_client=http,
            streaming=manner == "stream",
            supported_transports=[binding],
            use_client_preference=True,
        )
        client = await ClientFactory.connect(url, config)

        async def send(task_id=None, **data):
            parts = [Part(DataPart(data=data))]
            message = Message(
                message_id=uuid.uuid4().hex, role=Role.user, task_id=task_id, parts=parts
            )
            events = [event async for event in client.send_message(message)]
            return events[-1][0]

        task = await send(op="join_match", match_id=match_id)
        refusals = []
        while task.status.state == TaskState.input_required:
            turn = get_data_parts(task.status.message.parts)[0]
            move = {"op": "submit_move", "turn": turn["turn"]}
            refused = await send(task.id, **move, action={"bid": -1})
            refusals.append(get_data_parts(refused.status.message.parts)[1]["error"])
            task = await send(task.id, **move, action={"bid": turn["view"]["values"]})

    (result,) = get_data_parts(task.artifacts[0].parts)
    said = {"sdk": version("a2a-sdk"), "paths": sorted(paths), "refusals": refusals}
    print(json.dumps({**said, "state": task.status.state, "transcript": result["transcript"]}))


asyncio.run(main(*sys.argv[1:]))
