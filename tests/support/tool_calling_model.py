"""A scripted model on loopback that calls tools, by OpenAI's two APIs and by Gemini's.

Like a real provider, it refuses a tool list that breaks its rules. Like a constrained model, it can
send only arguments that fit the schema which it was given.
"""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jsonschema


def nodes(schema):
    yield schema
    items = [schema["items"]] if "items" in schema else []
    for part in (*schema.get("properties", {}).values(), *items, *schema.get("anyOf", ())):
        yield from nodes(part)


def check_for_gemini(schema):
    for node in nodes(schema):
        assert isinstance(node.get("type"), str), node
        assert not node.keys() & {"additionalProperties", "additional_properties", "$ref"}, node
        assert all(isinstance(choice, str) for choice in node.get("enum", ())), node
        assert node["type"].lower() != "array" or node["items"], node
        assert node["type"].lower() != "object" or node["properties"], node


def check_for_strict_mode(tool):
    assert tool["strict"], f"{tool['name']} fell back from strict mode"
    for node in nodes(tool["parameters"]):
        assert "type" in node or "anyOf" in node, node
        if node.get("type") == "object":
            assert node["additionalProperties"] is False, node
            assert node["properties"], node
            assert node["required"] == list(node["properties"]), node


def _fitted(arguments, schema):
    """Strict mode requires every key, and a model then writes null for those that it leaves out."""
    schema = json.loads(json.dumps(schema))
    for node in nodes(schema):
        node |= {"type": node["type"].lower()} if "type" in node else {}
    fitted = dict.fromkeys(schema.get("required", ()))
    for name, value in arguments.items():
        member = schema["properties"][name]
        is_text = member.get("anyOf", [member])[0]["type"] == "string"
        fitted[name] = json.dumps(value) if is_text and not isinstance(value, str) else value
    jsonschema.validate(fitted, schema)
    return fitted


def _answers_in(said):
    """The arena's answer, in whatever a framework has wrapped it."""
    if isinstance(said, str):
        with suppress(ValueError):
            yield from _answers_in(json.loads(said))
    elif isinstance(said, dict) and said.keys() & {"match_id", "matches", "receipt"}:
        yield said
    elif isinstance(said, dict | list):
        for part in said.values() if isinstance(said, dict) else said:
            yield from _answers_in(part)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        apis = {"responses": self.openai_responses, "completions": self.openai_chat}
        try:
            status, body = 200, apis.get(self.path.rpartition("/")[2], self.gemini)(request)
        except Exception as error:
            self.server.faults.append(error)
            status, body = 400, {"error": {"code": 400, "message": repr(error)}}
        encoded = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def openai_responses(self, request):
        for tool in request["tools"]:
            check_for_strict_mode(tool)
        schemas = {tool["name"]: tool["parameters"] for tool in request["tools"]}
        name, said, call_id = self.server.step(schemas, request["input"][-1])
        if name:
            item = {"type": "function_call", "call_id": call_id, "name": name}
            item["arguments"] = json.dumps(said)
        else:
            item = {"type": "message", "role": "assistant", "status": "completed"}
            item["content"] = [{"type": "output_text", "text": said, "annotations": []}]
        output = [{"id": f"item_{call_id}", **item}]
        return {"id": call_id, "object": "response", "status": "completed", "output": output}

    def openai_chat(self, request):
        functions = [tool["function"] for tool in request["tools"]]
        schemas = {each["name"]: each["parameters"] for each in functions}
        name, said, call_id = self.server.step(schemas, request["messages"][-1])
        message = {"role": "assistant", "content": None if name else said}
        if name:
            function = {"name": name, "arguments": json.dumps(said)}
            message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if name else "stop"}
        return {"id": call_id, "object": "chat.completion", "model": "mock", "choices": [choice]}

    def gemini(self, request):
        schemas = {
            each["name"]: next(each[key] for key in each if key.startswith("parameters"))
            for tool in request["tools"]
            for each in tool["functionDeclarations"]
        }
        for schema in schemas.values():
            check_for_gemini(schema)
        name, said, _ = self.server.step(schemas, request["contents"][-1])
        part = {"functionCall": {"name": name, "args": said}} if name else {"text": said}
        content = {"role": "model", "parts": [part]}
        return {"candidates": [{"content": content, "finishReason": "STOP"}]}

    def log_message(self, *_):
        pass


class ToolCallingModel(ThreadingHTTPServer):
    """`script` yields (tool, arguments), is sent each answer, and returns its last words."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self._script, self.calls, self.tools, self.faults = script, [], set(), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def step(self, schemas, last_message):
        answer = next(_answers_in(last_message), None)
        assert answer or not self.calls, f"{self.calls[-1]} failed: {last_message}"
        self.tools, call_id = set(schemas), f"call_{len(self.calls)}"
        try:
            name, arguments = self._script.send(answer)
        except StopIteration as end:
            return None, end.value, call_id
        self.calls.append(name)
        return name, _fitted(arguments, schemas[name]), call_id
