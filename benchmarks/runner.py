"""Running benchmarks one after another, each in a process of its own: none inherits another's memory or crash."""

import os
import pkgutil
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.catalogue import Benchmark
from benchmarks.run import Run
from benchmarks.tables import Tables, show, write_tables


def run_all(benchmarks: dict[str, Benchmark], run: Run, page: Path | None) -> list[str]:
    """Print each one's tables, and write them into `page`, if there is one. Returns the names of those that fail."""
    failed = []
    for name, benchmark in benchmarks.items():
        began = time.monotonic()
        try:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                tables = pool.submit(_measure, benchmark, run).result()
            for title, table in tables.items():
                show(title, table)
            if set(tables) != set(benchmark.tables):
                raise ValueError(f"{name} should give the tables {', '.join(benchmark.tables)}")
            if page:
                write_tables(page, tables)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        ending = "failed" if name in failed else "done"
        print(f"{name}: {ending} in {(time.monotonic() - began) / 60:.1f} minutes\n", file=sys.stderr, flush=True)
    return failed


def _measure(benchmark: Benchmark, run: Run) -> Tables:
    for variable in "PYTHONDONTWRITEBYTECODE", "OMP_NUM_THREADS":  # they would slow the commands that are timed
        os.environ.pop(variable, None)
    return pkgutil.resolve_name(benchmark.function)(run)
