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
    "headlines": _benchmark("accuracy.headlines:headlines", 5, "headlines"),
    "tracking": _benchmark("accuracy.tracking:tracking", 3, "tracking", "other-trackers"),
    "fusion-parts": _benchmark("accuracy.fusion_parts:fusion_parts", 0.7, "fusion-parts"),
    "saved-target": _benchmark("accuracy.saved_target:saved_target", 2.5, "saved-target"),
    "locking": _benchmark("accuracy.locking:locking", 1.5, "locking", "lock-details"),
    "held-out": _benchmark("accuracy.locking:held_out", 10, "held-out"),
    "lock-quality": _benchmark("accuracy.lock_quality:lock_quality", 1, "lock-quality"),
    "localize": _benchmark("accuracy.localize:localize", 0.4, "localize"),
    "initialisation": _benchmark("accuracy.initialisation:initialisation", 0.6, "initialisation"),
    "both-ways": _benchmark("accuracy.both_ways:both_ways", 1.5, "both-ways"),
    "reframing": _benchmark("accuracy.reframing:reframing", 1, "reframing"),
    "path-drift": _benchmark("accuracy.path_drift:path_drift", 0.2, "path-drift"),
    "template": _benchmark("accuracy.template:template", 2, "template"),
    "musk": _benchmark("accuracy.musk:musk", 0.3, "musk"),
    "steering": _benchmark("live.closed_loop:steering", 2.5, "steering", "steering-failures"),
    "unattended": _benchmark("live.unattended:unattended", 7, "unattended"),
    "motors": _benchmark("live.motors:motors", 3, "motors"),
    "stops": _benchmark("live.cameras:stops", 2, "stops"),
    "logins": _benchmark("live.cameras:logins", 0.6, "logins"),
    "choosing": _benchmark("live.choosing:choosing", 3.5, "choosing"),
    "stream": _benchmark("live.stream:stream", 4, "stream-age", "stream-outages"),
    "first-run": _benchmark("speed.start_up:first_run", 2, "first-run"),
    "start-up": _benchmark("speed.start_up:start_up", 0.2, "start-up"),
    "update-speed": _benchmark("speed.updates:update_speed", 3, "update-speed"),
    "slowest-update": _benchmark("speed.updates:slowest_update", 2, "slowest-update"),
    "other-states": _benchmark("speed.updates:other_states", 1.2, "other-states"),
    "frames": _benchmark("speed.frames:frames", 1, "frame-sizes", "box-sizes", "movers"),
    "commands": _benchmark("speed.commands:commands", 1, "commands", "length"),
    "long-video": _benchmark("speed.large_video:long_video", 2, "long-video"),
    "annotated-video": _benchmark("speed.large_video:annotated_video", 4, "annotated-video"),
    "reframing-speed": _benchmark("speed.editing:reframing_speed", 6, "reframing-speed"),
    "seeking": _benchmark("speed.editing:seeking", 2, "seeking"),
    "template-speed": _benchmark("speed.templates:template_speed", 0.8, "template-speed"),
    "batch": _benchmark("speed.batch:batch", 0.8, "batch"),
    "endurance": _benchmark("speed.endurance:endurance", 0.5, "endurance"),
    "log-covariance": _benchmark("speed.log_covariance:covariances", 0.5, "log-covariance"),
    "compare": _benchmark("accuracy.tracking:compare", 1.5),
    "kth": _benchmark("accuracy.kth:kth", 0.3),
}
