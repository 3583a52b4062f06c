"""The files that a page can ask of an editor. Each is of the whole video, so it waits for the tracking."""

import re
import secrets
import shutil
from datetime import datetime
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from lockon.editing.editor import Editor
from lockon.editing.export import export
from lockon.editing.reframing import reframe
from lockon.media.drawing import Annotator
from lockon.media.footage import with_frames
from lockon.media.marks import marks_text
from lockon.media.outputs import writing
from lockon.media.rows import open_rows
from lockon.media.video_writer import open_video
from lockon.progress import Progress, counted

type Kind = Literal["rows", "marks", "cvat", "yolo", "paths", "reframed", "annotated"]

KINDS: dict[Kind, tuple[str, str]] = {
    "rows": ("Rows", ".csv"),
    "marks": ("Marks", ".csv"),
    "cvat": ("CVAT", ".xml"),
    "yolo": ("YOLO data set", ".zip"),
    "paths": ("Paths and speeds", ".zip"),
    "reframed": ("Reframed video", ".mp4"),
    "annotated": ("Annotated video", ".mp4"),
}
_LONGEST_STEM = 40


def make(editor: Editor, kind: Kind, folder: Path, progress: Progress, *, label: str, aspect: str, id: int) -> str:
    """Returns the name of the new file in `folder`."""
    stem = re.sub(r"[^\w-]+", "-", Path(editor.footage.name).stem)[:_LONGEST_STEM]
    name = f"{stem}-{kind}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}{KINDS[kind][1]}"
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _write(editor, kind, folder / name, progress, label, aspect, id)
    return name


def _write(editor: Editor, kind: Kind, path: Path, progress: Progress, label: str, aspect: str, id: int) -> None:
    if kind == "marks":
        path.write_text(marks_text(editor.plan.marks), newline="")
        return
    footage, results = editor.footage, editor.results(progress)
    by_frame = (tuple(each) for _, each in groupby(results, lambda result: result.frame))
    if kind == "rows":
        with open_rows(path) as rows:
            rows.write(*results)
    elif kind == "annotated":
        annotator = Annotator()
        with open_video(path, footage.fps) as video:
            for frame, own in counted(with_frames(footage, by_frame), progress, "drawing", len(footage)):
                video.write(annotator.draw_for_video(frame, *own), frame.time or 0.0, footage.pixel_aspect)
    elif kind == "reframed":
        reframe(footage, path, aspect=aspect, rows=results, id=id, progress=progress)
    elif kind == "cvat":
        export(results, footage, path, format=kind, label=label, progress=progress)
    else:
        with TemporaryDirectory(prefix="partial-", dir=path.parent) as staging:
            export(results, footage, Path(staging, kind), format=kind, label=label, progress=progress)
            Path(shutil.make_archive(str(Path(staging, kind)), "zip", Path(staging, kind))).replace(path)
