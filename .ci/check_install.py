"""Install lockon from a wheel and from a git URL, and run the demo where only the working folder can be written.

The wheel is built from the working tree, and the git URL gives the last commit.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PYTHON = Path(sys.executable).resolve()  # the links to it may lead through a folder that only root can read
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
# Root can write anywhere, so it runs lockon as `nobody`.
AS_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
GRAPHS = (f"lockon/appearance/{name}.onnx" for name in ("trunk", "top", "objects", "box"))
TRAINED = ("lockon/weights.json", "lockon/confidence.json", *GRAPHS)
UNWANTED = {
    "web": {"aiohttp", "fastapi", "flask", "jinja2", "requests", "starlette", "tornado", "uvicorn"},
    "plotting": {"bokeh", "matplotlib", "plotly"},
    "cluster": {"dask", "distributed", "ray"},
    "training": {"onnx", "torch"},
    "test": {"got10k", "motmetrics", "pandas", "pytest", "vot_toolkit"},
}


def run(*command, **options):
    return subprocess.run(command, check=True, **options)


def require(condition, complaint):
    if not condition:
        sys.exit(f"check-install: {complaint}")


def check_contents(environment):
    [packages] = environment.glob("lib/*/site-packages")
    source = CHECKOUT / "src"
    page = [path.relative_to(source) for path in (source / "lockon/console/page").iterdir()]
    for name in ("lockon/py.typed", "lockon/evaluation/report.html", *TRAINED, *page):
        require((packages / name).is_file(), f"{name} was not installed")
    installed = {path.name.split("-")[0].lower() for path in packages.glob("*.dist-info")}
    require("lockon" in installed, "lockon is not among the installed packages")
    for kind, names in UNWANTED.items():
        require(not names & installed, f"a plain install brought {kind} packages: {sorted(names & installed)}")
    print("Installed:", *sorted(installed), flush=True)


def check_demo(environment, home, work):
    run(environment / "bin/lockon", "models", home / "models")
    variables = {"PATH": os.defpath, "HOME": str(home), "TMPDIR": str(work), "LOCKON_MODELS": str(home / "models")}
    as_user = {"cwd": work, "env": variables, **AS_USER}
    run("chmod", "-R", "a+rX,a-w", environment, home)
    try:
        for folder in (environment, home):
            run("test", "!", "-w", folder, **as_user)
        said = run(environment / "bin/lockon", "demo", "--video", "demo.mp4", stderr=subprocess.PIPE, **as_user).stderr
        require(b"locked at" in said and b"warning" not in said, f"the demo said: {said.decode()}")
    finally:
        run("chmod", "-R", "u+w", environment, home)
    count = "import av; print(sum(1 for _ in av.open('demo.mp4').decode(video=0)))"
    frames = int(run(environment / "bin/python", "-Bc", count, stdout=subprocess.PIPE, **as_user).stdout)
    require(frames > 0, "the demo's video is empty")
    require(any(work.glob("lockon-cache-*/*/*.nbi")), "compiled code was not kept in the temporary folder")
    (work / "demo.mp4").unlink()


def main():
    with tempfile.TemporaryDirectory(prefix="lockon-install-") as name:
        root = Path(name)
        root.chmod(0o755)
        # Both installs use the same paths, so that the second can reuse what the first compiled.
        environment, home, work = root / "environment", root / "home", root / "work"
        home.mkdir()
        work.mkdir(mode=0o700)
        if AS_USER:
            os.chown(work, AS_USER["user"], AS_USER["group"])
        run(*PIP, "wheel", "--no-deps", "--wheel-dir", root, CHECKOUT)
        for origin in (*root.glob("*.whl"), f"git+{CHECKOUT.as_uri()}"):
            print(f"From {origin}", flush=True)
            run(PYTHON, "-m", "venv", "--clear", "--without-pip", environment)
            run(*PIP, "--python", environment / "bin/python", "install", "--no-compile", origin, cwd=root)
            check_contents(environment)
            check_demo(environment, home, work)
    print("Both installs work.")


if __name__ == "__main__":
    main()
