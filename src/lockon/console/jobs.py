"""Long work that a page asks for. Each piece has a thread, says how far it is, and can be cancelled."""

import threading
from collections.abc import Callable
from typing import TypedDict

from lockon.errors import LockonError
from lockon.progress import Progress


class Job(TypedDict):
    number: int
    title: str
    stage: str | None
    """`None` once it is over."""
    share: float
    file: str | None
    fault: str | None


class _CancelledError(Exception):
    pass


class Jobs:
    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._threads: list[threading.Thread] = []
        self._cancelled: set[int] = set()
        self._starting = threading.Lock()

    def shown(self) -> list[Job]:
        return [job.copy() for job in self._jobs if job["stage"] or job["file"] or job["fault"]]

    def start(self, title: str, work: Callable[[Progress], str | None]) -> None:
        """`work` returns the name of a file, if it makes one."""
        with self._starting:
            job = Job(number=len(self._jobs), title=title, stage="starting", share=0, file=None, fault=None)
            self._jobs.append(job)
            self._threads.append(threading.Thread(target=self._run, args=(job, work), name="lockon-job", daemon=True))
            self._threads[-1].start()

    def cancel(self, number: int) -> None:
        self._cancelled.add(number)

    def close(self) -> None:
        self._cancelled.update(range(len(self._jobs)))
        for thread in self._threads:
            thread.join()

    def _run(self, job: Job, work: Callable[[Progress], str | None]) -> None:
        def note(stage: str, done: int, total: int) -> None:
            if job["number"] in self._cancelled:
                raise _CancelledError
            job["stage"], job["share"] = stage, round(done / max(total, 1), 2)

        try:
            job["file"] = work(note)
        except _CancelledError:
            pass
        except (LockonError, OSError) as error:
            job["fault"] = str(error)
        except Exception as error:
            job["fault"] = f"it failed with {type(error).__name__}"
            raise
        finally:
            job["stage"] = None
