import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from hornbook.web.guard import Access, Guard

TOKEN = "a-token-of-enough-letters"
OWN = "127.0.0.1:8000"


async def echo(request):
    return PlainTextResponse(await request.body())


async def greet(websocket):
    await websocket.accept()
    await websocket.send_text("hello")
    await websocket.close()


def client(host="127.0.0.1", token=None, tickets=()):
    app = Starlette(routes=[Route("/", echo, methods=["GET", "POST"]), WebSocketRoute("/ws", greet)])
    return TestClient(Guard(app, Access(host, 8000, token, most_bytes=100, tickets=set(tickets))), f"http://{OWN}")


@pytest.mark.parametrize("host", [OWN, "localhost:8000", "LOCALHOST", "[::1]:8000"])
def test_the_loopback_address_is_answered_by_any_of_its_names(host):
    response = client().get("/", headers={"host": host, "origin": f"http://{host}"})
    assert response.status_code == 200
    assert "default-src 'self'" in response.headers["content-security-policy"]


@pytest.mark.parametrize(
    "headers",
    [{"host": host} for host in ("example.test", "localhost.example.test", "192.0.2.1", "x@localhost", "[", "")]
    + [{"origin": origin} for origin in ("http://example.test", "null", "http://127.0.0.1:8001", f"http://{OWN}.test")],
)
def test_a_foreign_host_or_origin_is_refused_on_websockets_too(headers):
    assert client().post("/", headers=headers).status_code == 403
    with pytest.raises(WebSocketDisconnect), client().websocket_connect(f"ws://{OWN}/ws", headers=dict(headers)):
        pass


def test_a_server_for_others_goes_by_any_address_but_not_by_any_name():
    caller = client("0.0.0.0", TOKEN)
    assert caller.get(f"/?token={TOKEN}", headers={"host": "192.0.2.1:8000"}).status_code == 200
    assert caller.get(f"/?token={TOKEN}", headers={"host": "example.test:8000"}).status_code == 403


def test_the_token_is_needed_and_a_browser_shows_it_only_once():
    browser = client(token=TOKEN)
    for address in ("/", "/?token=", "/?token=wrong", "/?token=密码"):
        assert browser.get(address).status_code == 401
    with pytest.raises(WebSocketDisconnect), browser.websocket_connect(f"ws://{OWN}/ws"):
        pass
    assert browser.get("/", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert not browser.cookies
    assert "HttpOnly" in browser.get(f"/?token={TOKEN}").headers["set-cookie"]
    assert browser.get("/").status_code == 200
    with browser.websocket_connect(f"ws://{OWN}/ws") as websocket:
        assert websocket.receive_text() == "hello"


def test_a_ticket_opens_one_browser_once():
    browser = client(token=TOKEN, tickets=["a-ticket"])
    assert browser.get("/?token=a-ticket", headers={"origin": "http://example.test"}).status_code == 403
    assert browser.get("/?token=a-ticket").status_code == 200
    assert browser.get("/").status_code == 200
    browser.cookies.clear()
    assert browser.get("/?token=a-ticket").status_code == 401


@pytest.mark.parametrize("site", ["same-site", "cross-site"])
def test_another_site_may_link_to_a_page_but_may_not_load_it(site):
    def status(destination):
        return client().get("/", headers={"sec-fetch-site": site, "sec-fetch-dest": destination}).status_code

    assert [status(each) for each in ("document", "image", "script", "iframe", "empty")] == [200, 403, 403, 403, 403]


def test_a_tab_with_an_old_token_gets_a_page_in_both_languages():
    response = client(token=TOKEN).get("/", headers={"accept": "text/html", "cookie": "hornbook-token-8000=old"})
    assert (response.status_code, response.headers["content-type"]) == (401, "text/html; charset=utf-8")
    assert "needs its token" in response.text
    assert "令牌" in response.text


def test_a_large_body_is_refused_whether_or_not_it_states_its_length():
    assert client().post("/", content=b"x" * 100).status_code == 200
    assert client().post("/", content=b"x" * 101).status_code == 413
    assert client().post("/", content=iter([b"x" * 60] * 2)).status_code == 413
