import mimetypes
from http.client import HTTPConnection

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from lockon.console.access import Access


def get(served, path="/", **headers):
    connection = HTTPConnection("127.0.0.1", served.port, timeout=10)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


def socket_opens(served, **headers):
    try:
        with connect(served.socket, additional_headers=headers, proxy=None) as socket:
            return "pulse" in socket.recv(10)
    except InvalidStatus:
        return False


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_loopback_needs_no_token(host):
    assert Access.for_host(host).token is None


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "studio.example"])
def test_any_other_address_gets_a_fresh_token_in_its_link(host):
    access = Access.for_host(host, "")
    assert len(access.token) >= 32 and access.token != Access.for_host(host).token
    assert access.link(80).endswith(f"?token={access.token}")


def test_host_names():
    local, shared = Access("127.0.0.1"), Access("studio.example", "secret")
    assert all(map(local.answers_to, ["localhost:80", "[::1]:80", "[::1]", "127.0.0.1"]))
    assert not any(map(local.answers_to, ["", "localhost.example:80", "127.0.0.1.example", "192.0.2.7:80"]))
    assert shared.answers_to("studio.example:80") and shared.answers_to("192.0.2.7:80")
    assert not shared.answers_to("other.example:80")


def test_host_and_origin_are_checked_on_the_page_and_the_socket(console, short_clip):
    served = console(short_clip)
    assert "default-src 'self'" in get(served).headers["Content-Security-Policy"]
    assert get(served, Host="other.example").status == 403
    assert socket_opens(served, Origin=served.url.rstrip("/"))
    for origin in ("http://other.example", "http://127.0.0.1", "null"):
        assert get(served, Origin=origin).status == 403
        assert not socket_opens(served, Origin=origin)


def test_the_token_guards_everything_and_becomes_a_cookie(console, short_clip):
    served = console(short_clip, access=Access("127.0.0.1", "sé; cret"))
    for path in ("/", "/live.js", "/recordings/a.csv", "/?token=wrong", "/?token=%C3%A9"):
        refused = get(served, path)
        assert refused.status == 403 and "Set-Cookie" not in refused.headers
    assert not socket_opens(served)
    cookie = get(served, "/?token=s%C3%A9%3B%20cret").headers["Set-Cookie"].split(";")[0]
    assert get(served, "/live.js", Cookie=cookie).status == 200
    assert socket_opens(served, Cookie=cookie)


def test_only_recordings_can_be_downloaded(console, short_clip):
    served = console(short_clip)
    served.desk.folder.mkdir()
    (served.desk.folder / "notes.csv").write_text("private")
    assert get(served, "/recordings/notes.csv").status == 404


def test_the_page_has_its_own_types_whatever_the_system_says(console, rig, monkeypatch):
    """Windows takes them from its registry, which any installer may have changed."""
    mimetypes.init()
    types = {
        "live.html": "text/html",
        "live.js": "text/javascript",
        "live.css": "text/css",
        "icon.svg": "image/svg+xml",
    }
    for name in types:
        monkeypatch.setitem(mimetypes.types_map, "." + name.split(".")[1], "text/plain")
    assert mimetypes.guess_type("live.js")[0] == "text/plain"
    served = console(rig)
    assert {name: get(served, "/" + name).getheader("Content-Type").split(";")[0] for name in types} == types
