"""The one way that hot loops are compiled. It uses only what Numba documents."""

import logging
import os
import pickle
import stat
import tempfile
import warnings
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable

# Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"}, "error_model": "numpy"}
_log = logging.getLogger(__name__)

when_compiling: list[Callable[[], object]] = []
"""Each is called once, if a kernel is not in the cache."""


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A loop that Python calls: compiled on its first call, cached on disk, and run without the GIL.

    Numba's cache watches only the kernel's own file, so a kernel never uses a function or constant from another.
    It adds floats in its own loops: `sum` and `mean` round one way when just compiled, and another from the cache.
    Those of the default tracker fill arrays that they are given, one number at a time: making arrays, assigning to
    slices and arithmetic on whole arrays would each take longer to compile than the loop does.
    """
    _kernels.add(function)
    dispatcher = cache(lambda: _cached(function))

    @wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return dispatcher()(*arguments)
        except EOFError, pickle.UnpicklingError:  # a power cut or a full disk has damaged the cache
            dispatcher().recompile()
            return dispatcher()(*arguments)

    return cast(Function, call)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that kernels call. It is compiled into them."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


class _Compiling(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func in _kernels:
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


_kernels: set[Callable[..., Any]] = set()
event.register("numba:compile", _Compiling())


@cache
def _announce() -> None:
    _log.info("compiling the code that this run needs; later runs reuse it")
    for callback in when_compiling:
        callback()


def _cached(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(function, nogil=True, cache=True, **_OPTIONS)
    except RuntimeError:  # Numba can write neither beside the source nor in the home folder
        folder = _private_folder()
    # A kernel keeps the folder that it was declared with, so other users of Numba need not see ours.
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    try:
        return numba.njit(function, nogil=True, cache=folder is not None, **_OPTIONS)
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
    except OSError, AttributeError:  # Windows has no geteuid
        pass
    warnings.warn(
        "lockon has no private folder for compiled code, so every run compiles anew: set NUMBA_CACHE_DIR", stacklevel=1
    )
    return None
