"""Getting the backbone, from a stand-in for the hub on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from rtsp_camera import free_port

from lockon.appearance.download import FILE_NAME, backbone_bytes


@pytest.fixture
def hub():
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append((self.command, self.path, self.headers["Authorization"]))
            self.send_response_only(200)
            self.send_header("X-Repo-Commit", self.path.split("/")[-2])
            self.send_header("ETag", f'"{hashlib.sha256(server.content).hexdigest()}"')
            self.send_header("Content-Length", str(len(server.content)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            time.sleep(0.5)  # so that a second process arrives meanwhile
            self.wfile.write(server.content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.content = [], backbone_bytes()
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def lockon(tmp_path):
    """Runs the command with an empty cache, and gives its status and what it said."""

    def run(port, *arguments, **variables):
        clean = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "LOCKON_"))}
        clean |= {
            "HF_HOME": str(tmp_path / "cache"),
            "HF_ENDPOINT": f"http://127.0.0.1:{port}",
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-m", "lockon", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, env=clean | variables, capture_output=True, text=True, check=False)
        return done.returncode, [line for line in done.stderr.splitlines() if "compiling" not in line]

    return run


def test_it_downloads_once_however_many_ask_and_then_needs_no_network(hub, lockon, tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda name: lockon(hub.server_port, "models", name, HF_TOKEN="hf_hush"), "ab"))
    assert [status for status, _ in runs] == [0, 0]
    assert [path for method, path, _ in hub.requests if method == "GET"] == [hub.requests[0][1]]
    assert len(hub.requests[0][1].split("/")[-2]) == 40  # a commit, not a branch
    assert not any(login for *_, login in hub.requests)
    hub.requests.clear()
    assert lockon(hub.server_port, "models", "c")[0] == 0
    assert not hub.requests
    assert {(tmp_path / name / FILE_NAME).read_bytes() for name in "abc"} == {hub.content}


def test_a_folder_serves_in_place_of_the_hub(hub, lockon, short_clip, tmp_path):
    assert lockon(hub.server_port, "models", "copy", LOCKON_MODELS="copy")[0] == 0
    hub.requests.clear()
    status, said = lockon(hub.server_port, "track", short_clip, LOCKON_MODELS="copy", HF_HOME=str(tmp_path / "other"))
    assert (status, hub.requests) == (0, [])
    assert not any("warning" in line for line in said)


@pytest.mark.parametrize("command", [["track"], ["batch", "--out", "out"]], ids=["track", "batch"])
def test_without_it_there_is_one_warning_and_the_run_goes_on(lockon, short_clip, command):
    status, (warning, *rest) = lockon(free_port(), *command, short_clip)
    assert status == 0
    assert warning.startswith("lockon: warning: the backbone cannot be downloaded")
    assert "lockon models DIR" in warning
    assert "LOCKON_MODELS" in warning
    assert not any("backbone" in line or "etry" in line for line in rest)


def test_a_damaged_download_is_one_error(hub, lockon, short_clip):
    hub.content = hub.content[:-4] + b"oops"
    status, said = lockon(hub.server_port, "track", short_clip)
    assert status == 1
    assert "is damaged" in said[-1]
    assert "delete it" in said[-1]


def test_a_damaged_copy_is_one_error(lockon, short_clip, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"half")
    status, said = lockon(free_port(), "track", short_clip, LOCKON_MODELS=str(tmp_path))
    assert (status, len(said)) == (1, 1)
    assert f"{FILE_NAME} is damaged" in said[0]
