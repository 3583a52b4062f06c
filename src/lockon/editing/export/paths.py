"""The table and the figure of paths and speeds."""

import logging
import warnings
from pathlib import Path

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.editing.export.scene_paths import Camera, ScenePath, camera_of, scene_path
from lockon.errors import require_extra
from lockon.media.footage import Footage
from lockon.media.outputs import check_outputs, check_writable, staged, writing
from lockon.media.row_reader import Rows
from lockon.progress import Progress

DRIFT = (
    "The camera's motion is summed from frame to frame, so places drift with time, and most where the camera\n"
    "travels, the scene is deep or plain, or the subject fills the picture."
)
_HEADER = "frame,time,id,shot,x,y,speed,speed_in_heights,distance,camera_measured\n"
_MOST_SHOTS, _MOST_NAMED = 4, 10
_BACKDROP_FRAMES, _BACKDROP_SIDE = 8, 1200

_log = logging.getLogger(__name__)


def write_paths(
    rows: Rows, footage: Footage, out: Path, label: str, inputs: list[Path], progress: Progress
) -> list[Path]:
    """`out` is a folder for both, or names one of them."""
    require_extra("plots", "matplotlib")
    stem = out if out.suffix.lower() in (".csv", ".png") else out / "paths.csv"
    table, figure = outputs = [
        stem if stem.suffix.lower() == end else stem.with_suffix(end) for end in (".csv", ".png")
    ]
    check_outputs(outputs, inputs)
    check_writable(*outputs)
    camera = camera_of(footage, rows.covered, progress)
    paths = [scene_path(id, rows.of(id), camera, footage) for id in rows.targets]
    if len(blind := np.flatnonzero(~camera.measured[rows.covered])):
        first = rows.covered[blind[0]]
        _log.warning("the camera's motion could not be measured in %d frames, the first being %d", len(blind), first)
    with staged(table) as partial_table, staged(figure) as partial_figure:
        with writing(table):
            partial_table.write_text(_HEADER + "".join(_lines(paths, camera, footage)), newline="")
        with writing(figure), warnings.catch_warnings(action="ignore", category=UserWarning):  # for a missing glyph
            _draw(paths, camera, footage, label, partial_figure)
    return outputs


def _lines(paths: list[ScenePath], camera: Camera, footage: Footage) -> list[str]:
    lines = []
    for path in paths:
        columns = path.frames, *path.places.T, path.heights, path.speeds, path.distances
        for frame, x, y, height, speed, distance in zip(*(each.tolist() for each in columns), strict=True):
            speeds = "," if np.isnan(speed) else f"{speed:.1f},{speed / height:.3f}"
            where = f"{frame},{footage.times[frame]:.3f},{path.id},{camera.shots[frame]},{x:z.1f},{y:z.1f}"
            lines.append((frame, path.id, f"{where},{speeds},{distance:.1f},{camera.measured[frame]:d}\n"))
    return [line for *_, line in sorted(lines)]


def _draw(paths: list[ScenePath], camera: Camera, footage: Footage, label: str, file: Path) -> None:
    from matplotlib.figure import Figure

    tracked = np.unique(np.concatenate([path.frames for path in paths]))
    shots, lengths = np.unique(camera.shots[tracked], return_counts=True)
    shown = np.sort(shots[np.argsort(-lengths, kind="stable")[:_MOST_SHOTS]]).tolist()
    figure = Figure((11, 8.5), dpi=120, layout="constrained")
    above, below = figure.subfigures(2, height_ratios=(2, 1), squeeze=False).flat
    for shot, axes in zip(
        shown, above.subplots(1 + (len(shown) > 2), min(len(shown), 2), squeeze=False).flat, strict=False
    ):
        picture, extent = _backdrop(footage, camera, tracked[camera.shots[tracked] == shot])
        axes.imshow(picture, extent=extent, alpha=0.7)
        for number, path in enumerate(paths):
            if (own := camera.shots[path.frames] == shot).any():
                axes.plot(*_broken(path.places[own], path.pieces[own]).T, f"C{number}-o", markevery=[0], linewidth=2)
        which = f" in shot {shot} of {shots[-1]}" if shots[-1] > 1 else ""
        axes.set(title=f"Path{which}, from the dot", xlabel="pixels of the first frame")
    axes = below.subplots()
    for number, path in enumerate(paths):
        series = _broken(np.column_stack([footage.times[path.frames], path.speeds]), path.pieces)
        axes.plot(*series.T, f"C{number}")
    axes.set(xlabel="seconds", ylabel="speed, in pixels a second", ylim=(0, None))
    if len(paths) <= _MOST_NAMED:
        for text in axes.legend(axes.lines, [f"#{path.id} {label}" for path in paths], ncols=5).get_texts():
            text.set_parse_math(False)
    figure.supxlabel(DRIFT, fontsize="small", color="dimgrey")
    figure.savefig(file, format="png")


def _broken(points: Array, pieces: Array) -> Array:
    return np.insert(points, np.flatnonzero(np.diff(pieces)) + 1, np.nan, axis=0)


def _backdrop(footage: Footage, camera: Camera, frames: Array) -> tuple[Array, tuple[float, float, float, float]]:
    """Some of the frames, laid over each other in the scene; and its left, right, bottom and top."""
    chosen = np.unique(frames[np.linspace(0, len(frames) - 1, _BACKDROP_FRAMES).astype(int)])[::-1]
    corners = np.array([[0, footage.width] * 2, [0, 0, footage.height, footage.height], [1] * 4])
    placed = (camera.to_scene[chosen] @ corners)[:, :2]
    low, high = placed.min(axis=(0, 2)), placed.max(axis=(0, 2))
    scale = _BACKDROP_SIDE / (high - low).max()
    to_canvas = np.array([[scale, 0, -scale * low[0]], [0, scale, -scale * low[1]]])
    width, height = np.ceil((high - low) * scale).astype(int).tolist()
    canvas = np.full((height, width, 3), 255, np.uint8)
    for number in chosen.tolist():
        picture = footage.frame(number).reduced(_BACKDROP_SIDE**2 // 2)
        from_picture = np.diag([footage.width / picture.shape[1], footage.height / picture.shape[0], 1])
        warp = to_canvas @ camera.to_scene[number] @ from_picture
        cv2.warpAffine(picture, warp, (width, height), canvas, borderMode=cv2.BORDER_TRANSPARENT)
    stretch = float(footage.pixel_aspect)
    return canvas, (low[0] * stretch, high[0] * stretch, high[1], low[1])
