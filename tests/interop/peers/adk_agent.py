"""A Google ADK agent on ADK's own A2A server, with a scripted model that thinks aloud."""

import json
import re
import socket

import uvicorn
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.genai import types


def weigh(bid: int) -> dict:
    """Say what a bid would be."""
    return {"bid": bid}


class ThinksAloud(BaseLlm):
    """It weighs a bid of 97 in its thoughts and with a tool, and first answers only in words."""

    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        texts = [part.text or "" for each in llm_request.contents for part in each.parts]
        turns = re.findall(r"```json\n(.*?)\n```", "".join(texts), re.DOTALL)
        turn = json.loads(turns[-1])
        thought = types.Part(text='My FLOOR is secret. Is {"bid": 97} wise? No.', thought=True)
        if not llm_request.contents[-1].parts[0].function_response:
            answer = types.Part.from_function_call(name="weigh", args={"bid": 97})
        elif "bid" not in turn["example_action"]:
            message = f"<think>FLOOR</think>This is my turn number {len(turns)}."
            answer = types.Part(text=json.dumps({"type": "pass", "message": message}))
        elif "refusal" in turn:
            answer = types.Part(text=json.dumps({"bid": turn["view"]["values"] // 2}))
        else:
            answer = types.Part(text="I bid half of my value.")
        yield LlmResponse(content=types.Content(role="model", parts=[thought, answer]))


listening = socket.create_server(("127.0.0.1", 0))
port = listening.getsockname()[1]
agent = LlmAgent(name="trader", model=ThinksAloud(), tools=[weigh])
app = to_a2a(agent, host="127.0.0.1", port=port)
print(f"http://127.0.0.1:{port}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listening])
