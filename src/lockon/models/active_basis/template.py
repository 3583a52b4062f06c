"""A deformable template to learn, keep, and look for in still images."""

from collections.abc import Iterable, Sequence
from os import PathLike

import numpy as np

from lockon.arrays import Array
from lockon.box import Box, BoxLike, checked_box
from lockon.errors import UsageError
from lockon.frame import Frame, as_frame
from lockon.media.drawing import sketch_picture
from lockon.media.images import read_image
from lockon.models.active_basis.coding import Coding, encode
from lockon.models.active_basis.detection import Detection, deform, detect
from lockon.models.active_basis.lattice import grey_of
from lockon.models.active_basis.learning import TemplateSettings, learn
from lockon.models.active_basis.matching import sketch_of
from lockon.models.active_basis.model import Model
from lockon.models.active_basis.template_file import load_model, save_model

type Image = Array | Frame | str | PathLike[str]

_PICTURE_ZOOM = 6


class Template:
    """An active-basis template. Make one with `learn` or `load`. An image is a frame or the path of a file."""

    def __init__(self, model: Model, codings: Sequence[Coding] = ()) -> None:
        self.model = model
        self.codings = tuple(codings)
        """One for each image that it was learned from. They are not saved."""

    @classmethod
    def learn(
        cls,
        images: Image | Iterable[Image],
        *,
        box: BoxLike | None = None,
        boxes: Iterable[BoxLike] | None = None,
        negatives: Image | Iterable[Image] = (),
        kernel: str = "linear",
        settings: TemplateSettings | None = None,
    ) -> Template:
        """The object fills each image, or lies at `box` in all of them, or at one of `boxes` in each.

        An SVM learns to tell it from `negatives`, images without it, or else from the boxes' surround. With neither,
        the weights come from the likelihood. Any `kernel` but `linear` re-scores the best candidates of a search.
        """
        if box is not None and boxes is not None:
            raise UsageError("give either box or boxes, not both")
        greys = _greys(images)
        if not greys:
            raise UsageError("a template needs at least one image")
        given = [box] * len(greys) if boxes is None else list(boxes)
        if len(given) != len(greys):
            raise UsageError(f"there are {len(greys)} images but {len(given)} boxes")
        examples = [(grey, _box_in(grey, values)) for grey, values in zip(greys, given, strict=True)]
        return cls(*learn(examples, _greys(negatives), kernel, settings or TemplateSettings()))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Template:
        return cls(load_model(path))

    def save(self, path: str | PathLike[str]) -> None:
        save_model(self.model, path)

    def detect(
        self, image: Image, *, top: int = 1, min_height: float | None = None, max_height: float | None = None
    ) -> list[Detection]:
        """The `top` best places, best first, however poor. Heights are the object's, in pixels of the image."""
        return detect(self.model, _grey(image), top, min_height, max_height)

    def encode(self, image: Image, box: BoxLike | None = None) -> Coding:
        """The deformed template, coefficients and reconstruction of an object that fills `box`, or the image."""
        grey = _grey(image)
        pixels, elements, _ = deform(self.model, grey, _box_in(grey, box))
        return encode(pixels, elements, self.model.dictionary)

    def picture(self) -> Array:
        """The sketch in RGB: a bar for each element, darker for a stronger one."""
        model = self.model
        rows, columns = model.lattice.shape
        whole = Box(0, 0, columns * _PICTURE_ZOOM, rows * _PICTURE_ZOOM)
        sketch = sketch_of(model.elements, model.means, model.dictionary, model.lattice.shape, whole)
        return sketch_picture(sketch, int(whole.w), int(whole.h))


def _grey(image: Image) -> Array:
    return grey_of(as_frame(read_image(image) if isinstance(image, str | PathLike) else image))


def _greys(images: Image | Iterable[Image]) -> list[Array]:
    if isinstance(images, np.ndarray):
        is_stack = images.ndim == 4 or (images.ndim == 3 and images.shape[2] > 4)
        return [_grey(image) for image in (images if is_stack else [images])]
    if isinstance(images, str | PathLike) or not isinstance(images, Iterable):
        return [_grey(images)]
    return [_grey(image) for image in images]


def _box_in(grey: Array, box: BoxLike | None) -> Box:
    height, width = grey.shape
    return checked_box((0, 0, width, height) if box is None else box, width, height)
