import pytest

from tests.support.processes import run

PATHS = ["/mcp", "/a2a", "/a2a/rest/message:send"]


@pytest.mark.parametrize("path", PATHS)
def test_a_body_is_capped_before_it_is_parsed(server, path):
    assert server.post(path, content=b"x" * (2**20 + 1)).status_code == 413
    assert server.post(path, content=iter([b"x" * 2**16] * 17)).status_code == 413


@pytest.mark.parametrize("path", PATHS)
def test_json_that_is_costly_or_ambiguous_is_refused_with_its_cause(server, path):
    for body, cause in (
        ("[" + "1," * 30_000 + "1]", "at most 20000 values"),
        ("[" * 25 + "]" * 25, "at most 20 deep"),
        ("[" * 200_000, "nested"),
        ('{"bid": 1, "bid": 2}', "twice"),
        ('{"bid": NaN}', "finite"),
        (b"\xff", "UTF-8"),
    ):
        response = server.post(path, content=body)
        assert response.status_code == 400
        assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize("path", [*PATHS, "/"])
def test_a_web_page_elsewhere_cannot_reach_the_arena(server, path):
    assert server.post(path, json={}, headers={"Host": "other.example"}).status_code == 421
    assert server.post(path, json={}, headers={"Origin": "http://other.example"}).status_code == 403


def test_a_port_in_use_is_named(server):
    assert "in use" in run("serve", "--port", server.port, exits=2).stderr


def test_pages_link_to_matches_and_keep_agents_words_as_text(server):
    match_id = server.open("alternating_offers", ["open", "boulware"], title="<i>title</i>")
    server.move(server.join(match_id, name="<script>alert(1)</script>"), 1, {"type": "quit"})
    lobby, page = (server.http.get(server.url + path) for path in ("/", f"/matches/{match_id}"))
    assert f'href="/matches/{match_id}"' in lobby.text
    assert "individual_rationality" in page.text
    for html in (lobby.text, page.text):
        assert "&lt;script&gt;" in html
        assert "<script>" not in html
        assert "<i>" not in html


def test_other_routes(server):
    server.open("second_price", ["truthful"])
    for path, status in (
        ("/healthz", 200),
        ("/checkpoint", 200),
        ("/consistency?old=1&new=2", 200),
        ("/consistency?old=1&new=99999999", 400),
        ("/consistency?old=x", 400),
        ("/?cursor=-1", 400),
        ("/matches/ffffffffffff", 404),
        ("/.well-known/oauth-protected-resource", 404),
    ):
        assert server.http.get(server.url + path).status_code == status, path
