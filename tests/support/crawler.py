"""A reader who tries every route, tool and resource of an arena, found from the app itself."""

import base64
import json
import re
from typing import NamedTuple

from starlette.routing import Mount

_JSON = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
_FACES = ("/api/{operation}", "/mcp", "/a2a")
_QUERIES = {
    "/": ["", "status=open", "status=running", "status=finished", "cursor=1", "mechanism={name}"],
    "/leaves": ["start=0&count=1000"],
    "/consistency": ["old=1&new=1", "old=1&new=2"],
}
_ARGUMENTS = {
    "list_matches": [{}, {"limit": 1}, {"status": "open"}, {"status": "finished"}],
    "get_match": [{}],
    "get_result": [{}, {"transcript": True}],
    "join_match": [{}, {"seat": 0}, {"invitation": "0-" + "0" * 32}],
    "wait_for_turn": [{"timeout_s": 0}],
    "submit_move": [{"turn": 10**6, "skip": True}],
}
_READING_NO_MATCH = (
    "describe_mechanism",
    "verify_transcript",
    "clear",
    "check_mechanism",
    "exploit",
    "solve",
    "next_match",
)
"""Tools that are given no match, like those that open one. next_match has tests of its own."""


def _headers_for(path):
    return _JSON if "/v1/" in path else {**_JSON, "A2A-Version": "1.0"}


class Reader(NamedTuple):
    """What a caller holds."""

    token: str | None = None
    seat_token: str | None = None
    opener_token: str | None = None


class Crawler:
    """`found` maps each request to its answer. A route or tool that it cannot call is an error."""

    def __init__(self, http, routes, tools, reader, match_id, mechanism):
        self._http, self._routes, self._tools, self._reader = http, routes, tools, reader
        self._id, self._mechanism, self.found = match_id, mechanism, {}

    async def _send(self, label, method, path, headers, body=None):
        token = self._reader.token
        headers = {**headers, "Authorization": f"Bearer {token}"} if token else headers
        response = await self._http.request(method, path, headers=headers, json=body)
        self.found[f"{method} {label}"] = f"{response.status_code} {response.text}"
        return response

    async def crawl(self):
        for route in self._routes:
            if isinstance(route, Mount):
                assert route.path == "/static", f"nothing crawls {route.path}"
            elif route.path.startswith("/mcp"):
                await self._mcp(route.path)
            else:
                for method in sorted(route.methods - {"HEAD"}):
                    await (self._get if method == "GET" else self._post)(route.path, method)
        return self.found

    def _path(self, template, match_id=None):
        match_id = match_id or self._id
        return template.replace("{rest:path}", "{match_id}").format(
            match_id=match_id,
            id=self._reader.seat_token or match_id,
            push_id="1",
            name=self._mechanism,
            agent="0" * 24,
        )

    async def _get(self, template, method):
        _, *secrets = self._reader
        shown = zip(Reader._fields[1:], secrets, strict=True)
        credentials = "&".join(f"{name}={secret}" for name, secret in shown if secret)
        for length in (64, 6) if "{match_id}" in template else (64,):
            for query in _QUERIES.get(template, [""]):
                address = f"{self._path(template, self._id[:length])}?{self._path(query)}"
                address += f"&{credentials}" if "{match_id}" in template else ""
                headers = {**_headers_for(template), "Accept": "text/html"}
                await self._send(f"{template}?{query} {length}", method, address, headers)

    def _calls(self, path):
        """Every call at each face's own address. Its other addresses lead to the same code."""
        calls = list(self._all_calls())
        return calls if path in _FACES else [each for each in calls if each[1] == "get_result"][:1]

    def _all_calls(self):
        offered = {"match_id": self._id, **self._reader._asdict()}
        for name, takes in self._tools.items():
            if name.startswith("open_") or name in _READING_NO_MATCH:
                assert not takes & {"match_id", "seat_token"}, f"nothing crawls {name}"
                continue
            assert name in _ARGUMENTS, f"nothing crawls {name}"
            given = {key: value for key, value in offered.items() if key in takes and value}
            if "match_id" not in takes and "seat_token" in takes:
                given.setdefault("seat_token", self._id)
            for more in _ARGUMENTS[name]:
                yield f"{name} {more}", name, given | more

    async def _post(self, template, method):
        if template == "/api/{operation}":
            for label, name, arguments in self._calls(template):
                await self._send(f"/api/{label}", method, f"/api/{name}", _JSON, arguments)
        elif template.rstrip("/") == "/a2a" or "/message:" in template:
            for number, (label, name, arguments) in enumerate(self._calls(template)):
                await self._message(
                    f"{template} {label}", template, number, {"op": name, **arguments}
                )
        else:
            await self._send(template, method, self._path(template), _headers_for(template), {})

    async def _message(self, label, path, number, data):
        is_old = "/v1/" in path
        parts = {"content": [{"data": {"data": data}}]} if is_old else {"parts": [{"data": data}]}
        message = {"messageId": f"{path} {number}", "role": "ROLE_USER", **parts}
        waiting = {"blocking": False} if is_old else {"returnImmediately": True}
        body = {"message": message, "configuration": waiting}
        if "/message:" not in path:
            body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": body}
        await self._send(label, "POST", path, _headers_for(path), body)

    async def _mcp(self, path):
        async def ask(label, method, params):
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return await self._send(f"{path} {label}", "POST", path, _JSON, body)

        for label, name, arguments in self._calls(path):
            await ask(label, "tools/call", {"name": name, "arguments": arguments})
        if path.endswith("/"):
            return
        await ask("resources", "resources/list", {})
        listed = (await ask("templates", "resources/templates/list", {})).json()
        for each in listed.get("result", {}).get("resourceTemplates", ()):
            uri = each["uriTemplate"]
            await ask(uri, "resources/read", {"uri": self._path(uri)})


_SIGNED = re.compile(r"eyJ[\w-]+\.([\w-]+)\.[\w-]{86}")
_RANDOM = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # a message's id
    r"|[\w+/=-]{43,}"  # a hash, key or signature in base64
    r"|[0-9a-f]{16,}"
)
_TIMES = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*Z?|seconds_left\\?\": ?[\d.]+")
_TIMED_METRICS = re.compile(r"^(process_|\w+_created|arena_call_seconds_(bucket|sum)).*\n", re.M)


def _with_payload(found):
    return base64.urlsafe_b64decode(found[1] + "==").decode()


def _in_order(text):
    """Protobuf writes an object's members in an order of its own choosing."""
    status, _, body = text.partition(" ")
    try:
        return f"{status} {json.dumps(json.loads(body.removeprefix('data: ')), sort_keys=True)}"
    except ValueError:
        return text


def comparable(text, match_id):
    """An answer without its times, and with only the sizes of its hashes, salts and signatures."""
    text = _SIGNED.sub(_with_payload, _TIMED_METRICS.sub("", _in_order(text)))
    text = _RANDOM.sub(lambda found: f"<{len(found[0])}>", _TIMES.sub("<time>", text))
    return re.sub(f"{match_id[:6]}[0-9a-f]*", "<id>", text)
