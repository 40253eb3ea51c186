"""Access tokens, from an issuer that is only its keys. A real one is in tests/interop."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from arena.core.errors import InputError
from arena.server.http.oauth import Issuer
from tests.support.processes import Server, ToolError, run, run_json

KEY, OTHER_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


class _Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        document = self.server.documents.get(self.path)
        self.send_response(self.server.status if document else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def issuer():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Documents) as site:
        site.url, site.status = f"http://127.0.0.1:{site.server_port}", 200
        public = jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
        metadata = {"issuer": site.url, "jwks_uri": f"{site.url}/keys"}
        site.documents = {
            "/.well-known/openid-configuration": metadata,
            "/keys": {"keys": [{**public, "kid": "one"}]},
        }
        threading.Thread(target=site.serve_forever, args=(0.005,), daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture(scope="module")
def guarded(issuer, tmp_path_factory):
    flags = "--oauth-issuer", issuer.url, "--mechanisms", "second_price"
    with Server(tmp_path_factory.mktemp("arena"), *flags) as running:
        yield running


@pytest.fixture
def token(issuer, guarded):
    def signed(key=KEY, algorithm="ES256", kid="one", lasts=60, **changed):
        claims = {"iss": issuer.url, "aud": f"{guarded.url}/mcp", "sub": "ada"}
        claims |= {"exp": int(time.time()) + lasts, **changed}
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, key, algorithm, {"kid": kid})

    return signed


def ping(server, token):
    return server.post("/mcp", json=PING, headers={"Authorization": f"Bearer {token}"})


@pytest.mark.parametrize("path", ["/mcp", "/mcp/player"])
def test_a_host_with_no_token_is_told_where_to_sign_in(guarded, issuer, path):
    refusal = guarded.post(path, json=PING)
    address = f"{guarded.url}/.well-known/oauth-protected-resource{path}"
    assert refusal.status_code == 401
    assert refusal.headers["WWW-Authenticate"] == f'Bearer resource_metadata="{address}"'
    metadata = guarded.http.get(address).json()
    assert metadata["resource"] == guarded.url + path
    assert metadata["authorization_servers"] == [issuer.url]


def test_with_no_issuer_no_host_is_sent_to_sign_in(server):
    address = f"{server.url}/.well-known/oauth-protected-resource/mcp"
    assert server.http.get(address).status_code == 404


@pytest.mark.parametrize(
    "fault",
    [
        {"iss": "https://another.example"},
        {"iss": None},
        {"aud": "https://another.example/mcp"},
        {"aud": None},
        {"lasts": -1},
        {"exp": None},
        {"nbf": 2**33},
        {"sub": None},
        {"sub": ""},
        {"sub": 7},
        {"cnf": {"jkt": "a key that the bearer has not shown"}},
        {"key": OTHER_KEY},
        {"kid": "unknown"},
        {"key": None, "algorithm": "none"},
        {"key": "a shared secret of thirty-two bytes", "algorithm": "HS256"},
        {"key": rsa.generate_private_key(65537, 2048), "algorithm": "RS256"},
    ],
    ids=lambda fault: "-".join(fault),
)
def test_a_token_with_any_one_fault_is_refused(guarded, token, fault):
    assert ping(guarded, token()).status_code == 200
    refusal = ping(guarded, token(**fault))
    assert refusal.status_code == 401
    assert 'error="invalid_token"' in refusal.headers["WWW-Authenticate"]


@pytest.mark.parametrize("text", ["a.b.c", "..", "e30.e30.", "W10.e30.", "arena_1234"])
def test_what_is_no_token_is_refused(guarded, text):
    assert ping(guarded, text).status_code == 401


def test_a_subject_is_one_player_whatever_its_token_until_it_is_revoked(guarded, token):
    first, later, other = token(sub="cy"), token(sub="cy", lasts=90), token(sub="di")
    match_id = guarded.call("open_second_price", first)["match_id"]
    seat = guarded.call("join_match", first, match_id=match_id)["seat_token"]
    assert guarded.call("wait_for_turn", later, seat_token=seat, timeout_s=0)["seat"] == 0
    with pytest.raises(ToolError, match="not one"):
        guarded.call("wait_for_turn", other, seat_token=seat, timeout_s=0)
    with pytest.raises(ToolError, match="organiser"):
        guarded.call("open_second_price", first, seats=["open", f"{guarded.url}/agent"])
    run("token", "revoke", "oauth:cy", "--data", guarded.data)
    assert ping(guarded, token(sub="cy", lasts=120)).status_code == 403
    assert ping(guarded, other).status_code == 200


def test_while_the_issuer_is_away_the_arenas_own_tokens_work(issuer, data, token, monkeypatch):
    monkeypatch.setattr(issuer, "status", 503)
    (own,) = run_json("token", "create", "--data", data)
    with Server(data, "--oauth-issuer", issuer.url, "--mechanisms", "second_price") as server:
        assert ping(server, own["token"]).status_code == 200
        refusal = ping(server, token(aud=f"{server.url}/mcp"))
    assert (refusal.status_code, refusal.json()["retryable"]) == (503, True)


@pytest.mark.parametrize(
    ("url", "cause"),
    [("ftp://127.0.0.1", "https"), ("{}/", "calls itself"), ("{}/realm", "publishes no")],
)
def test_a_wrong_issuer_is_named_at_the_start(issuer, url, cause):
    assert (
        cause in run("serve", "--port", 0, "--oauth-issuer", url.format(issuer.url), exits=2).stderr
    )


def test_plain_http_beyond_loopback_is_refused_before_any_request():
    with pytest.raises(InputError, match="https"):
        Issuer("http://login.example")
