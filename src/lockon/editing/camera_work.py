"""Moves the crop through a recording, shot by shot, as an operator would who could see a little ahead."""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import numpy as np

from lockon.arrays import Array
from lockon.editing.framing import SIGHT, CropPath
from lockon.editing.rendering import Renderer
from lockon.editing.shots import with_cuts
from lockon.editing.spotting import Spotter
from lockon.media.footage import Footage
from lockon.progress import Progress


class Reframing(NamedTuple):
    frames: range
    crops: Array
    """(frames, 4): x, y, w, h in the source's pixels."""
    cuts: list[int]
    """The first frame of each shot but the first."""


class Operator:
    """Watches `SIGHT` seconds further than it has moved the crop. `seen` has the subject's row for each frame."""

    def __init__(self, footage: Footage, frames: range, size: tuple[int, int], seen: Array, progress: Progress) -> None:
        self._footage, self._size, self._seen, self._progress = footage, size, seen, progress
        self.reframing = Reframing(frames, np.tile([0.0, 0.0, *size], (len(frames), 1)), [])
        self._done = frames.start

    def run(self, renderer: Renderer, new_spotter: Callable[[int], Spotter | None], *, each_shot: bool) -> None:
        frames = self.reframing.frames
        spotter, paths = new_spotter(frames.start), self._new_paths()
        with closing(renderer.frames(frames, SIGHT)) as pictures:
            for frame, cut in with_cuts(pictures):
                number = frame.index or 0
                if cut:
                    self._end_shot(renderer, paths, spotter, number)
                    self.reframing.cuts.append(number)
                    spotter, paths = new_spotter(number) if each_shot else spotter, self._new_paths()
                if spotter:
                    spotter.take(frame)
                if spotter and not spotter.found:
                    self._progress("searching", number - frames.start, len(frames))
                    continue
                while paths[0].settled + SIGHT <= self._footage.times[number]:
                    self._step(renderer, paths, number + 1)
        self._end_shot(renderer, paths, spotter, frames.stop)

    def _new_paths(self) -> list[CropPath]:
        start, whole = float(self._footage.times[self._done]), (self._footage.width, self._footage.height)
        return [CropPath(start, self._size[axis], whole[axis], axis) for axis in (0, 1)]

    def _end_shot(self, renderer: Renderer, paths: list[CropPath], spotter: Spotter | None, stop: int) -> None:
        if spotter:
            spotter.finish(stop)
        while self._done < stop:
            self._step(renderer, paths, stop)

    def _step(self, renderer: Renderer, paths: list[CropPath], known: int) -> None:
        """Settle the paths a little further from the frames before `known`, and render that far."""
        times, (frames, crops, _) = self._footage.times[:known], self.reframing
        ahead = slice(self._done, int(np.searchsorted(times, paths[0].settled + SIGHT)))
        for path in paths:
            path.settle(times[ahead], self._seen[ahead])
        if due := range(self._done, int(np.searchsorted(times, paths[0].settled))):
            own = crops[due.start - frames.start : due.stop - frames.start]
            own[:, :2] = np.column_stack([path.at(times[due.start : due.stop]) for path in paths])
            renderer.render(due, own)
            self._done = due.stop
            self._progress("reframing", due.stop - frames.start, len(frames))
