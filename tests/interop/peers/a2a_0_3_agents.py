"""Bidders on a2a-sdk 0.3, at /BINDING/REPLY/MANNER/ADVERTISED_HOST. Prints its URL."""

import itertools
import json
import socket

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2ARESTFastAPIApplication, A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, DataPart, Part, TextPart
from a2a.utils import get_data_parts, new_agent_text_message, new_task
from starlette.applications import Starlette
from starlette.middleware.trustedhost import TrustedHostMiddleware

BINDINGS = {
    "jsonrpc": ("JSONRPC", A2AStarletteApplication),
    "rest": ("HTTP+JSON", A2ARESTFastAPIApplication),
}


class Bidder(AgentExecutor):
    def __init__(self, reply):
        self.reply = reply

    async def execute(self, context, event_queue):
        (turn,) = get_data_parts(context.message.parts)
        action = {"bid": int(turn["view"]["values"])}
        if self.reply == "message":
            await event_queue.enqueue_event(new_agent_text_message(json.dumps(action)))
            return
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work(updater.new_agent_message([Part(TextPart(text="Thinking."))]))
        parts = [Part(DataPart(data=action))]
        if self.reply == "status":
            await updater.complete(updater.new_agent_message(parts))
        else:
            await updater.add_artifact(parts)
            await updater.complete(updater.new_agent_message([Part(TextPart(text="Done."))]))

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def bidder_at(url, binding, reply, manner):
    transport, application = BINDINGS[binding]
    card = AgentCard(
        name="bidder",
        description="Bids its value.",
        version="1",
        url=url + "/" if binding == "jsonrpc" else url,
        preferred_transport=transport,
        capabilities=AgentCapabilities(streaming=manner == "stream"),
        default_input_modes=["application/json"],
        default_output_modes=["application/json"],
        skills=[],
    )
    return application(card, DefaultRequestHandler(Bidder(reply), InMemoryTaskStore())).build()


listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]
app = Starlette()
# Linux delivers a call to 0.0.0.0 here too, which would hide a caller that believed the card.
app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1"])
for *variant, host in itertools.product(
    BINDINGS, ("message", "status", "artifact"), ("stream", "block"), ("127.0.0.1", "0.0.0.0")
):
    path = "/".join(["", *variant, host])
    app.mount(path, bidder_at(f"http://{host}:{port}{path}", *variant))
print(f"http://127.0.0.1:{port}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
