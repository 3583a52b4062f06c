"""The videos among the files and folders that a user names."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from lockon.errors import SourceError, UsageError
from lockon.media.addresses import safe_name
from lockon.media.images import list_images

_SUFFIXES = (
    "3g2 3gp 264 265 asf avi dav divx dv f4v flv h264 h265 hevc m2t m2ts m2v m4v mjpeg mjpg mkv mod mov mp4 mpeg mpg "
    "mts mxf nut ogv qt tod ts vob webm wmv y4m"
)
_VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
_log = logging.getLogger(__name__)


def find_videos(sources: Sequence[str], out: Path) -> list[Path]:
    """Each video once, under the first name that reaches it. The folder `out` is never searched.

    What is missing or cannot be listed is included, so that it is reported as a failure and not passed over.
    """
    videos: dict[str, Path] = {}
    for source in sources:
        if "://" in source or not source:
            raise UsageError(f"a batch takes files and folders, not {safe_name(source)!r}")
        for video in _in_folder(Path(source), out) if os.path.isdir(source) else [Path(source)]:  # noqa: PTH112
            videos.setdefault(os.path.realpath(video), video)
    if not videos:
        raise SourceError("found no videos")
    return list(videos.values())


def _in_folder(folder: Path, out: Path) -> list[Path]:
    if folder.resolve() == out.resolve():
        raise UsageError(f"the output folder is the input folder {folder}; use one inside it or elsewhere")
    if videos := sorted(_walk(folder, out.resolve())):
        return videos
    if list_images(folder):
        return [folder]
    _log.warning("there are no videos in %s", folder)
    return []


def _walk(folder: Path, out: Path) -> Iterator[Path]:
    unlisted: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=unlisted.append):
        folders[:] = [name for name in folders if not name.startswith(".") and Path(parent, name).resolve() != out]
        for name in files:
            if not name.startswith(".") and Path(name).suffix.lower() in _VIDEO_SUFFIXES:
                yield Path(parent, name)
    yield from (Path(error.filename) for error in unlisted)
