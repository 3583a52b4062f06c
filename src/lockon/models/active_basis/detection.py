"""Sliding-window detection: scores from the bottom up, then each element's shift from the top down."""

import math
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box, common_area
from lockon.errors import UsageError
from lockon.features.gabor import Dictionary
from lockon.models.active_basis.lattice import Tile, tiles, zooms
from lockon.models.active_basis.matching import Perturbation, features_at, pool, score_map, sketch_of, trace
from lockon.models.active_basis.model import Model
from lockon.result import Sketch
from lockon.threads import thread_map

_LEVEL_RATIO = 1.17  # between sizes; the elements' shifts absorb what lies between
_USUAL_ZOOM = 1.5  # the most that an image is enlarged by default
_ENLARGED_AREA = 1e6  # pixels beyond which it is not enlarged by default, for the sake of time
_MAX_ZOOM = 8.0  # beyond this the object has fewer pixels than the template has elements
_TILES_PER_PEAK = 4  # with fewer, most would have to be searched anyway
_LEAST_SCREENED = 160  # pixels
_ALLOWANCE = 1.7  # times the weights' norm. A tile's best exceeds its estimate by 0.3 of that, give or take 0.4
_BATCH = 4  # tiles searched at once. It is fixed, so that results do not depend on the threads
_PEAK_WINDOW = np.ones((5, 5), np.uint8)
_RESCORED = 50  # candidates that a kernel sees, beyond the number asked for
_SAME_OBJECT = 0.5  # share of the smaller box in common, from which two boxes are one detection


@dataclass(frozen=True)
class Detection:
    box: Box
    score: float
    """The SVM's margin or the log-likelihood ratio."""
    probability: float | None
    """Against the template's hard negatives, at even odds. `None` if it had none."""
    sketch: Sketch = field(repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class _Peak:
    box: Box
    score: float
    features: Array


def detect(model: Model, grey: Array, top: int, min_height: float | None, max_height: float | None) -> list[Detection]:
    if top < 1:
        raise UsageError(f"the number of detections must be at least 1, not {top}")
    bounds = Box(0, 0, grey.shape[1], grey.shape[0])
    heights = _height_range(model, bounds, min_height, max_height)
    kept = top + (_RESCORED if model.rescorer else 0)
    levels = zooms(bounds, model.lattice, *heights, _LEVEL_RATIO).tolist()
    peaks = _best_peaks(model, [tile for zoom in levels for tile in tiles(grey, bounds, zoom, model.lattice)], kept)
    if model.rescorer and peaks:
        margins = model.rescorer.margins(np.array([peak.features for peak in peaks])).tolist()
        peaks = _distinct([_Peak(p.box, margin, p.features) for p, margin in zip(peaks, margins, strict=True)], top)
    return [_described(model, grey, peak) for peak in peaks]


def deform(model: Model, grey: Array, box: Box) -> tuple[Array, Array, Array]:
    """The lattice's pixels for an object at `box`, the elements as they move to fit it, and their responses."""
    pixels, responses = model.lattice.view(grey, box, model.dictionary)
    return pixels, *trace(responses, model.elements, (0, 0), model.perturbation)


def _height_range(model: Model, bounds: Box, smallest: float | None, largest: float | None) -> tuple[float, float]:
    least = model.lattice.height / _MAX_ZOOM
    for height in (smallest, largest):
        if height is not None and not height >= least:
            raise UsageError(f"this template finds objects from {least:g} pixels high, not {height:g}")
    largest = math.inf if largest is None else largest
    if smallest is None:
        zoom = min(max(math.sqrt(_ENLARGED_AREA / bounds.area), 1), _USUAL_ZOOM)
        smallest = min(model.lattice.height / zoom, largest)
    if smallest > largest:
        raise UsageError(f"the least height, {smallest:g}, is above the greatest, {largest:g}")
    return smallest, largest


def _best_peaks(model: Model, pyramid: list[Tile], count: int) -> list[_Peak]:
    """Tiles are searched in order of promise, until none that is left can hold one of the `count` best."""
    screened = len(pyramid) > _TILES_PER_PEAK * count
    ceilings = np.array(thread_map(partial(_ceiling, model), pyramid) if screened else [math.inf] * len(pyramid))
    waiting, found = np.argsort(-ceilings, kind="stable"), list[_Peak]()
    best: list[_Peak] = []
    while len(waiting):
        batch, waiting = np.split(waiting, [max(_BATCH, np.isinf(ceilings[waiting]).sum())])
        found += chain(*thread_map(lambda place: _peaks(model, pyramid[place], count + _RESCORED), batch.tolist()))
        if len(best := _distinct(found, count)) == count:
            waiting = waiting[ceilings[waiting] > best[-1].score]
    return best


def _ceiling(model: Model, tile: Tile) -> float:
    """A score that the tile is all but sure not to reach, from every other pixel each way: a quarter of the work."""
    shift, turn = model.perturbation.shift, model.perturbation.turn
    if shift < 2 or model.dictionary.scale < Dictionary.scale or min(tile.size) < _LEAST_SCREENED:
        return math.inf  # its peaks may be too sharp or too few for that
    pooled, elements = pool(tile.responses(model.dictionary, 2), Perturbation(shift // 2, turn)), model.elements
    elements = np.rint(elements / (1, 2, 2)).astype(int)
    scores = score_map(pooled, elements, model.weights, elements[:, 1:].max(axis=0) + 1)
    return float(scores.max() + _ALLOWANCE * math.hypot(*model.weights)) + model.bias if scores.size else math.inf


def _peaks(model: Model, tile: Tile, count: int) -> list[_Peak]:
    pooled = pool(tile.responses(model.dictionary), model.perturbation)
    scores = score_map(pooled, model.elements, model.weights, model.lattice.shape)
    corners = np.argwhere(scores == cv2.dilate(scores, _PEAK_WINDOW))
    corners = corners[np.argsort(-scores[tuple(corners.T)], kind="stable")[:count]]
    found = tile.boxes(corners).tolist(), scores[tuple(corners.T)], features_at(pooled, model.elements, corners)
    return [_Peak(Box(*box), float(score) + model.bias, row) for box, score, row in zip(*found, strict=True)]


def _distinct(peaks: list[_Peak], count: int) -> list[_Peak]:
    """The best `count` that overlap no better one."""
    kept: list[_Peak] = []
    for peak in sorted(peaks, key=lambda peak: -peak.score):
        if len(kept) == count:
            break
        boxes = np.reshape([other.box for other in kept], (-1, 4))
        if (common_area(boxes, peak.box) < _SAME_OBJECT * np.minimum(boxes[:, 2] * boxes[:, 3], peak.box.area)).all():
            kept.append(peak)
    return kept


def _described(model: Model, grey: Array, peak: _Peak) -> Detection:
    _, elements, strengths = deform(model, grey, peak.box)
    sketch = sketch_of(elements, strengths, model.dictionary, model.lattice.shape, model.lattice.around(peak.box))
    calibration = model.rescorer.probability if model.rescorer else model.probability
    return Detection(peak.box, peak.score, float(calibration(peak.score)) if calibration else None, sketch)
