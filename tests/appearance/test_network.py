import os
import subprocess
import sys

PROGRAM = "from lockon.appearance.network import BOX_HEAD, Graph; Graph(BOX_HEAD.read_bytes())"


def test_the_runtime_keeps_no_record_for_telemetry(tmp_path):
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    subprocess.run([sys.executable, "-c", PROGRAM], env=variables | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*"))
