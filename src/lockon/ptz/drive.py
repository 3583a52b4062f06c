"""Pass commands to a camera without waiting for it, and stop it when they no longer come."""

import atexit
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import NamedTuple, Self

from lockon.errors import LockonError, UsageError
from lockon.ptz.camera import STILL, Camera, Velocity
from lockon.signals import ENDING

HOLD = 0.35  # s that a command lasts: a late repeat at 4 Hz survives, and the stop still lands within 0.5 s
REFRESH = 0.4  # s between repeats of an unchanged move, well inside the time-out that the camera is given
SPACING = 0.05  # s between moves at least; cameras queue what they cannot keep up with
RETRY = 0.25  # s of rest after a failure
SIMILAR = 0.05  # a relative change of speed that is not worth a request
TICK = 0.02  # s between looks at the clock, since a command expires without an event


class _Command(NamedTuple):
    velocity: Velocity = STILL
    time: float = -math.inf

    def in_force(self) -> Velocity:
        return self.velocity if time.monotonic() - self.time < HOLD else STILL


class Drive:
    """Owns `camera`. Only `close` waits for it, and for at most `patience` seconds.

    Moves and stops have a thread each, so that a slow move cannot hold up a stop: the camera must accept
    `stop` during `move`. The first request is a stop, which shows whether the camera answers.
    """

    def __init__(self, camera: Camera, *, patience: float = 5.0) -> None:
        self._camera = camera
        self._patience = patience
        self._changed = threading.Condition()
        self._automatic = self._manual = self._sent = _Command()
        self._move_fault: str | None = None
        self._stop_fault: str | None = None
        self._move_in_flight = self._stop_in_flight = False
        self._stop_owed = True
        self._resting = False  # after a failed move, when the camera may still be running at an older velocity
        self._ending = self._closed = False
        for loop in (self._send_moves, self._send_stops):
            threading.Thread(target=loop, name="lockon-ptz", daemon=True).start()
        atexit.register(self.close)

    def steer(self, velocity: Velocity) -> None:
        """The automatic command. Give it on every frame: it lapses after `HOLD` seconds."""
        with self._changed:
            self._automatic = _command(velocity)
            self._changed.notify_all()

    def manual(self, velocity: Velocity) -> None:
        """The operator's command, which overrides `steer`. Repeat it every 0.25 s; `STILL` hands back."""
        with self._changed:
            self._manual = _command(velocity)
            self._changed.notify_all()

    def halt(self) -> None:
        """Drop both commands. The camera stands until the next one."""
        with self._changed:
            self._automatic = self._manual = _Command()
            self._changed.notify_all()

    @property
    def applied(self) -> Velocity:
        """The command in force; `STILL` while the camera is at fault."""
        return STILL if self.fault else self._wanted()

    @property
    def manual_active(self) -> bool:
        return self._manual.in_force() != STILL

    @property
    def fault(self) -> str | None:
        """What is wrong with the camera, in one line that is safe to show. It stays readable after `close`."""
        return self._stop_fault or self._move_fault

    def close(self) -> None:
        """Stop the camera for good and close it."""
        with self._changed:
            self._ending = True
            self._changed.notify_all()
            if not self._changed.wait_for(lambda: self._closed or self._stands(), self._patience):
                self._stop_fault = self._stop_fault or "the camera did not confirm that it stopped"
            if self._closed:
                return
            self._closed = True
        atexit.unregister(self.close)
        self._camera.close()

    @contextmanager
    def closing_on_signals(self) -> Iterator[Self]:
        """Have each signal that ends a program stop the camera before it takes its usual course. Main thread only."""

        def handle(number: int, frame: FrameType | None) -> None:
            self.close()
            if callable(handler := previous[number]):
                handler(number, frame)
            else:
                raise SystemExit(128 + number)

        previous = {int(number): signal.getsignal(number) for number in ENDING}
        try:
            for number, handler in previous.items():
                if handler != signal.SIG_IGN:
                    signal.signal(number, handle)
            yield self
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wanted(self) -> Velocity:
        if self._ending:
            return STILL
        manual = self._manual.in_force()
        return manual if manual != STILL else self._automatic.in_force()

    def _stands(self) -> bool:
        return not (self._stop_owed or self._stop_in_flight or self._move_in_flight)

    def _send_moves(self) -> None:
        while (velocity := self._next_move()) is not None:
            fault = _attempt(partial(self._camera.move, velocity))
            with self._changed:
                self._move_in_flight = False
                self._stop_owed = True  # again, since this move may have landed after a stop that overtook it
                self._move_fault = fault
                self._resting = fault is not None
                if fault is None:
                    self._stop_fault = None
                else:
                    self._sent = _Command()
                self._changed.notify_all()
            time.sleep(RETRY if fault else max(0.0, self._sent.time + SPACING - time.monotonic()))

    def _next_move(self) -> Velocity | None:
        """Wait until a move is due; None once closed."""
        with self._changed:
            self._resting = False
            while not self._closed:
                wanted, now = self._wanted(), time.monotonic()
                if wanted != STILL and (now - self._sent.time >= REFRESH or _differ(wanted, self._sent.velocity)):
                    self._sent = _Command(wanted, now)
                    self._move_in_flight = self._stop_owed = True
                    return wanted
                self._changed.wait(TICK)
        return None

    def _send_stops(self) -> None:
        while self._next_stop():
            fault = _attempt(self._camera.stop)
            with self._changed:
                self._stop_in_flight = False
                if fault:
                    self._stop_owed = True
                else:
                    self._sent = _Command(STILL, self._sent.time)  # this stop may have undone a newer move
                    if self._stop_fault:  # the camera is back
                        self._move_fault = None
                self._stop_fault = fault
                self._changed.notify_all()
            if fault:
                time.sleep(RETRY)

    def _next_stop(self) -> bool:
        """Wait until a stop is due; False once closed."""
        with self._changed:
            while not self._closed:
                if self._stop_owed and (self._resting or self._wanted() == STILL):
                    self._stop_owed, self._stop_in_flight = False, True
                    return True
                self._changed.wait(TICK)
        return False


def _command(velocity: Velocity) -> _Command:
    if not all(map(math.isfinite, velocity)):
        raise UsageError(f"a velocity must be finite, not {tuple(velocity)}")
    return _Command(Velocity(*(min(1.0, max(-1.0, float(speed))) for speed in velocity)), time.monotonic())


def _differ(first: Velocity, second: Velocity) -> bool:
    """Relative, because at long zoom the whole of tracking happens at small speeds."""
    return not all(math.isclose(a, b, rel_tol=SIMILAR) for a, b in zip(first, second, strict=True))


def _attempt(request: Callable[[], None]) -> str | None:
    """The fault, if any. Nothing may end the thread that has to stop the camera."""
    try:
        request()
    except LockonError as error:
        return str(error)
    except Exception as error:
        return f"the camera failed with {type(error).__name__}"  # a foreign message might hold a password
    return None
