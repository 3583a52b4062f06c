"""The one way that hot loops are compiled."""

import os
import stat
import tempfile
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL.

    Numba's cache watches only the kernel's own file, so a kernel never uses a kernel or constant from another.
    """
    compiled = partial(numba.njit, function, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    try:
        return cast(Function, compiled(cache=True))
    except RuntimeError:  # Numba can write neither beside the source nor in the home folder
        folder = _private_folder()
    if folder is None:
        return cast(Function, compiled(cache=False))
    # A kernel keeps the folder that it was declared with, so other users of Numba need not see ours.
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast(Function, compiled(cache=True))
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _private_folder() -> Path | None:
    """A lasting temporary folder that is this user's alone: whoever can write to the cache can run code as them."""
    try:
        user = os.geteuid()
        folder = Path(tempfile.gettempdir(), f"lockon-cache-{user}")
        folder.mkdir(mode=stat.S_IRWXU, exist_ok=True)
        found, parent = folder.lstat(), folder.parent.stat()
        replaceable = parent.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not parent.st_mode & stat.S_ISVTX
        private = stat.S_ISDIR(found.st_mode) and found.st_uid == user and found.st_mode & 0o777 == stat.S_IRWXU
        if private and not replaceable and os.access(folder, os.W_OK):
            return folder
    except (OSError, AttributeError):  # Windows has no geteuid
        pass
    warnings.warn(
        "lockon has no private folder for compiled code, so every run compiles anew: set NUMBA_CACHE_DIR", stacklevel=1
    )
    return None
