"""Bytes to and from a camera, by UDP or TCP. Each connects on first use, and any failure is an `OSError`."""

import select
import socket
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

_CONNECT_WITHIN = 1.2  # seconds; time for a lost first packet to be sent again
_LONGEST = 4096


class Wire(ABC):
    def __init__(self, host: str, port: int) -> None:
        self._place = host, port
        self._socket: socket.socket | None = None

    def send(self, data: bytes) -> None:
        self._socket = self._socket or self._open()
        self._write(self._socket, data)

    def receive(self, seconds: float) -> bytes | None:
        """`None` if nothing comes in that time."""
        if self._socket and select.select([self._socket], [], [], max(seconds, 0))[0]:
            return self._read(self._socket)
        return None

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    @abstractmethod
    def _open(self) -> socket.socket: ...

    @abstractmethod
    def _write(self, line: socket.socket, data: bytes) -> None: ...

    @abstractmethod
    def _read(self, line: socket.socket) -> bytes: ...


class Datagrams(Wire):
    _camera: tuple[Any, ...]

    def _open(self) -> socket.socket:
        """Some cameras answer to their own port's number, whichever one the command came from."""
        found = socket.getaddrinfo(*self._place, type=socket.SOCK_DGRAM)
        family, kind, _, _, self._camera = min(found, key=lambda each: each[0] != socket.AF_INET)
        with socket.socket(family, kind) as probe:
            probe.connect(self._camera)
            here, _, *scope = probe.getsockname()
        line = socket.socket(family, kind)
        if here != self._camera[0]:
            with suppress(OSError):  # another controller on this machine has it
                line.bind((here, self._place[1], *scope))
                return line
        line.bind((here, 0, *scope))
        return line

    def _write(self, line: socket.socket, data: bytes) -> None:
        line.sendto(data, self._camera)

    def _read(self, line: socket.socket) -> bytes:
        data, sender = line.recvfrom(_LONGEST)
        return data if sender[0] == self._camera[0] else b""


class Stream(Wire):
    def _open(self) -> socket.socket:
        line = socket.create_connection(self._place, _CONNECT_WITHIN)
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return line

    def _write(self, line: socket.socket, data: bytes) -> None:
        line.sendall(data)

    def _read(self, line: socket.socket) -> bytes:
        if not (data := line.recv(_LONGEST)):
            raise ConnectionResetError
        return data
