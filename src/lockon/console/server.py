"""The page, its WebSocket and its downloads, served by uvicorn."""

import mimetypes
import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException, WebSocket
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from lockon.console.access import Access, Guard
from lockon.console.api import api_for
from lockon.console.desk import Desk
from lockon.console.station import Station
from lockon.console.viewer import Viewer
from lockon.errors import LockonError

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_LONGEST_COMMAND = 4096  # bytes
_GRACE = 1  # seconds that a stalled viewer may hold up the exit


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such host"
        raise LockonError(f"cannot listen on {host} port {port}: {reason}") from None


@contextmanager
def serving(desk: Desk, access: Access, listener: socket.socket) -> Iterator[Callable[[float], None]]:
    """Gives a function that waits while the server runs, or raises `TimeoutError` after so many seconds.

    The server has its own thread: on the main one it would hold back the signals that must stop the camera.
    """
    server = _server(desk, access)
    with ThreadPoolExecutor(1, thread_name_prefix="lockon-server") as thread:
        try:
            yield thread.submit(server.run, [listener]).result
        finally:
            server.should_exit = True


def _server(desk: Desk, access: Access) -> uvicorn.Server:
    for suffix, kind in _TYPES.items():  # Windows' registry may say otherwise, and a browser then refuses the file
        mimetypes.add_type(kind, suffix)
    app = FastAPI(openapi_url=None)

    @app.websocket("/socket")
    async def attend(page: WebSocket) -> None:
        await Viewer(page, desk).attend()

    @app.get("/recordings/{name}")
    def download(name: str) -> FileResponse:
        if not ((path := desk.file(name)) and path.is_file()):
            raise HTTPException(404)
        return FileResponse(path, filename=name)

    @app.get("/")
    def show() -> FileResponse:
        return FileResponse(_PAGE / desk.page)

    if isinstance(desk, Station):
        app.include_router(api_for(desk))
    app.mount("/", StaticFiles(directory=_PAGE))
    config = uvicorn.Config(
        Guard(app, access),
        lifespan="off",
        log_level="error",  # requests are not logged, since the first holds the token
        ws_max_size=_LONGEST_COMMAND,
        ws_per_message_deflate=False,  # JPEG does not shrink
        timeout_graceful_shutdown=_GRACE,
    )
    return uvicorn.Server(config)
