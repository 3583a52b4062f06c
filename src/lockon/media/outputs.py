"""Keeping outputs from harming inputs, each other, or the results of an earlier run."""

import logging
import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from lockon.errors import OutputError, UsageError

_STANDARD_OUTPUT = 1  # its descriptor

_log = logging.getLogger(__name__)


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse an output that is, lies in or holds an input, or is another output, under any name or link."""
    for output in outputs:
        for source in inputs:
            if source.is_dir() and output.resolve().is_relative_to(source.resolve()):
                raise UsageError(f"the output {output} is inside the input folder {source}")
            parts = [source, *source.iterdir()] if source.is_dir() and output.exists() else [source]
            if any(_same(output, part) or part.resolve().is_relative_to(output.resolve()) for part in parts):
                raise UsageError(f"the output {output} would overwrite the input {source}")
    for first, second in combinations(outputs, 2):
        if _same(first, second):
            raise UsageError(f"the outputs {first} and {second} are the same file")


def paths_among(*inputs: object) -> list[Path]:
    return [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]


def check_writable(*paths: Path) -> None:
    """Refuse now a file that could not be written later. Nothing is left on the disk."""
    for path in paths:
        with writing(path):
            if is_standard_output(path):
                continue
            if path.is_dir():
                raise OutputError(f"cannot write {path}: it is a folder")
            if path.exists() and not os.access(path, os.W_OK):
                raise OutputError(f"cannot write {path}: it is read-only")
            if not is_stream(path):
                folders = path.parents if any(map(is_stream, path.parents)) else path.resolve().parents
                TemporaryFile(dir=next(folder for folder in folders if folder.exists())).close()


def is_stream(path: Path) -> bool:
    """A pipe or a device. Ask before resolving it, since /dev/stdout leads to a pipe that has no name."""
    return path.exists() and not (path.is_file() or path.is_dir())


def is_standard_output(path: Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(_STANDARD_OUTPUT)) and not path.is_char_device()
    except OSError:
        return False


def partial_path(path: Path) -> Path:
    """A new name beside `path` for an unfinished result."""
    return path.with_name(f"{path.stem}.partial-{secrets.token_hex(3)}{path.suffix}")


def inherit_access(new: Path, earlier: Path) -> None:
    """Give `new` the group and permissions of the file that it replaces, if there is one."""
    if earlier.exists():
        with suppress(PermissionError, AttributeError):  # a group that is not ours; Windows
            os.chown(new, -1, earlier.stat().st_gid)
        with suppress(PermissionError):  # a memory card has no permissions
            shutil.copymode(earlier, new)


def replace_files(staging: Path, folder: Path, earlier: list[Path]) -> None:
    """Move all that is in `staging` to `folder`, in place of the `earlier` files."""
    new = [path for path in staging.rglob("*") if path.is_file()]
    strictest = min(earlier, key=lambda path: path.stat().st_mode & 0o077, default=None)
    for path in new:  # names change from run to run, so the most private file speaks for those that are new
        namesake = folder / path.relative_to(staging)
        inherit_access(path, namesake if namesake.exists() or strictest is None else strictest)
    for path in earlier:
        path.unlink()
    for path in new:
        final = folder / path.relative_to(staging)
        final.parent.mkdir(parents=True, exist_ok=True)
        path.replace(final)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A new file beside `path` that replaces it on success. After a failure it is kept, unless it is empty."""
    check_writable(path)
    if is_standard_output(path) and not path.is_fifo():
        yield from _copied_to_standard_output(path)
        return
    if is_stream(path):  # it must not be replaced
        yield path
        return
    final = path.resolve()
    partial = partial_path(final)
    with writing(path):
        final.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(0o600 if final.exists() else 0o666, exist_ok=False)
        inherit_access(partial, final)
    try:
        yield partial
    except BaseException:
        if partial.stat().st_size:
            _log.warning("the unfinished output is in %s", partial)
        else:
            partial.unlink()
        raise
    with writing(path):
        partial.replace(final)


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Names `path` in any failure of the file system."""
    try:
        yield
    except BrokenPipeError:  # the reader has seen enough, which is no failure
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from None


def _copied_to_standard_output(path: Path) -> Iterator[Path]:
    """To open it again by name would empty a file that is being appended to, and fails for a socket."""
    with TemporaryDirectory() as folder:
        yield (whole := Path(folder, path.name))
        with writing(path), whole.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.flush()


def _same(first: Path, second: Path) -> bool:
    return first.resolve() == second.resolve() or (first.exists() and second.exists() and first.samefile(second))
