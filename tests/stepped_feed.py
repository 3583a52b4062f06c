"""A live console that a test moves on frame by frame."""

import threading

from pointing import until

from lockon.box import iou
from lockon.console.feeds import Feed


class SteppedFeed(Feed):
    """A live source that gives a frame for each `steps.release()`."""

    def __init__(self, scene):
        super().__init__("steps", scene.fps)
        self.steps, self._scene, self._closed = threading.Semaphore(), scene, False

    def frames(self):
        for frame in self._scene.frames():
            self.steps.acquire()
            if self._closed:
                return
            yield frame

    def close(self):
        self._closed = True
        self.steps.release()


def play(served, feed, frames):
    for _ in range(frames):
        shot = served.desk.shot
        feed.steps.release()
        until(lambda shot=shot: served.desk.shot is not shot)


def holds(served, box):
    held = served.desk.shot.result.box
    return held and iou(held, box) > 0.5
