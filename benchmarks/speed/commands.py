"""The CPU time and the memory of each command, on generated clips."""

import shutil

import lockon
from benchmarks.processes import LOCKON, box_option, cost, decoding
from benchmarks.run import Run
from benchmarks.speed.large_video import states
from benchmarks.tables import Table, Tables, at_most
from benchmarks.videos import PAIR, film
from lockon.media.images import write_png
from lockon.media.scene import Scene

ALLOWED_GROWTH = 1.1  # of peak memory, for ten times the frames


def commands(run: Run) -> Tables:
    lockon.set_threads(1)  # or the CPU time would include that of BLAS's idle threads
    return {"commands": _each_command(run), "length": _by_length(run)}


def _each_command(run: Run) -> Table:
    scene, folder = Scene(size=(640, 360), duration=run.size(4, quick=1)), run.folder()
    clip, still, template = film(scene, folder / "set/walk/video.mp4"), folder / "still.png", folder / "walker.npz"
    clip.with_name("truth.csv").write_text("".join(f"{one.frame.index},{box_option(one.target)[1]}\n" for one in scene))
    write_png(still, scene.shot(0).frame.rgb)
    box, out = box_option(scene.shot(0).target), folder / "out"
    calls = {
        "PyAV decoding to RGB (the floor)": decoding(clip, "SLICE"),
        "`track`": (*LOCKON, "track", clip),
        "`track --box`": (*LOCKON, "track", clip, *box),
        "`track --box --video`": (*LOCKON, "track", clip, *box, "--video", folder / "drawn.mp4", "--threads", 1),
        "`localize`": (*LOCKON, "localize", clip, "--out", out),
        "`template learn`, one image": (*LOCKON, "template", "learn", still, *box, "--out", template),
        "`template detect`, one image": (*LOCKON, "template", "detect", template, still),
        "`eval`": (*LOCKON, "eval", folder / "set", "--out", out, "--jobs", 1),
        "`batch`": (*LOCKON, "batch", clip, "--out", out, "--jobs", 1),
    }
    rows = [(f"Whole process, {len(scene)} frames of 640x360", "Seconds of CPU", "Peak MB")]
    for name, call in calls.items():
        for _ in range(run.size(2, quick=1)):  # the first fills the caches, also of workers that do not say so
            shutil.rmtree(out, ignore_errors=True)  # or a batch would skip its work
            spent = cost(*call, warm=False)
        rows.append((name, f"{spent.cpu_seconds:.1f}", f"{spent.megabytes:.0f}"))
    return rows


def _by_length(run: Run) -> Table:
    rows, folder = [("`track --video` at 480x270", "Frames", "Seconds of CPU", "Peak MB")], run.folder()
    outputs = "--out", folder / "rows.csv", "--video", folder / "drawn.mp4"
    for name, walkers in ("With a box", None), ("With no box", PAIR):
        shortest = None
        for seconds in run.size((6, 60), quick=(1, 2)):
            scene = Scene(size=(480, 270), fps=10, duration=seconds, walkers=walkers)
            box = () if walkers else box_option(scene.shot(0).target)
            spent = cost(*LOCKON, "track", film(scene, folder / "clip.mp4"), *box, *outputs)
            shortest = shortest or spent
            peak = at_most(ALLOWED_GROWTH * shortest.megabytes, spent.megabytes, ".0f")
            rows.append((name, states(folder / "rows.csv"), f"{spent.cpu_seconds:.1f}", peak))
    return rows
