"""What a command that tracks does before its first frame."""

import subprocess
import sys

from lockon.threads import set_threads, thread_count


def use_cores(threads: int | None) -> None:
    """Apply `--threads`. If this run has to compile, a second core compiles what it will need later."""
    import cv2

    from lockon.jit import when_compiling

    set_threads(threads)
    cv2.setNumThreads(1)  # its pictures are small, and its idle threads spin on the core that decodes
    when_compiling[:] = [_rehearse] if thread_count() > 1 else []


def _rehearse() -> None:
    """In a process, since Numba compiles one function at a time. It is left to finish, so that the cache is whole."""
    quiet = subprocess.DEVNULL
    subprocess.Popen([sys.executable, "-P", "-m", "lockon.rehearsal"], stdin=quiet, stdout=quiet, stderr=quiet)
