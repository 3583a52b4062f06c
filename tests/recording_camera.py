"""A camera that notes what it is told, and a way to wait for it."""

import threading
import time

from lockon.ptz.camera import STILL


class RecordingCamera:
    """A move takes effect once `gate` is open. Each call first raises what is next in its list of errors."""

    def __init__(self):
        self.velocity, self.moves, self.stops, self.closed = STILL, [], 0, False
        self.move_errors, self.stop_errors, self.home_errors, self.homes = [], [], [], []
        self.gate, self.entered = threading.Event(), threading.Event()
        self.gate.set()

    def move(self, velocity):
        self.entered.set()
        self.gate.wait()
        if self.move_errors:
            raise self.move_errors.pop(0)
        self.velocity = velocity
        self.moves.append(velocity)

    def stop(self):
        if self.stop_errors:
            raise self.stop_errors.pop(0)
        self.velocity = STILL
        self.stops += 1

    def go_home(self, preset):
        if self.home_errors:
            raise self.home_errors.pop(0)
        self.homes.append(preset)

    def close(self):
        self.closed = True


def eventually(condition, *, repeating=lambda: None):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        repeating()
        time.sleep(0.005)
