"""MCP and A2A calls on a bare socket. The SDKs' clients cost more than the server being loaded."""

import asyncio
import uuid
from urllib.parse import urlsplit

import orjson

from arena.client.connection import ConnectionLost, Refused, whole_numbers

_MCP_VERSION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": _MCP_VERSION,
    "io.modelcontextprotocol/clientInfo": {"name": "wire", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Wire:
    """One connection, made again when it is lost."""

    def __init__(self, url):
        self._address, self._streams = urlsplit(url), None

    def close(self):
        if self._streams:
            self._streams[1].close()
        self._streams = None

    async def _rpc(self, path, method, params, headers):
        body = orjson.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        head = (
            f"POST {path} HTTP/1.1\r\nHost: {self._address.netloc}\r\n{headers}"
            "Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        try:
            place = self._address.hostname, self._address.port
            reader, writer = self._streams = self._streams or await asyncio.open_connection(*place)
            writer.write(head.encode() + body)
            heard = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(heard.partition(b"content-length:")[2].split()[0])
            reply = orjson.loads(await reader.readexactly(length))
        except (OSError, EOFError) as error:
            self.close()
            raise ConnectionLost(repr(error)) from None
        if "retryable" in str(reply.get("error")):
            raise ConnectionLost(reply["error"]["message"])
        assert "result" in reply, reply
        return reply["result"]

    async def mcp(self, tool, arguments):
        headers = (
            f"MCP-Protocol-Version: {_MCP_VERSION}\r\nMcp-Method: tools/call\r\n"
            f"Mcp-Name: {tool}\r\n"
        )
        params = {"name": tool, "arguments": arguments, "_meta": _META}
        return _accepted(
            (await self._rpc("/mcp", "tools/call", params, headers))["structuredContent"]
        )

    async def send_message(self, data, task_id=None, blocks=True):
        """The data parts of an A2A answer."""
        message = {"messageId": uuid.uuid4().hex, "role": "ROLE_USER", "parts": [{"data": data}]}
        params = {
            "message": {**message, "taskId": task_id} if task_id else message,
            "configuration": {"returnImmediately": not blocks},
        }
        result = await self._rpc("/a2a", "SendMessage", params, "A2A-Version: 1.0\r\n")
        said = result["task"]["status"]["message"] if "task" in result else result["message"]
        return [_accepted(whole_numbers(part["data"])) for part in said["parts"]]

    async def a2a(self, operation, arguments):
        return (await self.send_message({"op": operation, **arguments}, blocks=False))[-1]


def _accepted(answer):
    if "error" in answer:
        raise (ConnectionLost if answer["retryable"] else Refused)(answer["error"])
    return answer
