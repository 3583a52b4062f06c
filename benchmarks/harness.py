"""What the benchmarks share: reading the command line, timing, and turning results into figures."""

import argparse
import gc
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from lockon.result import Result

NO_BOX = (np.nan,) * 4


def parser_for(description: str) -> argparse.ArgumentParser:
    """A parser whose help keeps the lines of a script's docstring, and so its example commands."""
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def names(text: str) -> list[str]:
    return text.split(",")


def timed(call: Callable, *arguments, **options) -> tuple:
    """What the call returns, and the seconds of CPU time that it took on this thread."""
    began = time.thread_time()
    return call(*arguments, **options), time.thread_time() - began


def resident_mb() -> float:
    """This process's resident size once garbage is collected. Linux only."""
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def boxes_of(results: Iterable[Result]) -> np.ndarray:
    """(results, 4) boxes, NaN where there is none."""
    return np.array([result.box or NO_BOX for result in results])


def speed(times: list[tuple[list, list]]) -> str:
    text = f"{1e3 * np.mean([t for ours, _ in times for t in ours]):.2f} ms per update"
    pairs = [pair for ours, theirs in times for pair in zip(ours, theirs, strict=False)]
    if pairs:
        ours, theirs = 1e3 * np.mean(pairs, axis=0)
        text += f"; on {len(pairs)} frames {ours:.2f} ms, CSRT {theirs:.2f} ms: {theirs / ours:.1f} times as fast"
        text += f"; slowest update {1e3 * max(t for each, _ in times for t in each) / theirs:.2f} times CSRT's mean"
    return text


def figures(row: dict) -> str:
    return "  ".join(f"{key} {value:.3f}" for key, value in row.items() if not np.isnan(value))
