"""The resolver and the transport are fakes, so even a broken guard would send nothing."""

from ipaddress import ip_network

import httpx
import pytest

from arena.client.outbound.a2a_agent import A2AAgent, Target, read_target
from arena.client.outbound.addresses import AddressGuard, ForbiddenAddress, outbound_client
from arena.core.agent import NoAnswer
from arena.core.errors import InputError

pytestmark = pytest.mark.anyio

PUBLIC, OTHER_PUBLIC = "8.8.8.8", "8.8.4.4"


def guard_for(names, allowed=()):
    async def look_up(host):
        found = names.get(host, [host])
        return [next(found)] if hasattr(found, "__next__") else found

    return AddressGuard([ip_network(each) for each in allowed], look_up)


def recording(answer):
    sent = []
    return sent, httpx.MockTransport(lambda request: sent.append(request) or answer(request))


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fc00::1"),
        *("fec0::1", "::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::1", "::7f00:1"),
    ],
)
async def test_an_address_that_is_not_public_is_refused_even_beside_one_that_is(address):
    with pytest.raises(ForbiddenAddress):
        await guard_for({"agent.example": [PUBLIC, address]}).resolve("agent.example")


async def test_the_operator_can_allow_one_network_and_no_more():
    guard = guard_for({}, allowed=["10.1.0.0/16"])
    assert await guard.resolve("10.1.2.3") == "10.1.2.3"
    with pytest.raises(ForbiddenAddress):
        await guard.resolve("10.2.0.1")


async def test_the_address_checked_is_the_one_connected_to_and_a_second_answer_is_checked_again():
    sent, transport = recording(lambda request: httpx.Response(200))
    guard = guard_for({"agent.example": iter([PUBLIC, "127.0.0.1"])})
    client = outbound_client("https://agent.example", None, guard, transport)
    await client.get("https://agent.example/card")
    with pytest.raises(ForbiddenAddress):
        await client.get("https://agent.example/card")
    ((url, host, name),) = [(r.url, r.headers["host"], r.extensions["sni_hostname"]) for r in sent]
    assert (url.host, host, name) == (PUBLIC, "agent.example", "agent.example")


async def test_a_redirect_is_guarded_and_never_carries_the_token_elsewhere():
    hops = iter(["https://other.example/", "http://10.0.0.1/"])
    sent, transport = recording(
        lambda request: httpx.Response(307, headers={"location": next(hops)})
    )
    guard = guard_for({"agent.example": [PUBLIC], "other.example": [OTHER_PUBLIC]})
    with pytest.raises(ForbiddenAddress):
        await outbound_client("https://agent.example", "s3cret", guard, transport).get(
            "https://agent.example"
        )
    assert [request.headers.get("authorization") for request in sent] == ["Bearer s3cret", None]


async def test_the_url_in_a_card_is_guarded():
    interface = {
        "url": "http://inner.example/",
        "protocolBinding": "JSONRPC",
        "protocolVersion": "1.0",
    }
    sent, transport = recording(
        lambda _: httpx.Response(200, json={"supportedInterfaces": [interface]})
    )
    guard = guard_for({"agent.example": [PUBLIC], "inner.example": ["192.168.0.9"]})
    agent = A2AAgent(Target("https://agent.example", None, "a"), guard, transport=transport)
    with pytest.raises(NoAnswer, match="not a public address"):
        await agent.exchange("context", {"turn": 1})
    assert [request.url.host for request in sent] == [PUBLIC]


def test_only_the_operator_can_name_an_environment_variable(monkeypatch):
    monkeypatch.setenv("KEY", "s3cret")
    assert read_target("https://agent.example#token_env=KEY", True).bearer == "s3cret"
    with pytest.raises(InputError, match="unknown option"):
        read_target("https://agent.example#token_env=KEY")
