"""Files of named arrays that state their kind and format version. They hold numbers and text, never code."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lockon.arrays import Array
from lockon.errors import OutputError, SourceError
from lockon.media.outputs import staged, writing

MAX_BYTES = 64 << 20  # packed or unpacked; far above any real model, and harmless to hold in memory
_ZIP_MAGIC = b"PK\x03\x04"
_DTYPE_KINDS = {int: "iu", float: "fiu", str: "U"}
# What zipfile and NumPy's header parser raise on bytes that make no sense.
_UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ValueError, TypeError, SyntaxError, TokenError, OverflowError, MemoryError),
)


@dataclass(frozen=True)
class Stored:
    """A file's arrays. Each is checked as it is asked for, so that no reader meets a shape it does not expect."""

    path: Path
    arrays: Mapping[str, Array]

    def __contains__(self, name: str) -> bool:
        return name in self.arrays

    @property
    def version(self) -> int:
        return int(self.value("version", int))

    def array(self, name: str, element: type, *shape: int | None) -> Array:
        """An array of `int`, `str` or finite `float`. `None` in `shape` stands for any length but 0."""
        self.require(name in self, f"it has no {name}")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
        self.require(fits and array.size > 0, f"{name} has the wrong shape")
        self.require(array.dtype.kind in _DTYPE_KINDS[element], f"{name} has the wrong type")
        self.require(element is not float or np.isfinite(array).all(), f"{name} is not finite")
        return array.astype(element)

    def value(self, name: str, element: type) -> Any:
        return self.array(name, element).item()

    def require(self, condition: object, otherwise: str) -> None:
        if not condition:
            raise SourceError(f"{self.path} is damaged: {otherwise}")


def save_arrays(path: str | PathLike[str], kind: str, version: int, arrays: Mapping[str, ArrayLike]) -> None:
    """Writes a NumPy `.npz` archive under any name. An earlier file stays intact until the new one is complete."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, array in {"kind": kind, "version": version, **arrays}.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
    if packed.tell() > MAX_BYTES:
        raise OutputError(f"cannot write {path}: a {kind} may take at most {MAX_BYTES >> 20} MB")
    with staged(Path(path)) as partial, writing(Path(path)):
        partial.write_bytes(packed.getvalue())


def load_arrays(path: str | PathLike[str], kind: str, newest_version: int) -> Stored:
    path = Path(path)
    try:
        with path.open("rb") as file:
            packed = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from None
    stored = Stored(path, _unpack(packed, path, kind) if packed.startswith(_ZIP_MAGIC) else {})
    if "kind" not in stored:
        raise SourceError(f"{path} is not a lockon {kind}")
    if (found := stored.value("kind", str)) != kind:
        raise SourceError(f"{path} is not a lockon {kind}: its kind is {found[:40]!r}")
    stored.require(stored.version >= 1, "its version is below 1")
    if stored.version > newest_version:
        raise SourceError(
            f"{path} has {kind} format {stored.version}, and this lockon reads up to {newest_version}: upgrade lockon"
        )
    return stored


def _unpack(packed: bytes, path: Path, kind: str) -> dict[str, Array]:
    too_large = SourceError(f"{path} is too large to be a lockon {kind}: the limit is {MAX_BYTES >> 20} MB")
    if len(packed) > MAX_BYTES:
        raise too_large
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            if "kind.npy" not in archive.namelist():
                return {}
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise too_large
            return {member.filename.removesuffix(".npy"): _read_member(archive, member) for member in members}
    except _UNREADABLE:
        raise SourceError(f"{path} is damaged: it is cut short, altered, or holds more than plain arrays") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile  # zipfile cannot bound what the other methods unpack
    with archive.open(member) as file:
        content = file.read(member.file_size + 1)  # to the end, where the checksum is compared
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
