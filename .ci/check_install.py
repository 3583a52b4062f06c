"""Install lockon from a wheel and from a git URL, and run the demo where only the working folder can be written.

The wheel is built from the working tree, and gets the lowest release of each dependency that pyproject.toml allows, so
each bound there must name a release. The git URL gives the last commit, with the newest releases.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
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

# The demo's video stands in for a webcam, the only source that OpenCV reads.
COUNT_FRAMES = """
import cv2
from lockon.media.feeds import camera_pictures
capture, cv2.VideoCapture = cv2.VideoCapture, lambda index: capture("demo.mp4")
print(sum(picture.rgb().any() for picture in camera_pictures(0)))
"""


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
    print(f"From {environment.parent.name}:", *sorted(path.stem for path in packages.glob("*.dist-info")), flush=True)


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
    frames = int(run(environment / "bin/python", "-Bc", COUNT_FRAMES, stdout=subprocess.PIPE, **as_user).stdout)
    require(frames > 0, "the demo's video is empty")
    require(any(work.glob("lockon-cache-*/**/*.nbi")), "compiled code was not kept in the temporary folder")


def check_install(root, *requirements):
    environment, home, work = root / "environment", root / "home", root / "work"
    home.mkdir(parents=True)
    root.chmod(0o755)
    work.mkdir(mode=0o700)
    if AS_USER:
        os.chown(work, AS_USER["user"], AS_USER["group"])
    run(PYTHON, "-m", "venv", "--without-pip", environment)
    run(*PIP, "--python", environment / "bin/python", "install", "--no-compile", *requirements, cwd=root)
    check_contents(environment)
    check_demo(environment, home, work)


def lowest_releases():
    dependencies = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    require(all(">=" in each for each in dependencies), "each dependency needs a lower bound")
    return [each.replace(">=", "==") for each in dependencies]


def main():
    with tempfile.TemporaryDirectory(prefix="lockon-install-") as name, ThreadPoolExecutor() as both:
        root = Path(name)
        root.chmod(0o755)
        from_git = both.submit(check_install, root / "git", f"git+{CHECKOUT.as_uri()}")
        run(*PIP, "wheel", "--no-deps", "--wheel-dir", root, CHECKOUT)
        check_install(root / "wheel", *root.glob("*.whl"), *lowest_releases())
        from_git.result()
    print("Both installs work.")


if __name__ == "__main__":
    main()
