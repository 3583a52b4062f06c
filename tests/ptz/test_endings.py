"""Every ending that can be caught stops real protocols' stand-ins, none of which would stop by itself."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from onvif_endpoint import PASSWORD, Endpoint
from recording_camera import RecordingCamera, eventually
from visca_endpoint import SCHEMES, ViscaEndpoint

from lockon.ptz.camera import STILL

# It has no `with Drive`, and after a signal leaves by os._exit, so only the handler can have stopped the cameras.
PROGRAM = """
import contextlib, os, select, signal, sys
from lockon.ptz import drive
from lockon.ptz.camera import Velocity
from lockon.ptz.onvif import camera, soap
from lockon.ptz.visca import link
from lockon.ptz.opening import connect

signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP):
    signal.signal(number, signal.SIG_DFL)
drive.HOLD = camera.STALE_AFTER = 60
drive.RETRY, link.ANSWER_WITHIN = 0.02, 0.02
drives, stack = [drive.Drive(connect(url)) for url in sys.argv[1:]], contextlib.ExitStack()
for each in drives:
    stack.enter_context(each.closing_on_signals())
try:
    while not select.select([sys.stdin], [], [], 0.01)[0]:
        for each in drives:
            each.steer(Velocity(1, 1, 1))
except BaseException as error:
    os._exit(getattr(error, "code", 130))
exec(sys.stdin.readline())
"""
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGALRM]
ENDINGS = {**{number: 128 + number for number in SIGNALS}, "pass": 0, "sys.exit(3)": 3, "1 / 0": 1}


@pytest.fixture
def running():
    with ExitStack() as stack:
        onvif = stack.enter_context(Endpoint(RecordingCamera(), ignores_timeout=True))
        viscas = [stack.enter_context(ViscaEndpoint(RecordingCamera(), scheme)) for scheme in SCHEMES]
        command = [sys.executable, "-c", PROGRAM, *(each.url for each in (onvif, *viscas))]
        environment = os.environ | {"LOCKON_PTZ_PASSWORD": PASSWORD}
        process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, text=True, env=environment))
        stack.callback(process.kill)
        cameras = [each.camera for each in (onvif, *viscas)]
        eventually(lambda: all(camera.velocity == (1, 1, 1) for camera in cameras))
        for switches in (onvif.quirks, *viscas):
            switches.loss = 0.2
        yield process, cameras, [onvif, *viscas]


@pytest.mark.parametrize("ending", ENDINGS, ids=lambda ending: getattr(ending, "name", ending))
def test_an_ending_stops_them_all_with_a_fifth_of_the_packets_lost(running, ending):
    process, cameras, endpoints = running
    for place, endpoint in enumerate(endpoints):
        endpoint.luck.seed(f"{ending} {place}")
    if isinstance(ending, str):
        print(ending, file=process.stdin, flush=True)
    else:
        process.send_signal(ending)
    assert process.wait(60) == ENDINGS[ending]
    assert [camera.velocity for camera in cameras] == [STILL] * 4


def test_ctrl_z_stops_the_camera_until_the_program_goes_on():
    with (
        ViscaEndpoint(RecordingCamera(), "visca") as endpoint,
        subprocess.Popen([sys.executable, "-c", PROGRAM, endpoint.url], stdin=subprocess.PIPE) as process,
    ):
        try:
            eventually(lambda: endpoint.camera.velocity == (1, 1, 1))
            process.send_signal(signal.SIGTSTP)
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            assert endpoint.camera.velocity == STILL
            process.send_signal(signal.SIGCONT)
            eventually(lambda: endpoint.camera.velocity == (1, 1, 1))
        finally:
            process.kill()
