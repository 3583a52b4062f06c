import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import lockon

PROGRAM = """
import numba
from lockon.jit import kernel, when_compiling

when_compiling.append(lambda: print("compiling"))

@kernel
def double(value):
    return 2 * value

assert double(21) == 42 and not numba.config.CACHE_DIR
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
    assert [(run.stdout, run.stderr) for run in runs] == [("compiling\n", ""), ("", "")]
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
from lockon.cli.report import show_log
from lockon.jit import kernel

show_log()
double = kernel(lambda value: 2 * value)
square = kernel(lambda value: value**2)
print(square(double(3)))
"""


@pytest.mark.parametrize(("files", "kept"), [("*.nbi", 0), ("*.nbc", 100)])
def test_only_the_first_run_compiles_and_one_after_damage_to_the_cache(tmp_path, files, kept):
    def compiles():
        done = subprocess.run([sys.executable, tmp_path / "program.py"], capture_output=True, text=True, check=True)
        assert done.stdout == "36\n"
        return [line.split()[:2] for line in done.stderr.splitlines()].count(["lockon:", "compiling"])

    (tmp_path / "program.py").write_text(TWO_KERNELS)
    assert compiles() == 1
    for path in tmp_path.rglob(files):
        os.truncate(path, kept)
    assert [compiles(), compiles()] == [1, 0]


def names_in(node):
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def test_no_kernel_bakes_in_what_another_file_defines():
    baked, kernels = {}, 0
    for path in Path(lockon.__file__).parent.rglob("*.py"):
        foreign = set()
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("lockon"):
                foreign |= {each.asname or each.name for each in node.names}
            elif isinstance(node, ast.Assign) and names_in(node.value) & foreign:
                foreign |= names_in(node.targets[0])
            elif {"kernel", "subroutine"} & set().union(*map(names_in, getattr(node, "decorator_list", []))):
                kernels += 1
                if used := foreign & set().union(*map(names_in, node.body)):
                    baked[path.name, node.name] = used
    assert kernels and not baked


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
