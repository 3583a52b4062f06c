"""One open page. It gets the newest shot when it is ready for one, so a slow page only skips frames."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from lockon.console.commands import Next, Steer, parse_command
from lockon.console.desk import Desk
from lockon.errors import LockonError
from lockon.ptz.camera import STILL, Velocity

_STATUS_PERIOD = 0.1  # seconds between looks at the status while no frames come
_PULSE = 0.5  # seconds between signs of life, without which a page cannot tell a dead connection from a quiet one


class Viewer:
    def __init__(self, socket: WebSocket, desk: Desk) -> None:
        self._socket = socket
        self._desk = desk
        self._news = asyncio.Event()
        self._actions: asyncio.Queue[Callable[[], None]] = asyncio.Queue()
        self._notice: str | None = None
        self._ready = True
        self._steering = False

    async def attend(self) -> None:
        """Until the page goes away."""
        await self._socket.accept()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, self._news.set)
        self._desk.listeners.add(wake)
        self._desk.welcome()
        try:
            async with asyncio.TaskGroup() as tasks:
                for job in (self._listen, self._act, self._tell):
                    tasks.create_task(job())
        except* WebSocketDisconnect:
            pass
        finally:
            self._desk.listeners.discard(wake)
            if self._steering and self._desk.drive:
                self._desk.drive.halt()

    async def _listen(self) -> None:
        """Steering is passed on here, so that it never waits behind an action."""
        while (message := await self._socket.receive())["type"] != "websocket.disconnect":
            try:
                command = parse_command(message.get("text") or "", self._desk)
            except LockonError as error:
                self._notice = str(error)
                continue
            if isinstance(command, Next):
                self._ready = True
                self._news.set()
            elif not isinstance(command, Steer):
                self._actions.put_nowait(command)
            elif self._desk.drive:
                self._desk.drive.manual(Velocity(*command.velocity))
                self._steering = command.velocity != STILL
        raise WebSocketDisconnect

    async def _act(self) -> None:
        while True:
            action = await self._actions.get()
            try:
                await asyncio.to_thread(action)
            except (LockonError, OSError) as error:
                self._notice = str(error)
            self._news.set()

    async def _tell(self) -> None:
        sent_reports: list[dict[str, Any]] = []
        sent_shot, next_pulse = None, 0.0
        while True:
            self._news.clear()
            if time.monotonic() > next_pulse:
                next_pulse = time.monotonic() + _PULSE
                await self._socket.send_json({"pulse": True})
            for report in (reports := self._desk.reports()):
                if report not in sent_reports:
                    await self._socket.send_json(report)
            sent_reports = reports
            if self._notice:
                notice, self._notice = self._notice, None
                await self._socket.send_json({"notice": notice})
            if self._ready and (shot := self._desk.shot) and shot is not sent_shot:
                self._ready, sent_shot = False, shot
                await self._socket.send_bytes(await asyncio.to_thread(shot.packet))
            with suppress(TimeoutError):
                async with asyncio.timeout(_STATUS_PERIOD):
                    await self._news.wait()
