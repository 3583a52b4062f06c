"""A data set in the Ultralytics layout: an image and a text file for each frame that has a box."""

import json
import re
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from lockon.box import Box
from lockon.errors import UsageError
from lockon.media.footage import Footage
from lockon.media.outputs import check_outputs, check_writable, replace_files, writing
from lockon.media.row_reader import Rows
from lockon.media.video_reader import Purpose
from lockon.progress import Progress

_HEADING = "# Made by lockon. One video cannot validate a model, so point val at other footage.\n"
_IMAGES, _LABELS, _DESCRIPTION = "images/train", "labels/train", "data.yaml"
_JPEG_QUALITY = 95


def write_yolo(
    rows: Rows, footage: Footage, folder: Path, label: str, every: int, inputs: list[Path], progress: Progress
) -> list[Path]:
    """Replaces an earlier export of a video of this name, and leaves those of others."""
    stem = re.sub(r"[^\w-]+", "-", Path(footage.name).name)
    # A JSON string is also one in YAML.
    description = f"{_HEADING}train: {_IMAGES}\nval: {_IMAGES}\nnames:\n  0: {json.dumps(label, ensure_ascii=False)}\n"
    check_outputs([folder / name for name in (_IMAGES, _LABELS, _DESCRIPTION)], inputs)
    check_writable(folder / _DESCRIPTION)
    present = [path for name in (_IMAGES, _LABELS) for path in (folder / name).glob("*")]
    earlier = [path for path in present if re.fullmatch(rf"{stem}_\d{{6,}}\.(jpg|txt)", path.name)]
    described = folder / _DESCRIPTION
    text = described.read_text("utf-8", errors="replace") if described.exists() else description
    if text != description and (len(earlier) < len(present) or not text.startswith(_HEADING)):
        raise UsageError(f"{folder} holds a data set with another {_DESCRIPTION}: export to a new folder")
    lines = _lines(rows, footage, every)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="partial-", dir=folder) as name:
            staging = Path(name)
            for part in _IMAGES, _LABELS:
                (staging / part).mkdir(parents=True)
            wanted = range(min(lines), max(lines) + 1)
            with closing(footage.frames(wanted, Purpose.SHOW)) as frames:
                for frame in frames:
                    progress("exporting", (frame.index or 0) - wanted.start, len(wanted))
                    if frame.index in lines:
                        picture = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR)
                        _, jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))
                        (staging / _IMAGES / f"{stem}_{frame.index:06d}.jpg").write_bytes(jpeg.tobytes())
                        (staging / _LABELS / f"{stem}_{frame.index:06d}.txt").write_text(lines[frame.index])
            (staging / _DESCRIPTION).write_bytes(description.encode())
            replace_files(staging, folder, earlier + [described] * described.exists())
    return [described]


def _lines(rows: Rows, footage: Footage, every: int) -> dict[int, str]:
    """By frame. Each is the class, and then the box's centre and size in shares of the picture."""
    lines: dict[int, str] = defaultdict(str)
    for frame, corners in zip(rows.frames.tolist(), rows.boxes.tolist(), strict=True):
        box = Box(*corners).clipped(footage.width, footage.height)
        shares = zip((*box.centre, box.w, box.h), (footage.width, footage.height) * 2, strict=True)
        lines[frame] += "0 " + " ".join(f"{value / side:.6f}" for value, side in shares) + "\n"
    return {frame: lines[frame] for frame in sorted(lines)[::every]}
