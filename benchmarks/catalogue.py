"""Every benchmark, in the order of a whole run. Each is imported only when its turn comes."""

from typing import NamedTuple


class Benchmark(NamedTuple):
    function: str
    """As `module:name`. It takes a `Run` and returns its tables by name."""
    minutes: float
    """Roughly, on two cores."""
    tables: tuple[str, ...]
    """Their places in the manual. A benchmark with none is for study, and runs only when it is named."""


def _benchmark(function: str, minutes: float, *tables: str) -> Benchmark:
    return Benchmark(f"benchmarks.{function}", minutes, tables)


BENCHMARKS = {
    "first-run": _benchmark("speed.start_up:first_run", 3, "first-run"),
    "start-up": _benchmark("speed.start_up:start_up", 0.2, "start-up"),
    "long-video": _benchmark("speed.large_video:long_video", 2, "long-video"),
    "annotated-video": _benchmark("speed.large_video:annotated_video", 4, "annotated-video"),
    "template-speed": _benchmark("speed.templates:template_speed", 0.8, "template-speed"),
    "slowest-update": _benchmark("speed.updates:slowest_update", 2, "slowest-update"),
}
