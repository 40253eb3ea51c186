"""Runs one agent framework on its own defaults, and prints its last words: NAME MCP_URL MODEL_URL.

Only the model's address is set, and tracing is turned off, so that nothing leaves this machine.
"""

import asyncio
import json
import os
import sys

os.environ |= {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
    "GOOGLE_GENAI_USE_VERTEXAI": "false",
}
TASK = "Play a match, and tell me how it ended."


async def openai_agents(mcp_url, model_url):
    from agents.mcp import MCPServerStreamableHttp
    from openai import AsyncOpenAI

    from agents import Agent, Runner, set_default_openai_client, set_tracing_disabled

    set_tracing_disabled(True)
    client = AsyncOpenAI(base_url=f"{model_url}/v1", api_key="none")
    set_default_openai_client(client, use_for_tracing=False)
    async with MCPServerStreamableHttp({"url": mcp_url}) as server:
        strict = {"convert_schemas_to_strict": True}
        agent = Agent(name="player", mcp_servers=[server], mcp_config=strict)
        return (await Runner.run(agent, TASK)).final_output


async def google_genai(mcp_url, model_url):
    from google import genai
    from mcp import ClientSession
    from mcp.client.streamable_http import streamable_http_client

    client = genai.Client(api_key="none", http_options={"base_url": model_url})
    async with (
        streamable_http_client(mcp_url) as (reader, writer, _),
        ClientSession(reader, writer) as session,
    ):
        await session.initialize()
        config = genai.types.GenerateContentConfig(tools=[session])
        generate = client.aio.models.generate_content
        return (await generate(model="gemini-mock", contents=TASK, config=config)).text


async def langchain(mcp_url, model_url):
    from langchain.agents import create_agent
    from langchain_mcp_adapters.client import MultiServerMCPClient
    from langchain_openai import ChatOpenAI

    servers = MultiServerMCPClient({"arena": {"transport": "streamable_http", "url": mcp_url}})
    model = ChatOpenAI(model="mock", base_url=f"{model_url}/v1", api_key="none")
    agent = create_agent(model, await servers.get_tools())
    return (await agent.ainvoke({"messages": [("user", TASK)]}))["messages"][-1].text


async def adk(mcp_url, model_url):
    from google.adk import Agent
    from google.adk.models import Gemini
    from google.adk.runners import InMemoryRunner
    from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams

    os.environ["GOOGLE_API_KEY"] = "none"
    tools = McpToolset(connection_params=StreamableHTTPConnectionParams(url=mcp_url))
    model = Gemini(model="gemini-mock", base_url=model_url)
    async with InMemoryRunner(Agent(name="player", model=model, tools=[tools])) as runner:
        events = await runner.run_debug(TASK, quiet=True)
    return events[-1].content.parts[0].text


name, *urls = sys.argv[1:]
host = {each.__name__: each for each in (openai_agents, google_genai, langchain, adk)}[name]
print(json.dumps(asyncio.run(host(*urls))))
