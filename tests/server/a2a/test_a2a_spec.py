"""What A2A 1.0 requires of a server, by the section of the specification."""

import base64
import json

import pytest
import rfc8785
from a2a.client import ClientConfig, create_client
from a2a.types import SubscribeToTaskRequest, TaskState
from a2a.utils.errors import InvalidParamsError, UnsupportedOperationError
from joserfc import jws
from joserfc.jwk import OKPKey

from tests.server.a2a.test_a2a import data_in, gathered, joining, moving, send

pytestmark = pytest.mark.anyio

HELLO = {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "hello"}]}


@pytest.fixture(params=["JSONRPC", "HTTP+JSON"])
async def client(server, request):
    config = ClientConfig(supported_protocol_bindings=[request.param])
    async with await create_client(server.url, config) as connected:
        yield connected


@pytest.fixture
async def task(server, client):
    """A seat whose one move will end the match."""
    return await send(client, joining(server.open("second_price", ["open", "truthful"])))


async def test_every_reply_has_a_context(client, task):  # 3.4.1
    for request in "hello", {"op": "list_matches"}, {"op": "no_such"}:
        assert (await send(client, request)).context_id
        assert (await send(client, request, context_id="mine")).context_id == "mine"
    assert (await send(client, {"op": "get_match"}, task)).context_id == task.context_id


async def test_a_context_that_is_not_the_tasks_is_refused_and_nothing_moves(client, task):  # 3.4.3
    with pytest.raises(InvalidParamsError):
        await send(client, moving(task), task, context_id="another")
    ended = await send(client, moving(task), task, context_id=task.context_id)
    assert ended.status.state == TaskState.TASK_STATE_COMPLETED


async def test_a_finished_task_takes_only_a_repeat_of_its_move(client, task):  # 3.1.1, 3.1.6
    move = moving(task)
    receipt = data_in(await send(client, move, task))[1]["receipt"]
    assert data_in(await send(client, move, task))[1]["receipt"] == receipt
    for late in "hello", {"op": "wait_for_turn"}, move | {"turn": 2}:
        with pytest.raises(UnsupportedOperationError):
            await send(client, late, task)
    with pytest.raises(UnsupportedOperationError):
        await gathered(client.subscribe(SubscribeToTaskRequest(id=task.id)))


async def test_a_subscription_begins_with_the_true_state(client, task):  # 3.1.6
    first, *_ = [event async for event in client.subscribe(SubscribeToTaskRequest(id=task.id))]
    assert first.task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
    assert data_in(first.task)[0]["view"] == data_in(task)[0]["view"]


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("SendMessage", {}, -32602),
        ("SendMessage", {"message": HELLO | {"parts": []}}, -32602),
        ("SendMessage", {"message": HELLO | {"parts": [{}]}}, -32602),
        ("SendMessage", {"message": HELLO | {"messageId": ""}}, -32602),
        ("SendMessage", {"message": HELLO | {"role": "ROLE_UNSPECIFIED"}}, -32602),
        ("SendMessage", {"message": HELLO | {"contextId": "c" * 201}}, -32602),
        ("SendMessage", {"message": HELLO | {"parts": [{"raw": "AAAA"}]}}, -32005),
        ("GetTask", {}, -32602),
        ("GetTask", {"id": "seat_none", "historyLength": -1}, -32602),
        ("ListTasks", {"pageSize": 101}, -32602),
    ],
)
def test_requests_are_validated(server, method, params, code):  # 3.3.2, 5.4
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    assert server.post("/a2a", json=body).json()["error"]["code"] == code


@pytest.mark.parametrize(
    ("headers", "status", "name"),
    [
        ({}, 400, "INVALID_ARGUMENT"),
        ({"Content-Type": "text/plain"}, 415, "INVALID_ARGUMENT"),
        ({"Origin": "https://elsewhere.example"}, 403, "PERMISSION_DENIED"),
    ],
)
def test_a_rest_caller_gets_rest_errors(server, headers, status, name):  # 11.6
    reply = server.post("/a2a/rest/message:send", content=b"{", headers=headers)
    error = reply.json()["error"]
    assert (reply.status_code, error["code"], error["status"]) == (status, status, name)


@pytest.mark.parametrize(("path", "status"), [("no-such", 404), ("message:send", 405)])
def test_an_unknown_rest_call_gets_a_rest_error(server, path, status):
    reply = server.http.get(f"{server.url}/a2a/rest/{path}")
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, status)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_that_is_too_large_gets_a_rest_error_that_names_the_limit(server, is_chunked):
    body = b"x" * (2**20 + 1)
    reply = server.post("/a2a/rest/message:send", content=iter([body]) if is_chunked else body)
    error = reply.json()["error"]
    assert (reply.status_code, error["code"]) == (413, 413)
    assert "1,048,576 bytes" in error["message"]


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
def test_the_card_may_be_cached_and_a_strict_jose_library_takes_its_signature(server):  # 8.4, 8.6
    reply = server.http.get(f"{server.url}/.well-known/agent-card.json")
    assert "max-age" in reply.headers["Cache-Control"]
    assert reply.headers["Last-Modified"]
    card = json.loads(reply.text)
    (signature,) = card.pop("signatures")
    for only_in_0_3 in "url", "preferredTransport", "protocolVersion", "additionalInterfaces":
        del card[only_in_0_3]
    del card["capabilities"]["extensions"][0]["required"]  # a default, which 8.4.1 leaves out
    payload = base64.urlsafe_b64encode(rfc8785.dumps(card)).rstrip(b"=").decode()
    token = f"{signature['protected']}.{payload}.{signature['signature']}"
    key = OKPKey.import_key(server.key.read_bytes())
    assert jws.deserialize_compact(token, key, ["EdDSA"]).headers()["typ"] == "JOSE"
