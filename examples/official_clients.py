"""The official MCP and A2A clients play one auction together, with no code of the arena's.

arena serve
python examples/official_clients.py http://127.0.0.1:8000 > match.jsonl
arena verify match.jsonl
"""

import asyncio
import sys
from typing import Any

from a2a.client import create_client
from a2a.helpers import get_data_parts, new_data_message
from a2a.types import Role, SendMessageRequest, TaskState
from mcp import Client


async def call(mcp: Client, tool: str, **arguments: Any) -> Any:
    result = await mcp.call_tool(tool, arguments)
    if result.is_error:
        raise RuntimeError(result.content)
    return result.structured_content


async def bid_over_mcp(mcp: Client, match_id: str) -> None:
    token = (await call(mcp, "join_match", match_id=match_id, name="over MCP"))["seat_token"]
    while (turn := await call(mcp, "wait_for_turn", seat_token=token))["status"] != "finished":
        if turn["status"] == "your_turn":
            action = {"bid": turn["view"]["values"]}
            await call(mcp, "submit_move", seat_token=token, turn=turn["turn"], action=action)


async def bid_over_a2a(url: str, match_id: str) -> None:
    """A seat is a task. Each time it needs input, the turn is in its status message."""
    request, task_id = {"op": "join_match", "match_id": match_id, "name": "over A2A"}, None
    async with await create_client(url) as client:
        while True:
            message = new_data_message(request, role=Role.ROLE_USER, task_id=task_id)
            events = [e async for e in client.send_message(SendMessageRequest(message=message))]
            task_id, status = events[0].task.id, events[-1].status_update.status
            if status.state != TaskState.TASK_STATE_INPUT_REQUIRED:
                return
            turn = get_data_parts(status.message.parts)[0]
            action = {"bid": turn["view"]["values"]}
            request = {"op": "submit_move", "turn": turn["turn"], "action": action}


async def main(url: str) -> None:
    async with Client(f"{url}/mcp") as mcp:
        match_id = (await call(mcp, "open_second_price", seats=["open", "open"]))["match_id"]
        await asyncio.gather(bid_over_mcp(mcp, match_id), bid_over_a2a(url, match_id))
        print(
            (await call(mcp, "get_result", match_id=match_id, transcript=True))["transcript"],
            end="",
        )


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
