"""A `Camera` behind VISCA over IP on loopback, in any of its three forms, on a network that may lose packets."""

import random
import select
import socket
import struct
import threading
from contextlib import suppress

from lockon.ptz.camera import STILL

SCHEMES = ("visca", "visca+udp", "visca+tcp")
DONE = [b"\x90\x41\xff", b"\x90\x51\xff"]
SYNTAX_ERROR, BUFFER_FULL, NOT_EXECUTABLE = [b"\x90\x60\x02\xff"], [b"\x90\x60\x03\xff"], [b"\x90\x61\x41\xff"]


class ViscaEndpoint:
    """`heard` lists each message as it arrived. The attributes of the class are its switches."""

    loss = 0.0  # share of packets that vanish, each way
    has_zoom = True
    acknowledges = True  # or else sends only the completion
    answers_to_own_port = False
    asleep = False
    busy_for = 0  # commands

    def __init__(self, camera, scheme, host="127.0.0.1", **switches):
        vars(self).update(switches)
        self.camera, self.scheme, self.heard, self.luck = camera, scheme, [], random.Random(0)
        self.velocity, self.number, self.peers = STILL, 0, []
        self._socket = socket.socket(type=socket.SOCK_STREAM if scheme == "visca+tcp" else socket.SOCK_DGRAM)
        self._socket.bind((host, 0))
        if scheme == "visca+tcp":
            self._socket.listen()
        self.port = self._socket.getsockname()[1]
        self.url = f"{scheme}://{host}:{self.port}"
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()
        for each in (self._socket, *self.peers):
            each.close()

    def _serve(self):
        while not self._ended.is_set():
            for ready in select.select([self._socket, *self.peers], [], [], 0.02)[0]:
                if self.scheme != "visca+tcp":
                    data, (host, port) = ready.recvfrom(100)
                    for reply in self._over_network(data):
                        ready.sendto(reply, (host, self.port if self.answers_to_own_port else port))
                elif ready is self._socket:
                    self.peers.append(ready.accept()[0])
                else:
                    self._serve_peer(ready)

    def _serve_peer(self, peer):
        with suppress(ConnectionError):
            if data := peer.recv(1000):
                for message in data.split(b"\xff")[:-1]:
                    replies = b"".join(self._over_network(message + b"\xff"))
                    peer.sendall(replies[:2]), peer.sendall(replies[2:])  # a stream has no edges
                return
        self.peers.remove(peer)
        peer.close()

    def _over_network(self, data):
        if self.luck.random() < self.loss:
            return []
        self.heard.append(data)
        replies = self._unframed(data) if self.scheme == "visca" else self._obey(data)
        return [reply for reply in replies if self.luck.random() >= self.loss]

    def _unframed(self, data):
        (kind, length, number), payload = struct.unpack(">HHI", data[:8]), data[8:]
        assert length == len(payload)
        if (kind, payload) == (0x0200, b"\x01"):
            self.number, kind, replies = 0, 0x0201, [b"\x01"]
        elif number <= self.number:
            kind, replies = 0x0200, [b"\x0f\x01"]
        else:
            assert kind == (0x0110 if payload[1] == 9 else 0x0100)
            self.number, kind, replies = number, 0x0111, self._obey(payload)
        return [struct.pack(">HHI", kind, len(reply), number) + reply for reply in replies]

    def _obey(self, message):
        if self.asleep:
            return NOT_EXECUTABLE
        if self.busy_for:
            self.busy_for -= 1
            return BUFFER_FULL
        match list(message):
            case [0x81, 1, 6, 1, pan, tilt, across, up, 0xFF] if 1 <= pan <= 0x18 and 1 <= tilt <= 0x14:
                self._run(pan=pan / 0x18 * {1: -1, 2: 1, 3: 0}[across], tilt=tilt / 0x14 * {1: 1, 2: -1, 3: 0}[up])
            case [0x81, 1, 4, 7, action, 0xFF] if self.has_zoom:
                self._run(zoom=(action % 16 + 1) / 8 * {0: 0, 2: 1, 3: -1}[action // 16])
            case [0x81, 1, 4, 0x3F, 2, preset, 0xFF]:
                self.camera.go_home(str(preset))
            case [0x81, 1, 6, 4, 0xFF]:
                self.camera.go_home(None)
            case [0x81, 1, 4, 0x47, 0, 0, 0, 0, 0xFF] if self.has_zoom:
                pass
            case [0x81, 9, 0, 2, 0xFF]:
                return [bytes.fromhex("90 50 00 01 05 13 01 00 02 FF")]
            case _:
                return SYNTAX_ERROR
        return DONE if self.acknowledges else DONE[1:]

    def _run(self, **speeds):
        self.velocity = self.velocity._replace(**speeds)
        self.camera.stop() if self.velocity == STILL else self.camera.move(self.velocity)
