"""Which packet of a video file is which frame, so that decoding can begin near any of them."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import av
import numpy as np

from lockon.arrays import Array
from lockon.media.span import Span
from lockon.media.timing import MAX_DISORDER, Timing
from lockon.media.video_file import VideoFile, VideoPacket, seconds_of

_OPENING = 8  # pictures that are decoded to check the index
_MOST_REORDERED = 40  # places between a packet and its frame; codecs stay well within that
_UNORDERED_FORMATS = ("asf", "avi", "h264", "hevc")  # they do not say when a picture is shown
_NAL_LENGTH_AT = {"h264": 4, "hevc": 21}  # the byte of the codec's header that gives the size of a unit's length


class Key(NamedTuple):
    """A packet at which decoding can begin."""

    place: int
    stamp: int | None
    fingerprint: tuple[int | None, int, int | None]


class PacketIndex(NamedTuple):
    times: Array
    """Of each frame."""
    numbers: Array
    """Each packet's frame, or -1 if it is not shown."""
    keys: list[Key]
    key_frames: Array
    exact: bool
    """Whether decoding would number the frames so. If not, only their count is about right."""
    fault: str | None

    def keys_before(self, frame: int) -> int:
        """How many keys are shown at or before `frame`."""
        return int(np.searchsorted(self.key_frames, frame, "right"))

    def packets_from(self, file: VideoFile, key: int) -> Iterator[tuple[int, VideoPacket]] | None:
        """The packets from a key on, each with its place. `None` if this file cannot be made to land before it."""
        places = {each.fingerprint: each.place for each in self.keys[max(key - 3, 0) : key + 1]}
        for earlier in reversed(self.keys[max(key - 1, 0) : key + 1]):  # formats with no index of their own land late
            if earlier.stamp is None:
                break
            try:
                file.container.seek(earlier.stamp, stream=file.stream)
            except av.FFmpegError:
                break
            packets = file.packets()
            first = next((packet for packet in packets if packet.is_keyframe), None)
            if first is not None and (place := places.get(_fingerprint(first))) is not None:
                return islice(enumerate(chain([first], packets), place), self.keys[key].place - place, None)
        return None


def scanned(file: VideoFile, fps: float, span: Span) -> tuple[PacketIndex, av.VideoFrame | None]:
    """From the packets up to the end of `span`, without decoding more than the first few. Also the first picture."""
    log = _PacketLog(file)
    packets = log.read()
    opening = list(islice(filter(None, file.decode(packets)), _OPENING))
    log.hidden = max([log.hidden, *(each.place for each in opening[:1])])
    for place, packet in packets:
        settled = place - 2 * _MOST_REORDERED
        if packet.is_keyframe and settled > 0 and span.has_ended(settled - log.hidden, log.lasted(settled)):
            break
    stamps, shown = np.array(log.stamps), np.flatnonzero(log.shown)
    ranks = np.argsort(stamps[shown], kind="stable")
    seen = [(each.place, each.picture.time) for each in opening]
    # A file that was cut between two keys begins with packets that give no picture.
    order = shown[ranks]
    order = order[np.argmax(order == seen[0][0]) :] if seen else order[:0]
    timed = [(place, None if np.isnan(stamps[place]) else float(stamps[place])) for place in order.tolist()]
    unstamped = np.isnan(stamps[shown])
    exact = (
        log.intact
        and seen == timed[:_OPENING]
        and not (file.codec.has_b_frames and file.container.format.name in _UNORDERED_FORMATS)
        and (unstamped.all() or bool((np.diff(stamps[order]) > 0).all()))
        and bool((np.abs(ranks - np.arange(len(ranks))) <= _MOST_REORDERED * file.codec.has_b_frames).all())
        # A wrong timestamp near the end is sorted to the end, and so is not far out of place.
        and not (len(order) > 1 and order[-1] < order.max() and np.diff(stamps[order[-2:]])[0] > MAX_DISORDER)
    )
    return log.index(timed, fps, exact=exact), opening[0].picture if opening else None


def decoded(file: VideoFile, fps: float, report: Callable[[int], None]) -> PacketIndex:
    """By decoding every packet, for a file whose packets do not tell. `report` gets the number of frames so far."""
    log, damage = _PacketLog(file), None
    timed: list[tuple[int, float | None]] = []
    for each in file.decode(log.read()):
        if each is None or each.picture.is_corrupt:
            damage = damage or f"{file.name} is damaged near frame {len(timed)}"
        if each:
            timed.append((each.place, each.picture.time))
            report(len(timed))
    index = log.index(timed, fps, exact=True)
    return index._replace(fault=index.fault or damage)


class _PacketLog:
    def __init__(self, file: VideoFile) -> None:
        self._file = file
        self.stamps, self.shown = array("d"), array("b")
        self.hidden = 0
        self.intact = True
        self._keys: list[Key] = []
        self._is_whole = _check_for(file)

    def read(self) -> Iterator[tuple[int, VideoPacket]]:
        tick = self._file.stream.time_base
        by_decoding = self._file.container.format.name.startswith("mpeg")  # those seek by the time of decoding
        for place, packet in enumerate(self._file.packets()):
            stamp = seconds_of(packet.pts, tick)
            self.stamps.append(np.nan if stamp is None else stamp)
            self.shown.append(not packet.is_discard)
            self.hidden += packet.is_discard
            self.intact = self.intact and not packet.is_corrupt and self._is_whole(memoryview(packet))
            if packet.is_keyframe:
                self._keys.append(Key(place, packet.dts if by_decoding else packet.pts, _fingerprint(packet)))
            yield place, packet

    def lasted(self, place: int) -> float:
        """No more than the time of the frame in this place."""
        return float(self.stamps[place] - self.stamps[min(self.hidden + _MOST_REORDERED, place)])

    def index(self, timed: Iterable[tuple[int, float | None]], fps: float, *, exact: bool) -> PacketIndex:
        """`timed` has the place and the timestamp of each frame."""
        timing, times, numbers = Timing(fps), array("d"), np.full(len(self.stamps) + 1, -1)
        for number, (place, time) in enumerate(timing.timed(timed)):
            numbers[place] = number
            times.append(time)
        keys = [key for key in self._keys if numbers[key.place] >= 0]
        key_frames = numbers[[key.place for key in keys]]
        return PacketIndex(np.array(times), numbers, keys, key_frames, exact, self._file.shortfall(timing))


def _fingerprint(packet: VideoPacket) -> tuple[int | None, int, int | None]:
    return packet.pos, packet.size, packet.pts


def _check_for(file: VideoFile) -> Callable[[memoryview], bool]:
    """A test of whether a packet will give a picture, as far as its first bytes tell."""
    name, header = file.codec.name, file.codec.extradata or b""
    if name == "vp8":
        return lambda data: bool(data[0] & 0x10)  # the bit that says to show it
    if name not in _NAL_LENGTH_AT or header[:1] != b"\1" or len(header) <= _NAL_LENGTH_AT[name]:
        return lambda data: True
    digits = (header[_NAL_LENGTH_AT[name]] & 3) + 1

    def units_fill(data: memoryview) -> bool:
        end = 0
        while end < len(data) and (length := int.from_bytes(data[end : end + digits])):
            end += digits + length
        return end == len(data)

    return units_fill
