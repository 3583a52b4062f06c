"""The manual's examples run, and what it points at exists.

A page's examples run in order, in one folder and one namespace, so a later one may use what an earlier one made.
"""

import ast
import importlib
import pkgutil
import re
import shlex
import shutil
from http.client import HTTPConnection
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import pytest

from lockon.cli import main
from lockon.console.configuration import Configuration
from lockon.media.scene import Scene
from lockon.media.video_writer import open_video

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
BOX = (212, 96, 42, 118)  # the one that the manual uses

# The only examples that are not run. Their options, imports and make targets are still checked.
NEEDS = {
    "a camera": r"rtsp://|onvif://|visca://|--config |^lockon track 0 ",
    "a cluster": r"^dask |--scheduler ",
    "an installation": r"^(pip install|make) |^\.venv",
}


def can_run(example):
    return not any(re.search(pattern, example) for pattern in NEEDS.values())


def prose(page):
    return FENCE.sub("", page.read_text())


def each_page(pages=PAGES):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def scene():
    return Scene(size=(466, 376), fps=20, duration=2.2)


@pytest.fixture(scope="module")
def frames(scene):
    """The scene, with its top cut off so that the walker starts in `BOX`."""
    cut = round(scene.shot(0).target.y) - BOX[1]
    return [frame.rgb[cut:] for frame in scene.frames()]


@pytest.fixture(scope="module")
def inputs(scene, frames, tmp_path_factory):
    """A folder with every file that the examples read."""
    folder = tmp_path_factory.mktemp("manual")
    videos = dict.fromkeys(["wide.mp4", "holiday/a.mp4", "extra.mov"], frames[:2])
    videos |= {"walk.mp4": frames, "later.mp4": frames[20:]}
    for name, pictures in videos.items():
        with open_video(folder / name, scene.fps) as video:
            for index, picture in enumerate(pictures):
                video.write(picture, index / scene.fps)
    images = {"street.png": frames[0], "photos/1.jpg": frames[5]}
    images |= {f"frames/{index:04}.jpg": frame for index, frame in enumerate(frames)}
    images |= {f"OTB100/Walk/img/{index:04}.jpg": frame for index, frame in enumerate(frames[:6], 1)}
    for name, picture in images.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / name), picture[..., ::-1])
    (folder / "OTB100/Walk/groundtruth_rect.txt").write_text("{},{},{},{}\n".format(*BOX) * 6)
    return folder


@pytest.fixture
def workplace(inputs, tmp_path, monkeypatch, restore_threads):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    monkeypatch.delenv("LOCKON_TOKEN", raising=False)
    monkeypatch.setattr(importlib.import_module("lockon.cli.serve"), "say", visit_and_interrupt)


def visit_and_interrupt(announcement):
    """Stands in for the reader of `lockon serve`'s link."""
    connection = HTTPConnection(urlsplit(re.search(r"http://\S+", announcement)[0]).netloc, timeout=10)
    connection.request("GET", "/")
    assert b"lockon" in connection.getresponse().read()
    connection.close()
    raise KeyboardInterrupt


def run_lockon(arguments):
    with pytest.raises(SystemExit) as ending:
        main(arguments)
    assert ending.value.code == 0, arguments


def run_shell(line):
    program, *arguments = shlex.split(line, comments=True)
    if can_run(line):
        assert program == "lockon", f"there is no rule for running: {line}"
        run_lockon([*arguments, "--port", "0"] if arguments[0] == "serve" else arguments)
        for option, value in pairwise(arguments):
            if option in ("--out", "--video", "--save-target", "--draw"):
                assert Path(value).exists(), line
    elif program == "lockon":
        run_lockon([*arguments, "--help"])  # refuses an unknown option, and opens nothing
    elif program == "make":
        assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()


def run_python(code, page, names):
    tree = ast.parse(code)
    if not can_run(code):
        tree.body = [statement for statement in tree.body if isinstance(statement, ast.Import | ast.ImportFrom)]
    exec(compile(tree, f"an example in {page.name}", "exec"), names)


@each_page([page for page in PAGES if FENCE.search(page.read_text())])
def test_examples_run(page, workplace, frames):
    bgr, next_bgr = (cv2.cvtColor(frame, cv2.COLOR_RGB2BGR) for frame in frames[:2])
    names = {"frames": frames[:6], "box": BOX, "first_box": BOX, "bgr": bgr, "next_bgr": next_bgr}
    names["image_files"] = sorted(map(str, Path("frames").iterdir()))[:6]
    for language, code in FENCE.findall(page.read_text()):
        assert language in ("sh", "python", "ini", "toml", "text"), (
            "an example with no known language would go unchecked"
        )
        if language == "python":
            run_python(code, page, names)
        elif language == "toml":
            Path("example.toml").write_text(code)
            Configuration(Path("example.toml"))
        elif language == "sh":
            for line in filter(None, code.replace("\\\n", "").splitlines()):
                run_shell(line)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page()
def test_links_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@each_page()
def test_named_source_files_exist(page):
    for path in re.findall(r"(?<![\w./-])(?!DATA/)[\w./-]+\.py\b", page.read_text()):
        assert (ROOT / path).exists() or (ROOT / "src/lockon" / path).exists(), path


@each_page()
def test_named_python_objects_exist(page):
    for name in re.findall(r"`(lockon(?:\.\w+)+)", prose(page)):
        pkgutil.resolve_name(name)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in prose(PAGES[0])] == []


def test_the_architecture_page_names_every_part_of_the_package():
    parts = [part.name + ("/" if part.ispkg else ".py") for part in pkgutil.iter_modules([ROOT / "src/lockon"])]
    text = prose(ROOT / "docs/architecture.md")
    assert [part for part in parts if f"`{part}`" not in text and part != "__main__.py"] == []
