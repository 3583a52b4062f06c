"""Small video files of every kind that seeking must cope with."""

from fractions import Fraction

import av
import numpy as np

COUNT = 150
B_FRAMES = "keyint=20:min-keyint=20:bframes=3:b-adapt=0:scenecut=0"


def film(path, codec="h264", options=None, *, uneven=False, first=0, sound=False):
    texture = np.random.default_rng(0).integers(0, 255, (12, 16 + COUNT, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    steps = np.random.default_rng(1).choice([40, 40, 80, 200], COUNT) if uneven else np.full(COUNT, 40)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, {"x264-params": B_FRAMES} if options is None else options)
        stream.codec_context.width, stream.codec_context.height = 64, 48
        stream.codec_context.time_base = tick = Fraction(1, 25)
        if sound:
            audio = container.add_stream("libopus", 48000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 48000 * 7), np.float32), "flt", "mono")
            silence.sample_rate, silence.pts = 48000, 0
            container.mux(audio.encode(silence) + audio.encode())
        for index, time in enumerate(np.cumsum(steps) - steps[0]):
            frame = av.VideoFrame.from_ndarray(texture[:, index : index + 64].copy(), "rgb24")
            frame.pts, frame.time_base = first + int(time) // 40, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def rewritten(path, change):
    path.write_bytes(change(path.read_bytes()))
    return path


def damaged(path):
    with av.open(str(film(path))) as container:
        place = list(container.demux())[33].pos
    return rewritten(path, lambda data: data[:place] + b"\xff" * 16 + data[place + 16 :])


KINDS = {
    "b-frames.mp4": film,
    "uneven.mp4": lambda path: film(path, uneven=True),
    "uneven.mkv": lambda path: film(path, uneven=True, sound=True),
    "edit-list.mp4": lambda path: film(path, first=-33),
    "late.mkv": lambda path: film(path, first=2500),
    "open-groups.mp4": lambda path: film(path, options={"x264-params": B_FRAMES + ":open-gop=1"}),
    "refresh.mkv": lambda path: film(path, options={"x264-params": "keyint=20:intra-refresh=1:bframes=0:ref=1"}),
    "hevc.mp4": lambda path: film(path, "libx265", {"x265-params": "keyint=20:log-level=none"}),
    "vp9.webm": lambda path: film(path, "libvpx-vp9", {"g": "20", "cpu-used": "8"}, sound=True),
    "av1.mkv": lambda path: film(path, "libsvtav1", {"g": "20", "preset": "12"}),
    "transport.ts": film,
    "begins-between-keys.ts": lambda path: rewritten(film(path), lambda data: data[len(data) // 188 // 5 * 188 :]),
    "mpeg4.avi": lambda path: film(path, "mpeg4", {"g": "20"}),
    "plain.h264": lambda path: film(path, options={"g": "20", "bf": "0"}),
}
ONLY_BY_DECODING = {
    "b-frames.avi": film,
    "b-frames.h264": film,
    "restarted.ts": lambda path: rewritten(film(path), lambda data: data * 2),
    "damaged.mp4": damaged,
}
