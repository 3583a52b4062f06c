"""Rows in the forms that other tools take."""

from os import PathLike
from pathlib import Path

from lockon.clock import DEFAULT_FPS
from lockon.editing.export.cvat import write_cvat
from lockon.editing.export.paths import write_paths
from lockon.editing.export.yolo import write_yolo
from lockon.errors import UsageError
from lockon.media.footage import Footage, FootageLike
from lockon.media.outputs import check_outputs, paths_among
from lockon.media.row_reader import RowsLike, read_rows
from lockon.progress import Progress, silent

FORMATS = ("cvat", "yolo", "paths")
DEFAULT_LABEL = "target"


def export(
    rows: RowsLike,
    source: FootageLike | Footage,
    out: str | PathLike[str],
    *,
    format: str,
    label: str = DEFAULT_LABEL,
    every: int = 1,
    fps: float = DEFAULT_FPS,
    progress: Progress = silent,
) -> list[Path]:
    """Write `rows`, a file or the results of `track`, which came from `source`. Returns the main files written.

    `cvat` makes the XML file `out`. `yolo` makes the folder `out`, with `every`th frame. `paths` makes a table and a
    figure in the folder `out`. `label` names what was tracked.
    """
    if format not in FORMATS:
        raise UsageError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    if not label.strip() or not label.isprintable():
        raise UsageError(f"a label is one line of printable text, not {label!r}")
    if every < 1 or (every > 1 and format != "yolo"):
        raise UsageError(f"every must be 1, or more for yolo, not {every}")
    path, inputs = Path(out), paths_among(rows, source)
    if format == "cvat":
        check_outputs([path], inputs)
    with Footage.of(source, fps, progress) as footage:
        table = read_rows(rows, footage)
        if format == "cvat":
            return write_cvat(table, footage, path, label, progress)
        if format == "yolo":
            return write_yolo(table, footage, path, label, every, inputs, progress)
        return write_paths(table, footage, path, label, inputs, progress)
