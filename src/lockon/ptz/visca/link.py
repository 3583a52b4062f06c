"""Getting one VISCA message to a camera, and knowing that it arrived. Not for use by two threads at once."""

import struct
import time
from collections import deque
from collections.abc import Callable, Iterator

from lockon.ptz.visca.wires import Wire

ANSWER_WITHIN = 0.1  # seconds; a camera acknowledges within a few frames
_LATEST_ANSWER = 1.5  # seconds after which a missing answer is no longer expected
_HEADER = struct.Struct(">HHI")  # the payload's type and length, and a sequence number
_COMMAND, _INQUIRY, _CONTROL = 0x0100, 0x0110, 0x0200
_RESET, _WRONG_NUMBER = b"\x01", b"\x0f\x01"
_END = b"\xff"
_ACKNOWLEDGED, _COMPLETED, ERROR = 4, 5, 6  # the high half of a reply's second byte
_PASSING_ERRORS = (0x03, 0x04, 0x05)  # the buffer is full; an earlier command was cancelled, or could not be


def kind_of(reply: bytes) -> int:
    return reply[1] >> 4


class Link:
    """VISCA as on a serial line. Its answers do not say which message they belong to."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._unread = b""
        self._acknowledges = False  # some cameras send only the completion
        self._unanswered: deque[float] = deque(maxlen=4)

    def ask(
        self, message: bytes, tries: int, *, certain: bool = False, outdated: Callable[[], bool] = lambda: False
    ) -> bytes | None:
        """The camera's acknowledgement, answer or error; `None` if there was none, or the message became `outdated`.

        To be `certain`, it is repeated until there are more answers than earlier messages could account for.
        """
        strays = self._begin()
        needed = 1 + certain * strays
        while tries and not outdated():
            if reply := self._exchange(message):
                needed -= 1
                if not needed:
                    return reply
            else:
                tries -= 1
                self._unanswered.append(time.monotonic())
        if not tries:
            self._start_afresh()
        return None

    def close(self) -> None:
        self._wire.close()

    def _begin(self) -> int:
        """Of a new message. Returns how many answers to earlier ones might yet be taken for its own."""
        return sum(time.monotonic() - moment < _LATEST_ANSWER for moment in self._unanswered)

    def _start_afresh(self) -> None:
        """A camera that has restarted knows neither our connection nor our numbers."""
        self._wire.close()
        self._unread = b""

    def _exchange(self, message: bytes) -> bytes | None:
        try:
            self._send(message)
            return next((reply for reply in self._replies(ANSWER_WITHIN) if self._answers(reply, message)), None)
        except OSError:
            self._start_afresh()
            return None

    def _send(self, message: bytes) -> None:
        deque(self._replies(0), 0)
        self._wire.send(message)

    def _replies(self, seconds: float) -> Iterator[bytes]:
        for data in self._arrivals(seconds):
            *replies, self._unread = (self._unread + data).split(_END)
            yield from replies

    def _arrivals(self, seconds: float) -> Iterator[bytes]:
        deadline = time.monotonic() + seconds
        while (data := self._wire.receive(deadline - time.monotonic())) is not None:
            yield data
            if time.monotonic() > deadline + ANSWER_WITHIN:  # whatever is there does not stop talking
                return

    def _answers(self, reply: bytes, message: bytes) -> bool:
        if len(reply) < 2 or reply[0] & 0x8F != 0x80:
            return False
        if kind_of(reply) == ERROR:
            return len(reply) > 2 and reply[2] not in _PASSING_ERRORS
        if _is_inquiry(message):
            return kind_of(reply) == _COMPLETED and len(reply) > 2
        self._acknowledges |= kind_of(reply) == _ACKNOWLEDGED
        return len(reply) == 2 and kind_of(reply) == (_ACKNOWLEDGED if self._acknowledges else _COMPLETED)


class NumberedLink(Link):
    """Sony's framing. A repeat gets a new number: all our messages may be done twice, and the answer is then plain."""

    _number: int | None = None  # the latest; `None` until the camera's count has been reset
    _awaited = 0  # the first number of the present message

    def _begin(self) -> int:
        self._awaited = (self._number or 0) + 1
        return 0

    def _start_afresh(self) -> None:
        super()._start_afresh()
        self._number = None

    def _send(self, message: bytes) -> None:
        if self._number is None or self._number == 0xFFFFFFFF:
            self._wire.send(_HEADER.pack(_CONTROL, len(_RESET), 0) + _RESET)
            any(data[_HEADER.size :] == _RESET for data in self._arrivals(ANSWER_WITHIN))  # not every camera answers
            self._number, self._awaited = 0, 1
        self._number += 1
        kind = _INQUIRY if _is_inquiry(message) else _COMMAND
        self._wire.send(_HEADER.pack(kind, len(message), self._number) + message)

    def _replies(self, seconds: float) -> Iterator[bytes]:
        for data in self._arrivals(seconds):
            payload = data[_HEADER.size :]
            if payload == _WRONG_NUMBER:
                self._number = None
                return
            if payload and self._awaited <= _HEADER.unpack_from(data)[2] <= (self._number or 0):
                yield from payload.split(_END)


def _is_inquiry(message: bytes) -> bool:
    return message[1] == 0x09
