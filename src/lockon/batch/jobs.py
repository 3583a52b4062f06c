"""One video's place in the output folder, and the record that says its work is finished."""

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Self

from lockon.errors import SourceError
from lockon.media.images import list_images
from lockon.media.outputs import staged, writing

VIDEOS_FOLDER = "videos"
_VERSION = version("lockon")
_STEM_LENGTH = 48  # characters; at four bytes each, a name stays within the usual 255
_HASH_LENGTH = 12  # hex digits; a clash is unlikely even among a million videos of one name


class Status(StrEnum):
    LOCKED = "locked"
    NO_LOCK = "no lock"
    FAILED = "failed"
    UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Outcome:
    """`tracking` and `lost` count frames, `lock_time` is in seconds, and `note` is an error or the warnings."""

    status: Status
    frames: int | None = None
    lock_frame: int | None = None
    lock_time: float | None = None
    tracking: int | None = None
    lost: int | None = None
    note: str = ""

    @property
    def finished(self) -> bool:
        return self.status in (Status.LOCKED, Status.NO_LOCK)


@dataclass(frozen=True)
class Job:
    """`name` is the video as the user named it. The paths are absolute, since a worker may run in another folder."""

    name: str
    video: Path
    folder: Path
    tracker: str
    patience: float
    """Seconds to wait for data."""

    @classmethod
    def for_video(cls, video: Path, out: Path, tracker: str, patience: float) -> Self:
        """The folder depends on this video's path alone, so it stays the same when others come and go."""
        path = Path(os.path.realpath(video))
        stem = re.sub(r"[^\w-]", "_", path.stem[:_STEM_LENGTH])
        mark = hashlib.sha256(bytes(path)).hexdigest()[:_HASH_LENGTH]
        return cls(str(video), path, out.resolve() / VIDEOS_FOLDER / f"{stem}-{mark}", tracker, patience)

    @property
    def rows(self) -> Path:
        return self.folder / "rows.csv"

    @property
    def thumbnail(self) -> Path:
        return self.folder / "lock.jpg"

    @property
    def record(self) -> Path:
        return self.folder / "record.json"

    def fingerprint(self) -> str:
        """Changes with the input or the settings. The video is not read, so that checking an archive is quick."""
        try:
            if self.video.exists() and not (self.video.is_file() or self.video.is_dir()):
                raise SourceError(f"cannot read {self.video}: it is a pipe or a device")
            parts = list_images(self.video) if self.video.is_dir() else [self.video]
            stamps = [(part.name, (status := part.stat()).st_size, status.st_mtime_ns) for part in parts]
        except OSError as error:
            raise SourceError(f"cannot read {self.video}: {error.strerror}") from None
        return hashlib.sha256(json.dumps([_VERSION, self.tracker, stamps]).encode()).hexdigest()

    def save(self, outcome: Outcome, fingerprint: str) -> None:
        """Mark the work as finished. Call it last, with the fingerprint from before the video was read."""
        record = {"fingerprint": fingerprint, "outputs": self._output_digests(), "outcome": asdict(outcome)}
        with staged(self.record) as partial, writing(self.record):
            partial.write_text(json.dumps(record), encoding="utf-8")

    def earlier_outcome(self) -> Outcome | None:
        """What a finished run found, if its input, settings and outputs are all unchanged."""
        try:
            record = json.loads(self.record.read_bytes())
            if record["fingerprint"] != self.fingerprint() or record["outputs"] != self._output_digests():
                return None
            return Outcome(Status(record["outcome"].pop("status")), **record["outcome"])
        except OSError, SourceError, ValueError, LookupError, TypeError, AttributeError:
            return None  # no record, or a damaged one

    def _output_digests(self) -> dict[str, str]:
        digests = {}
        for path in filter(Path.exists, (self.rows, self.thumbnail)):
            with path.open("rb") as stream:
                digests[path.name] = hashlib.file_digest(stream, "sha256").hexdigest()
        return digests
