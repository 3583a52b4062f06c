"""Pass commands to a camera without waiting for it, and stop it when they no longer come."""

import atexit
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import NamedTuple, Self

from lockon.errors import LockonError, UsageError
from lockon.ptz.camera import STILL, Camera, CameraRefusal, HomingCamera, Velocity
from lockon.signals import ENDING, FATAL, SUSPENDING

HOLD = 0.35  # s that a command lasts: a late repeat at 4 Hz survives, and the stop still lands within 0.5 s
REFRESH = 0.4  # s between repeats of an unchanged move, well inside the time-out that the camera is given
SPACING = 0.05  # s between moves at least; cameras queue what they cannot keep up with
RETRY = 0.25  # s of rest after a failure
SIMILAR = 0.05  # a relative change of speed that is not worth a request
TICK = 0.02  # s between looks at the clock, since a command expires without an event
_BRIEFLY = 1.0  # s to wait at the end for a camera that we have never moved


class _Command(NamedTuple):
    velocity: Velocity = STILL
    time: float = -math.inf

    def in_force(self) -> Velocity:
        return self.velocity if time.monotonic() - self.time < HOLD else STILL


class _Errand(NamedTuple):
    preset: str | None
    outcome: Future[None]


class Drive:
    """Owns `camera`. Only `close` waits for it, and for at most `patience` seconds.

    Moves and stops have a thread each, so that a slow move cannot hold up a stop: the camera must accept
    `stop` during `move`. The first request is a stop, which shows whether the camera answers.
    """

    def __init__(self, camera: Camera, *, patience: float = 8.0) -> None:
        self._camera = camera
        self._patience = patience
        self._changed = threading.Condition()
        self._automatic = self._manual = self._sent = _Command()
        self._move_fault: str | None = None
        self._stop_fault: str | None = None
        self._move_in_flight = self._stop_in_flight = False
        self._stop_owed = True
        self._resting = False  # after a failed move, when the camera may still be running at an older velocity
        self._errand: _Errand | None = None
        self._has_moved = self._suspended = self._ending = self._closed = False
        for loop in (self._send_moves, self._send_stops):
            threading.Thread(target=loop, name="lockon-ptz", daemon=True).start()
        atexit.register(self.close)

    def steer(self, velocity: Velocity) -> None:
        """The automatic command. Give it on every frame: it lapses after `HOLD` seconds."""
        with self._changed:
            self._automatic = _command(velocity)
            self._changed.notify_all()

    def manual(self, velocity: Velocity) -> None:
        """The operator's command, which overrides `steer`. Repeat it every 0.25 s; `STILL` hands back.

        A zoom alone leaves pan and tilt to `steer`.
        """
        with self._changed:
            self._manual = _command(velocity)
            self._changed.notify_all()

    def go_home(self, preset: str | None = None) -> Future[None]:
        """Done once the camera has set off, or has refused. Until then it is tried again, unless a move cancels it."""
        with self._changed:
            self.halt()
            self._drop_errand()
            self._errand = _Errand(preset, Future())
            return self._errand.outcome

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
    def by_hand(self) -> Velocity:
        """The operator's command in force."""
        return self._manual.in_force()

    @property
    def manual_active(self) -> bool:
        return self.by_hand != STILL

    @property
    def fault(self) -> str | None:
        """What is wrong with the camera, in one line that is safe to show. It stays readable after `close`."""
        return self._stop_fault or self._move_fault

    def close(self) -> None:
        """Stop the camera for good and close it."""
        with self._changed:
            self._ending = True
            self._drop_errand()
            self._await_standstill()
            if self._closed:
                return
            self._closed = True
        atexit.unregister(self.close)
        self._camera.close()

    @contextmanager
    def closing_on_signals(self) -> Iterator[Self]:
        """Have each signal that ends a program stop the camera before it takes its usual course. Main thread only.

        Ctrl-Z stops it too, for as long as the program is suspended.
        """

        def handle(number: int, frame: FrameType | None) -> None:
            self.close()
            if callable(handler := previous[number]):
                handler(number, frame)
            else:
                raise SystemExit(128 + number)

        def suspend(number: int, frame: FrameType | None) -> None:
            with self._changed:
                self._suspended = True
                self._await_standstill()
            if callable(handler := previous[number]):
                handler(number, frame)
            else:
                os.kill(os.getpid(), signal.SIGSTOP)
            self._suspended = False

        unclaimed = [number for number in (*FATAL, *SUSPENDING) if _is_unclaimed(number)]
        previous = {int(number): signal.getsignal(number) for number in (*ENDING, *unclaimed)}
        try:
            for number, handler in previous.items():
                if handler != signal.SIG_IGN:
                    signal.signal(number, suspend if number in SUSPENDING else handle)
            yield self
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wanted(self) -> Velocity:
        if self._ending or self._suspended:
            return STILL
        return self._automatic.in_force().overridden_by(self.by_hand)

    def _await_standstill(self) -> None:
        self._stop_owed |= self._has_moved  # it may be on its way home
        self._changed.notify_all()
        patience = self._patience if self._has_moved else min(self._patience, _BRIEFLY)
        if not self._changed.wait_for(lambda: self._closed or self._stands(), patience):
            self._stop_fault = self._stop_fault or "the camera did not confirm that it stopped"

    def _drop_errand(self) -> None:
        if self._errand:
            self._errand.outcome.cancel()
        self._errand = None

    def _stands(self) -> bool:
        return not (self._stop_owed or self._stop_in_flight or self._move_in_flight)

    def _send_moves(self) -> None:
        while (job := self._next_move()) is not None:
            moving = isinstance(job, Velocity)
            fault = _attempt(partial(self._camera.move, job) if isinstance(job, Velocity) else partial(self._run, job))
            with self._changed:
                self._move_in_flight = False
                # Again, since this move may have landed after a stop that overtook it.
                self._stop_owed |= moving or self._ending
                self._move_fault = fault
                self._resting = fault is not None
                if fault is None:
                    self._stop_fault = None
                else:
                    self._sent = _Command()
                self._changed.notify_all()
            time.sleep(RETRY if fault else max(0.0, self._sent.time + SPACING - time.monotonic()))

    def _run(self, errand: _Errand) -> None:
        refusal = None
        try:
            if not isinstance(self._camera, HomingCamera):
                raise CameraRefusal("the camera has no presets")
            self._camera.go_home(errand.preset)
        except CameraRefusal as error:
            refusal = error
        with self._changed:
            if self._errand is errand:
                self._errand = None
                errand.outcome.set_exception(refusal) if refusal else errand.outcome.set_result(None)

    def _next_move(self) -> Velocity | _Errand | None:
        """Wait until a move or an errand is due; None once closed."""
        with self._changed:
            self._resting = False
            while not self._closed:
                wanted, now = self._wanted(), time.monotonic()
                if wanted != STILL and (now - self._sent.time >= REFRESH or _differ(wanted, self._sent.velocity)):
                    self._sent = _Command(wanted, now)
                    self._move_in_flight = self._stop_owed = self._has_moved = True
                    self._drop_errand()
                    return wanted
                if self._errand and self._stands() and not self._suspended:  # a later stop would end the journey
                    self._move_in_flight = self._has_moved = True
                    return self._errand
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


def _is_unclaimed(number: int) -> bool:
    """By all but other drives."""
    handler = signal.getsignal(number)
    return handler == signal.SIG_DFL or getattr(handler, "__module__", None) == __name__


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
