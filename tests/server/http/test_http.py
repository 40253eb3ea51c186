import pytest

from tests.support.processes import run

PATHS = ["/mcp", "/a2a", "/a2a/rest/message:send", "/api/list_matches"]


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


@pytest.mark.parametrize("path", ["/", "/static/arena.css", "/nowhere", "/matches/ffffffffffff"])
def test_a_page_loads_nothing_from_elsewhere_and_tells_nobody_its_address(server, path):
    headers = server.http.get(server.url + path, headers={"Accept": "text/html"}).headers
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert headers["referrer-policy"] == "no-referrer"


def test_a_browser_gets_an_error_as_a_page(server):
    page = server.http.get(f"{server.url}/matches/<b>ffffff", headers={"Accept": "text/html"})
    assert page.status_code == 404
    assert "There is no match &#39;&lt;b&gt;ffffff&#39;." in page.text


def test_scripts_call_the_same_operations_as_agents(server):
    opened = server.post("/api/open_second_price", json={"seats": ["invite", "truthful"]}).json()
    assert len(opened["invitations"]) == 1
    assert server.call("get_match", match_id=opened["match_id"])["status"] == "open"
    for path, body, cause in (
        ("/api/open_second_price", {"seats": ["nobody"]}, "unknown agent"),
        ("/api/open_sesame", {}, "unknown operation"),
        ("/api/list_matches", [], "one JSON object"),
    ):
        refused = server.post(path, json=body)
        assert refused.status_code == 400
        assert cause in refused.json()["error"]


def test_no_other_site_can_act_through_a_visitors_browser(server):
    form = {"Content-Type": "text/plain"}
    assert server.post("/api/open_second_price", json={}, headers=form).status_code == 403
    for sender in ("same-site", "cross-site"):
        headers = {"Origin": "http://localhost:1", "Sec-Fetch-Site": sender}
        for path in ("/api/open_second_price", "/mcp", "/a2a", "/a2a/rest/message:send"):
            assert server.post(path, json={}, headers=headers).status_code == 403
        assert server.http.get(server.url, headers={"Sec-Fetch-Site": sender}).status_code == 200
    assert server.http.get(f"{server.url}/api/open_second_price").status_code == 405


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
