"""The one way that hot loops are compiled."""

import logging
import os
import stat
import tempfile
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

_log = logging.getLogger(__name__)


# Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that loading machine code does not first load the compiler, and SciPy's BLAS with it."""

    def load_overload(self, sig: object, target_context: object) -> object:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if (compiled := self._load_overload(sig, target_context)) is not None:
                return compiled
        _announce_compiling()
        return None


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL.

    Numba's cache watches only the kernel's own file, so a kernel never uses a kernel or constant from another.
    Nor does it use a set or a dictionary: their hash seeds come with the compiler, which a warm start never loads.
    It adds floats in its own loops: `sum` and `mean` round one way when just compiled, and another from the cache.
    """
    compiled = numba.njit(function, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    if not numba.config.DISABLE_JIT:
        compiled._cache = _cache_for(function)
    return cast(Function, compiled)


def _cache_for(function: Callable[..., Any]) -> object:
    try:
        return _Cache(function)
    except RuntimeError:  # Numba can write neither beside the source nor in the home folder
        folder = _private_folder()
    if folder is None:
        return NullCache()
    # A kernel keeps the folder that it was declared with, so other users of Numba need not see ours.
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return _Cache(function)
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _announce_compiling() -> None:
    _log.info("compiling the code that this run needs; later runs reuse it")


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
    except OSError, AttributeError:  # Windows has no geteuid
        pass
    warnings.warn(
        "lockon has no private folder for compiled code, so every run compiles anew: set NUMBA_CACHE_DIR", stacklevel=1
    )
    return None
