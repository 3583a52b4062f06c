import os
import subprocess
import sys

import pytest

PROGRAM = """
import numba
from lockon.jit import kernel

@kernel
def double(value):
    return 2 * value

assert double(21) == 42 and not numba.config.CACHE_DIR
print(sum(double.stats.cache_hits.values()))
"""


@pytest.fixture
def run_with_nowhere_to_cache(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()  # a file in a folder's place stops root too
    variables = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    command = [sys.executable, tmp_path / "program.py"]
    return lambda: subprocess.run(command, env=variables, capture_output=True, text=True, check=True)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / f"lockon-cache-{os.geteuid()}"


def test_compiled_code_is_kept_in_a_private_temporary_folder(run_with_nowhere_to_cache, folder):
    runs = [run_with_nowhere_to_cache() for _ in range(2)]
    assert [(run.stdout, run.stderr) for run in runs] == [("0\n", ""), ("1\n", "")]
    assert folder.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("flaw", ["open to others", "a link", "replaceable"])
def test_a_folder_that_is_not_private_is_not_used(run_with_nowhere_to_cache, folder, tmp_path, flaw):
    if flaw == "a link":
        (tmp_path / "elsewhere").mkdir(mode=0o700)
        folder.symlink_to(tmp_path / "elsewhere")
    else:
        folder.mkdir(mode=0o700)
        (tmp_path if flaw == "replaceable" else folder).chmod(0o777)
    assert "set NUMBA_CACHE_DIR" in run_with_nowhere_to_cache().stderr
    assert not any(folder.iterdir())


TWO_KERNELS = """
import sys
from lockon.cli.report import show_log
from lockon.jit import kernel

show_log()
double, square = kernel(lambda value: 2 * value), kernel(lambda value: value**2)
print(square(double(3)), "numba.np.linalg" in sys.modules)
"""


def test_only_the_first_run_loads_the_compiler_and_it_says_so_once(tmp_path):
    (tmp_path / "program.py").write_text(TWO_KERNELS)
    command = [sys.executable, tmp_path / "program.py"]
    first, second = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert first.stdout == "36 True\n"
    assert [line.split()[:2] for line in first.stderr.splitlines()] == [["lockon:", "compiling"]]
    assert (second.stdout, second.stderr) == ("36 False\n", "")


CAMERA_MOVES = """
from lockon.features.camera_motion import CameraMotion
from lockon.media.scene import Scene, Walker

camera = CameraMotion()
for frame in Scene(size=(480, 270), duration=0.3, walkers=[Walker()]).frames():
    print(camera.update(frame).tolist())
assert camera.measured
"""


def test_the_run_that_compiles_measures_the_same_as_later_ones(tmp_path):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (subprocess.check_output([sys.executable, "-c", CAMERA_MOVES], env=variables) for _ in range(2))
    assert first == later
