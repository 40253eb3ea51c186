"""Opens an auction and bids its value, on the MCP SDK 1.x: URL."""

import asyncio
import json
import sys
from importlib.metadata import version

from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client


async def main(url):
    async with (
        streamable_http_client(f"{url}/mcp") as (reader, writer, _),
        ClientSession(reader, writer) as session,
    ):
        protocol = (await session.initialize()).protocolVersion
        await session.list_tools()

        async def call(tool, **arguments):
            result = await session.call_tool(tool, arguments)
            if result.isError:
                raise RuntimeError(result.content)
            return result.structuredContent

        match_id = (await call("open_second_price", seats=["open", "truthful"]))["match_id"]
        token = (await call("join_match", match_id=match_id))["seat_token"]
        refusals = []
        while (turn := await call("wait_for_turn", seat_token=token))["status"] != "finished":
            if turn["status"] == "your_turn":
                move = {"seat_token": token, "turn": turn["turn"]}
                refused = await session.call_tool("submit_move", {**move, "action": {"bid": -1}})
                if refused.isError:
                    refusals.append(refused.content[0].text)
                await call("submit_move", **move, action={"bid": turn["view"]["values"]})
        transcript = (await call("get_result", match_id=match_id, transcript=True))["transcript"]

    said = {"sdk": version("mcp"), "protocol": protocol, "refusals": refusals}
    print(json.dumps({**said, "transcript": transcript}))


asyncio.run(main(sys.argv[1]))
