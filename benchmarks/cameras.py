"""`lockon serve` against stand-ins on loopback: does each ending stop the camera, and how often is a password tried?

    python benchmarks/cameras.py endings [--loss 0.2] [--rounds 1]
    python benchmarks/cameras.py logins

No stand-in stops by itself. Over UDP a loss is a packet's, each way. Over TCP, which would hide that, it is a whole
message's: the request or the reply vanishes, and the connection stays open and silent.
"""

import json
import os
import signal
import socketserver
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import parser_for
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from lockon.ptz.camera import STILL

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from onvif_endpoint import PASSWORD, Endpoint
from recording_camera import RecordingCamera
from rtsp_camera import free_port
from visca_endpoint import SCHEMES, ViscaEndpoint

SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGTSTP")
ENDINGS = (*SIGNALS, "page closed", "page silent")
WATCHED = 15.0  # seconds


@contextmanager
def served(*arguments: str, password: str = PASSWORD) -> Iterator[tuple[subprocess.Popen, str]]:
    command = [sys.executable, "-m", "lockon", "serve", *arguments, "--port=0"]
    environment = os.environ | {"LOCKON_PTZ_PASSWORD": password}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process, next(line for line in process.stderr if "console is at" in line).split()[4]
        finally:
            process.kill()


def seconds_to_stop(scheme: str, ending: str, loss: float, seed: int) -> float:
    """Infinite if it is left moving."""
    camera = RecordingCamera()
    onvif = scheme == "onvif"
    stand_in = Endpoint(camera, ignores_timeout=True, silent_loss=True) if onvif else ViscaEndpoint(camera, scheme)
    with (
        stand_in,
        served(f"rtsp://127.0.0.1:{free_port()}/", "--ptz", stand_in.url) as (process, link),
        connect(link.replace("http", "ws") + "socket", proxy=None, max_queue=None) as page,
    ):

        def steer() -> None:
            with suppress(ConnectionClosed):
                page.send(json.dumps({"do": "steer", "velocity": [1, 1, 1]}))
            time.sleep(0.01)

        while camera.velocity != (1, 1, 1):
            steer()
        stand_in.luck.seed(f"{seed} {ending}")
        (stand_in.quirks if onvif else stand_in).loss, began = loss, time.monotonic()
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


def stream_logins(scheme: str) -> int:
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Doorman) as server:
        server.failed_logins = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with served(f"{scheme}://me:wrong@127.0.0.1:{server.server_address[1]}/video"):
            time.sleep(WATCHED)
        server.shutdown()
        return server.failed_logins


def onvif_logins(quirks: dict) -> int:
    with Endpoint(RecordingCamera(), **quirks) as endpoint, served(endpoint.url, password="wrong"):
        time.sleep(WATCHED)
        return endpoint.failed_logins


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("what", choices=("endings", "logins"))
    parser.add_argument("--loss", type=float, default=0.2)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    with ThreadPoolExecutor(3) as pool:
        if arguments.what == "logins":
            kinds = [{}, {"denial": "FailedAuthentication"}, {"denial": "AMakersOwnCode"}, {"authentication": "digest"}]
            runs = {scheme: pool.submit(stream_logins, scheme) for scheme in ("rtsp", "http")}
            runs |= {f"onvif {quirks}": pool.submit(onvif_logins, quirks) for quirks in kinds}
            for name, run in runs.items():
                print(f"{name}: {run.result()} failed logins in {WATCHED:.0f} s")
            return
        for scheme in ("onvif", *SCHEMES):
            cases = [(ending, seed) for ending in ENDINGS for seed in range(arguments.rounds)]
            runs = [pool.submit(seconds_to_stop, scheme, ending, arguments.loss, seed) for ending, seed in cases]
            times = sorted(run.result() for run in runs)
            stopped, median = sum(seconds < WATCHED for seconds in times), times[len(times) // 2]
            print(f"{scheme}: {stopped} of {len(times)} stopped; median {median:.2f} s, worst {times[-1]:.2f} s")


if __name__ == "__main__":
    main()
