import socket
import subprocess
import sys

import pytest

from lockon.media.outputs import staged

WRITE = """
from pathlib import Path
from lockon.media.outputs import check_outputs, staged
from lockon.media.rows import open_rows
from lockon.result import Result

out = Path("/dev/stdout")
check_outputs([out], [Path("clip.mp4")])
with staged(out) as partial:
    partial.write_text("whole\\n")
with open_rows(out) as rows:
    rows.write(Result(0, 0.0, "lost"))
"""
WRITTEN = b"whole\nframe,time,state,x,y,w,h,confidence\n0,0.000,lost,,,,,0.00\n"


def write_to(stdout):
    return subprocess.run([sys.executable, "-c", WRITE], stdout=stdout, check=True).stdout


def test_standard_output_may_be_a_pipe():
    assert write_to(subprocess.PIPE) == WRITTEN


def test_standard_output_may_be_a_socket():
    ours, theirs = socket.socketpair()
    with ours, ours.makefile("rb") as received:
        with theirs:
            write_to(theirs)
        assert received.read() == WRITTEN


def test_a_file_that_standard_output_appends_to_keeps_its_start(tmp_path):
    (log := tmp_path / "log").write_bytes(b"earlier\n")
    with log.open("ab") as file:
        write_to(file)
    assert log.read_bytes() == b"earlier\n" + WRITTEN


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_an_output_keeps_the_mode_of_the_file_that_it_replaces(tmp_path, mode):
    (path := tmp_path / "a.csv").touch()
    path.chmod(mode)
    with staged(path) as partial:
        partial.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)
