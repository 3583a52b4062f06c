"""A network camera on loopback: mediamtx, fed with pictures that each show when they were taken."""

import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress

import av
import numpy as np

from lockon.media.scene import Scene

PASSWORD = "s3cret-word"
BITS, CELL = 20, 8  # the frame counter along the top edge, and pixels to a bit


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class RtspCamera:
    """Plays a scene forwards and backwards for ever, or the frames that it `films`, with a key frame a second."""

    def __init__(self, mediamtx, folder, *, fps=15, seconds=2, transport="tcp", films=None, login=("viewer", PASSWORD)):
        self.fps, self.port, self._options = fps, free_port(), {"rtsp_transport": transport}
        self._films = films
        self.url = f"rtsp://{':'.join(login)}@127.0.0.1:{self.port}/cam"
        self._shots = list(Scene(size=(320, 180), fps=fps, duration=seconds))
        self._shots += self._shots[-2:0:-1]
        permissions = [{"action": "publish"}, {"action": "read"}]
        settings = {
            **dict.fromkeys(["api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"], False),
            "rtspTransports": [transport],
            "rtpAddress": f"127.0.0.1:{self.port // 2 * 2}",
            "rtcpAddress": f"127.0.0.1:{self.port // 2 * 2 + 1}",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "logLevel": "error",
            "authInternalUsers": [{"user": login[0], "pass": login[1], "permissions": permissions}],
            "paths": {"cam": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        self._command = [mediamtx, folder / "mediamtx.yml"]
        self._epoch = time.monotonic()

    def start(self):
        """Returns once the stream is being published."""
        self._server = subprocess.Popen(self._command)
        self._stopping, publishing = threading.Event(), threading.Event()
        self._publisher = threading.Thread(target=self._keep_publishing, args=[publishing], daemon=True)
        self._publisher.start()
        if not publishing.wait(20):
            self.kill()
            raise RuntimeError("mediamtx did not accept the stream")

    def kill(self):
        self._stopping.set()
        self._server.kill()
        self._server.wait()
        self._publisher.join()

    def stall(self):
        self._server.send_signal(signal.SIGSTOP)

    def resume(self):
        self._server.send_signal(signal.SIGCONT)

    def number(self, frame):
        bits = frame.rgb[CELL // 2, CELL // 2 : BITS * CELL : CELL, 1] > 127
        return int(bits @ (1 << np.arange(BITS)))

    def age(self, frame):
        """Seconds since `frame` was taken."""
        return time.monotonic() - self._epoch - self.number(frame) / self.fps

    def target(self, frame):
        return self._shots[self.number(frame) % len(self._shots)].target

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def _numbered(self, number):
        rgb = self._shots[number % len(self._shots)].frame.rgb.copy()
        rgb[:CELL, : BITS * CELL] = np.repeat(255 * (number >> np.arange(BITS) & 1), CELL)[:, None]
        return rgb

    def _keep_publishing(self, publishing):
        while not self._stopping.wait(0.05):
            with suppress(av.FFmpegError), av.open(self.url, "w", "rtsp", options=self._options) as output:
                self._publish(output, publishing)

    def _publish(self, output, publishing):
        options = {"preset": "ultrafast", "tune": "zerolatency", "g": str(self.fps), "threads": "1"}
        stream = output.add_stream("h264", self.fps, options, width=320, height=180)
        number = first = int((time.monotonic() - self._epoch) * self.fps) + 1
        while not self._stopping.wait(self._epoch + number / self.fps - time.monotonic()):
            rgb = next(self._films).rgb if self._films else self._numbered(number)
            picture = av.VideoFrame.from_ndarray(rgb, "rgb24")
            picture.pts = number - first
            output.mux(stream.encode(picture))
            publishing.set()
            number += 1
