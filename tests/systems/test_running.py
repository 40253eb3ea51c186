"""Webhooks, the access log and expiring tokens, with real servers on PostgreSQL or SQLite."""

import json
import time

import pytest
from standardwebhooks import Webhook

from tests.server.test_webhooks import (  # noqa: F401  (they run again here, on PostgreSQL)
    test_another_replica_sends_what_one_was_sending_when_it_stopped,
    test_failures_are_retried_for_three_days_and_then_kept,
    test_replicas_send_each_message_once,
    web,
)
from tests.support.processes import Server, run, run_json
from tests.support.receiver import Receiver

pytestmark = pytest.mark.anyio


def until(condition):
    for _ in range(400):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it did not happen in time")


def test_a_message_outlasts_a_kill_and_the_log_shows_a_revoked_token(data):
    (ann,) = run_json("token", "create", "--name", "ann", "--expires", "1h", "--data", data)
    run("token", "create", "--name", "bob", "--data", data)
    flags = "--require-tokens", "--allow-target", "127.0.0.1", "--mechanisms", "second_price"
    with Receiver(503) as receiver, Server(data, *flags) as server:
        assert "--account" in run("webhook", "add", receiver.url, "--data", data, exits=2).stderr
        (hook,) = run_json("webhook", "add", receiver.url, "--account", "ann", "--data", data)

        def listed():
            return run_json("webhook", "list", "--data", data)[0][0]

        match_id = server.open("second_price", ["truthful"] * 2, token=ann["token"])
        until(lambda: listed()["last_failure"])
        server.kill()
        receiver.status, refused = 200, len(receiver.got)
        server.start()
        until(lambda: len(receiver.got) > refused and not listed()["waiting"])
        assert len({headers["webhook-id"] for headers, _ in receiver.got}) == 1
        headers, body = receiver.got[-1]
        assert Webhook(hook["secret"]).verify(body, headers)["data"]["match_id"] == match_id

        run("token", "revoke", "ann", "--data", data)
        bearer = {"Authorization": f"Bearer {ann['token']}"}
        assert server.post("/mcp", json={}, headers=bearer).status_code == 401
        until(lambda: f"the revoked token of account {ann['account']}" in server.log.read_text())
        assert listed()["state"] == "no valid token"
    (log,) = (data / "logs").iterdir()
    first, last = map(json.loads, log.read_text().splitlines())
    assert (first["operation"], first["outcome"]) == ("open_second_price", "ok")
    assert (last["token"], last["account"], last["status"]) == ("revoked", ann["account"], 401)
    run("webhook", "remove", hook["id"], "--data", data)
    assert run_json("webhook", "list", "--data", data) == [[]]
