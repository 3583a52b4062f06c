"""The live source's logic, on feeds that the tests control."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count

import cv2
import numpy as np
import pytest

import lockon
from lockon.errors import SourceError
from lockon.media import feeds
from lockon.media.feeds import Picture
from lockon.media.live import LiveSource, Timeline
from lockon.media.source import open_source


def picture(shade, size=(18, 32)):
    return Picture(lambda: np.full((*size, 3), shade, np.uint8))


class Sender:
    def __init__(self):
        self._items = queue.Queue()

    def send(self, *items):
        """Returns when the source has dealt with them all."""
        for item in items:
            self._items.put(item)
        self._items.join()

    def feed(self):
        while True:
            item = self._items.get()
            try:
                if isinstance(item, Exception):
                    raise item
                yield item
            finally:
                self._items.task_done()


def live(feed, start=0, end=None):
    return LiveSource(feed, "cam", start=start, end=end, fps=30, patient=True)


def test_a_slow_reader_gets_the_newest_frame_at_the_first_size():
    sender = Sender()
    with live(sender.feed) as source:
        frames = iter(source)
        sender.send(*map(picture, range(5)))
        first = next(frames)
        sender.send(picture(5), SourceError("gone"), picture(6, (36, 64)))
        second = next(frames)
        assert source.fault is None
    assert [(one.index, one.rgb[0, 0, 0], one.width) for one in (first, second)] == [(4, 4, 32), (6, 6, 32)]
    assert second.time > first.time


def test_closing_from_another_thread_ends_a_waiting_reader():
    source = live(Sender().feed)
    assert source.fault == "connecting"
    with ThreadPoolExecutor(1) as pool:
        frames = pool.submit(list, source)
        threading.Timer(0.05, source.close).start()
        assert frames.result(5) == []


def test_a_file_can_be_closed_from_another_thread(short_clip):
    source = open_source(short_clip)
    frames = iter(source)
    next(frames)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(source.close).result()
    assert (source.live, source.fault, list(frames)) == (False, None, [])


def test_start_and_end_count_received_frames():
    assert [frame.index for frame in live(lambda: (picture(0) for _ in count()), start=7, end=8)] == [7]


def test_a_time_ends_a_live_source():
    def feed():
        for index in count():
            yield picture(0)._replace(stamp=index / 10)

    (frame,) = live(feed, timedelta(seconds=0.3), timedelta(seconds=0.4))
    assert frame.index == 3


def test_an_unexpected_failure_is_an_error_without_its_text():
    def feed():
        raise ValueError("hush")

    with pytest.raises(SourceError, match=r"^cannot read cam: an unexpected ValueError$"):
        list(live(feed))


def test_time_follows_the_sender_and_survives_its_resets():
    timeline = Timeline()
    arrivals = [(50.0, 7.0), (50.1, 7.15), (50.2, 7.16), (0.0, 10.0), (0.1, 10.13), (900.0, 10.2), (None, 10.5)]
    assert [timeline.place(*one) for one in arrivals] == pytest.approx([0, 0.1, 0.2, 3, 3.1, 3.2, 3.5])


def test_a_decoder_that_falls_behind_reconnects():
    late = (Picture(list, stamp) for stamp in (10.0, 9.0, 5.0))
    pictures = feeds._without_backlog(late)
    assert [next(pictures).stamp, next(pictures).stamp] == [10.0, 9.0]
    with pytest.raises(SourceError, match="fell behind"):
        next(pictures)


@pytest.mark.parametrize("index", [3, "3"])
def test_a_camera_index_is_tracked(index, short_clip, short_scene, monkeypatch):
    capture = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: capture({3: str(short_clip)}[number]))
    with open_source(index, end=1) as source:
        (frame,) = source
    assert (source.live, source.name, source.fps) == (True, "camera 3", 10)
    assert np.abs(frame.rgb.astype(int) - short_scene.shot(0).frame.rgb).mean() < 6
    assert [one.state for one in lockon.track(index, box=short_scene.shot(0).target, end=1)] == ["tracking"]


def test_an_absent_camera_is_one_error(monkeypatch):
    capture = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: capture())
    with pytest.raises(SourceError, match="cannot open camera 3: it is absent"):
        open_source("3")
