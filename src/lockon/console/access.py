"""Who may use the console: the right Host, the page's own Origin, and off loopback the token."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass, field
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_TOKEN_BYTES = 24
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    host: str
    token: str | None = field(default=None, repr=False)

    @classmethod
    def for_host(cls, host: str, token: str | None = None) -> Access:
        """Makes up a token if `host` needs one and none is given."""
        return cls(host, token or (None if _is_loopback(host) else secrets.token_urlsafe(_TOKEN_BYTES)))

    def link(self, port: int) -> str:
        address = _address(self.host)
        name = socket.gethostname() if address and address.is_unspecified else self.host
        query = f"?token={quote(self.token, safe='')}" if self.token else ""
        return f"http://{f'[{name}]' if ':' in name else name}:{port}/{query}"

    def answers_to(self, host_header: str) -> bool:
        """Other names are refused because a foreign site can point its own name at this machine."""
        name = (host_header if host_header.endswith("]") else host_header.rsplit(":", 1)[0]).strip("[]").lower()
        if _is_loopback(name):
            return True
        if _is_loopback(self.host):
            return False
        return _address(name) is not None or name in (self.host.lower(), socket.gethostname().lower())


class Guard:
    """Middleware that applies `access` to every request and WebSocket."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        if reason := self._refusal(request):
            refusal = WebSocketClose() if scope["type"] == "websocket" else PlainTextResponse(reason, 403)
            await refusal(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if token := self._access.token:
                    cookie = f"{_cookie_name(request)}={quote(token, safe='')}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        await self._app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._access.answers_to(host):
            return "lockon does not answer to this host name. Open the link that it printed."
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            return "lockon takes no requests from other pages."
        if token := self._access.token:
            scheme, _, in_header = request.headers.get("authorization", "").partition(" ")
            given = request.query_params.get("token") or in_header * (scheme.lower() == "bearer")
            offered = quote(given, safe="") or request.cookies.get(_cookie_name(request), "")
            if not secrets.compare_digest(offered.encode(), quote(token, safe="").encode()):
                return "This console needs its token. Open the link that lockon printed."
        return None


def _cookie_name(request: HTTPConnection) -> str:
    """Cookies ignore ports, so two consoles on one machine would overwrite each other's."""
    return f"lockon-{request.scope['server'][1]}"


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"
