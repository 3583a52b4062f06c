"""`lockon serve` against stand-ins on loopback: does each ending stop the camera, and how often is a password tried?

No stand-in stops by itself. Over UDP a loss is a packet's, each way. Over TCP, which would hide that, it is a whole
message's: the request or the reply vanishes, and the connection stays open and silent.
"""

import json
import signal
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product

from onvif_endpoint import PASSWORD, Endpoint
from recording_camera import RecordingCamera
from rtsp_camera import free_port
from visca_endpoint import SCHEMES, ViscaEndpoint
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.processes import served
from benchmarks.run import Run
from benchmarks.tables import Tables, at_most, judged
from lockon.ptz.camera import STILL

SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGTSTP")
ENDINGS = (*SIGNALS, "page closed", "page silent")
WATCHED = 15.0  # seconds
LOSS = 0.2
ROUNDS = 3
AT_ONCE = 3
MOST_LOGINS = 3
REFUSALS = {
    "ONVIF": {},
    "ONVIF that refuses with `FailedAuthentication`": {"denial": "FailedAuthentication"},
    "ONVIF that refuses with a code of its maker's": {"denial": "AMakersOwnCode"},
    "ONVIF with HTTP digest": {"authentication": "digest"},
}


def stops(run: Run) -> Tables:
    cases = run.size(list(product(ENDINGS, range(ROUNDS))), quick=[(ENDINGS[0], 0)])
    rows = [("Protocol", "Stopped (goal all)", "Median (s)", "Slowest (s)")]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for scheme in "onvif", *SCHEMES:
            runs = [pool.submit(seconds_to_stop, scheme, *case) for case in cases]
            times = sorted(each.result() for each in runs)
            stopped = sum(seconds < WATCHED for seconds in times)
            count = judged(f"{stopped} of {len(times)}", stopped == len(times))
            rows.append((f"`{scheme}://`", count, f"{times[len(times) // 2]:.2f}", f"{times[-1]:.2f}"))
    return {"stops": rows}


def logins(run: Run) -> Tables:
    seconds = run.size(WATCHED, quick=3)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        runs = {name: pool.submit(onvif_logins, quirks, seconds) for name, quirks in REFUSALS.items()}
        runs |= {f"An {each.upper()} stream": pool.submit(stream_logins, each, seconds) for each in ("rtsp", "http")}
    rows = [(name, at_most(MOST_LOGINS, each.result(), "d")) for name, each in runs.items()]
    return {"logins": [("Given a wrong password", f"Logins in {seconds:g} s (goal {MOST_LOGINS} at most)"), *rows]}


def seconds_to_stop(scheme: str, ending: str, seed: int) -> float:
    """Infinite if it is left moving."""
    camera = RecordingCamera()
    onvif = scheme == "onvif"
    stand_in = Endpoint(camera, ignores_timeout=True, silent_loss=True) if onvif else ViscaEndpoint(camera, scheme)
    with (
        stand_in,
        served(f"rtsp://127.0.0.1:{free_port()}/", "--ptz", stand_in.url, LOCKON_PTZ_PASSWORD=PASSWORD) as (
            process,
            link,
        ),
        connect(link, proxy=None, max_queue=None) as page,
    ):

        def steer() -> None:
            with suppress(ConnectionClosed):
                page.send(json.dumps({"do": "steer", "velocity": [1, 1, 1]}))
            time.sleep(0.01)

        while camera.velocity != (1, 1, 1):
            steer()
        stand_in.luck.seed(f"{seed} {ending}")
        (stand_in.quirks if onvif else stand_in).loss, began = LOSS, time.monotonic()
        if ending in SIGNALS:
            process.send_signal(getattr(signal, ending))
        elif ending == "page closed":
            page.close()
        while camera.velocity != STILL and time.monotonic() - began < WATCHED:
            steer() if ending in SIGNALS else time.sleep(0.01)
        seconds = time.monotonic() - began
        process.wait(WATCHED) if ending in SIGNALS[:-1] else time.sleep(1)
        return seconds if camera.velocity == STILL else float("inf")


class Doorman(socketserver.StreamRequestHandler):
    """Refuses every RTSP or HTTP login, and counts them."""

    def handle(self) -> None:
        while request := b"".join(iter(lambda: self.rfile.readline().strip(b"\r").removeprefix(b"\n"), b"")).decode():
            self.server.failed_logins += "Authorization:" in request
            version = "RTSP/1.0" if "RTSP/1.0" in request else "HTTP/1.1"
            order = "".join(line + "\r\n" for line in request.splitlines() if line.startswith("CSeq"))
            challenge = 'WWW-Authenticate: Digest realm="camera", nonce="1"\r\nContent-Length: 0\r\n\r\n'
            self.wfile.write(f"{version} 401 Unauthorized\r\n{order}{challenge}".encode())


def stream_logins(scheme: str, seconds: float) -> int:
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Doorman) as server:
        server.failed_logins = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with served(f"{scheme}://me:wrong@127.0.0.1:{server.server_address[1]}/video"):
            time.sleep(seconds)
        server.shutdown()
        return server.failed_logins


def onvif_logins(quirks: dict, seconds: float) -> int:
    with Endpoint(RecordingCamera(), **quirks) as endpoint, served(endpoint.url, LOCKON_PTZ_PASSWORD="wrong"):
        time.sleep(seconds)
        return endpoint.failed_logins
