"""From example images to a model: the shared sketch, then weights from negatives or from the likelihood."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, iou
from lockon.errors import UsageError
from lockon.features.gabor import Dictionary
from lockon.models.active_basis.coding import Coding, encode
from lockon.models.active_basis.lattice import Lattice, tiles, zooms
from lockon.models.active_basis.likelihood import likelihood_weights
from lockon.models.active_basis.matching import features_at, pool
from lockon.models.active_basis.model import Model
from lockon.models.active_basis.shared_sketch import SketchSettings, shared_sketch
from lockon.models.active_basis.svm import KERNELS, fit_kernel, fit_linear
from lockon.settings import check_numbers

# Copies of an example, by factors on its width and height: one image alone would teach its accidents.
_STRETCHES = ((1, 1), (0.94, 0.94), (1.06, 1.06), (0.9, 1), (1.1, 1), (1, 0.95), (1, 1.05), (0.9, 1.05), (1.1, 0.95))
_ENOUGH_VIEWS = 60  # examples and copies together
_LEAST_ENERGY = 0.1  # mean response of the best element, below which an image is blank
_THINNEST = 8  # lattice pixels
_MARGIN = 2  # lattice pixels around the box, whose sides often touch the outline
_SURROUND = 12.0  # sides of the box that its surround spans each way
_SURROUNDS = 3  # images whose surround is used; more of one scene add little
_LARGEST_SHARE = 0.5  # of the image that a box may take and still have a surround
_NEGATIVE_HEIGHTS = (0.6, 3.0)  # of windows in a surround, in box heights
_NEGATIVE_RATIO = 1.3  # between the sizes of negative windows
_NEGATIVE_AREA = 6e6  # pixels filtered at the largest zoom, over all negative images
_NEGATIVE_OVERLAP = 0.3  # IoU with the box, below which a window is a negative
_WINDOWS = 200_000  # negative windows held in memory, roughly
_LEAST_STRIDE = 3  # pixels between them; the elements' shifts cover the gaps
_MINING_ROUNDS = 4
_MINED = 400  # negatives added in each round
_FOLDS = 3


@dataclass(frozen=True)
class TemplateSettings:
    dictionary: Dictionary = field(default_factory=Dictionary)
    sketch: SketchSettings = field(default_factory=SketchSettings)
    side: float = 44.0
    """Pixels: the object is resampled to the area of this square, which 70 elements can outline."""
    cost: float = 0.0003
    """The linear SVM's C. It is small because positives are few and alike."""
    kernel_cost: float = 1.0
    """The kernel SVM's C."""

    def __post_init__(self) -> None:
        check_numbers(self)
        if not (_THINNEST <= self.side < math.inf and min(self.cost, self.kernel_cost) > 0):
            raise UsageError(f"a template's side must be at least {_THINNEST} pixels, and its costs above 0")


Example = tuple[Array, Box]  # a grey image and the object's box in it
_Source = tuple[Array, Box, Array, Box | None]  # of negatives: an image, a region, its zooms, and a box to avoid


def learn(
    examples: Sequence[Example], negatives: Sequence[Array], kernel: str, settings: TemplateSettings
) -> tuple[Model, list[Coding]]:
    if kernel not in KERNELS:
        raise UsageError(f"there is no kernel {kernel!r}: choose from {', '.join(KERNELS)}")
    dictionary, perturbation = settings.dictionary, settings.sketch.perturbation
    lattice = _lattice_for([box for _, box in examples], settings)
    stretches = _STRETCHES[: math.ceil(_ENOUGH_VIEWS / len(examples))]
    views = [lattice.view(grey, box.grown(*by), dictionary) for grey, box in examples for by in stretches]
    basis = shared_sketch(np.stack([responses for _, responses in views]), dictionary, settings.sketch)
    if not (basis.means > _LEAST_ENERGY).any():
        raise UsageError("there are no edges to learn a template from")
    originals = zip(views[:: len(stretches)], basis.deformed[:: len(stretches)], strict=True)
    codings = [encode(pixels, deformed, dictionary) for (pixels, _), deformed in originals]
    weights, bias = likelihood_weights(basis.means, dictionary)
    model = Model(dictionary, perturbation, lattice, basis.elements, basis.means, weights, bias)

    windows = _windows(model, _whole_images(negatives, lattice) if negatives else _surrounds(examples, lattice))
    if len(windows):
        origin = np.zeros((1, 2), int)
        positives = np.vstack([features_at(pool(maps, perturbation), basis.elements, origin) for _, maps in views])
        return _discriminative(model, positives, windows, kernel, settings), codings
    if kernel != "linear":
        raise UsageError(f"the {kernel} kernel needs negatives: give some, or a box with room around it")
    return model, codings


def _lattice_for(boxes: Sequence[Box], settings: TemplateSettings) -> Lattice:
    stretch = math.sqrt(np.median([box.h / box.w for box in boxes]))
    height, width = round(settings.side * stretch), round(settings.side / stretch)
    if min(height, width) < _THINNEST:
        raise UsageError("the object is too long and thin for a template")
    return Lattice(height, width, _MARGIN)


def _surrounds(examples: Sequence[Example], lattice: Lattice) -> list[_Source]:
    roomy = [(grey, box) for grey, box in examples if box.area < _LARGEST_SHARE * grey.size]
    sources: list[_Source] = []
    for grey, box in roomy[:: math.ceil(len(roomy) / _SURROUNDS) or 1]:
        region = Box.around(*box.centre, _SURROUND * box.side, _SURROUND * box.side).clipped(*grey.shape[::-1])
        smallest, largest = (box.h * factor for factor in _NEGATIVE_HEIGHTS)
        sources.append((grey, region, zooms(region, lattice, smallest, largest, _NEGATIVE_RATIO), box))
    return sources


def _whole_images(images: Sequence[Array], lattice: Lattice) -> list[_Source]:
    sources: list[_Source] = []
    for grey in images:
        region = Box(0, 0, grey.shape[1], grey.shape[0])
        zoom = min(math.sqrt(_NEGATIVE_AREA / len(images) / grey.size), 1 / _NEGATIVE_HEIGHTS[0])
        levels = zooms(region, lattice, lattice.height / zoom, math.inf, _NEGATIVE_RATIO)
        filling = max(lattice.height / region.h, lattice.width / region.w)  # a small crop still gives one window
        sources.append((grey, region, levels if len(levels) else np.array([filling]), None))
    return sources


def _windows(model: Model, sources: Sequence[_Source]) -> Array:
    """The features of a grid of negative windows, so that mining need not filter an image twice."""
    positions = sum(region.area * np.square(levels).sum() for _, region, levels, _ in sources)
    stride = max(math.ceil(math.sqrt(positions / _WINDOWS)), _LEAST_STRIDE)
    found = [np.empty((0, len(model.elements)), np.float32)]
    for grey, region, levels, avoided in sources:
        for tile in (tile for zoom in levels for tile in tiles(grey, region, zoom, model.lattice)):
            pooled = pool(tile.responses(model.dictionary), model.perturbation)
            rows, columns = np.subtract(pooled.shape[1:], model.lattice.shape) + 1
            corners = np.mgrid[:rows:stride, :columns:stride].reshape(2, -1).T
            if avoided:
                corners = corners[iou(tile.boxes(corners), avoided) < _NEGATIVE_OVERLAP]
            found.append(features_at(pooled, model.elements, corners))
    return np.vstack(found)


def _discriminative(model: Model, positives: Array, windows: Array, kernel: str, settings: TemplateSettings) -> Model:
    """Each round adds the windows that the weights so far like best, and fits again."""
    chosen = np.zeros(len(windows), bool)
    chosen[:: math.ceil(len(windows) / _MINED)] = True
    weights = model.weights
    for remaining in reversed(range(_MINING_ROUNDS)):
        chosen[np.argsort(-np.einsum("ij,j->i", windows, weights), kind="stable")[:_MINED]] = True
        features = np.vstack([positives, windows[chosen]])
        labels = np.arange(len(features)) < len(positives)
        svm = fit_linear(features, labels, cost=settings.cost, folds=0 if remaining else _FOLDS)
        weights = svm.weights
    model = replace(model, weights=svm.weights, bias=svm.bias, probability=svm.probability)
    if kernel == "linear":
        return model
    return replace(model, rescorer=fit_kernel(features, labels, kernel=kernel, cost=settings.kernel_cost, folds=_FOLDS))
