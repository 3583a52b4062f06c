"""A model as a file. docs/formats.md describes the fields."""

from dataclasses import astuple
from os import PathLike
from typing import Any

import numpy as np

from lockon.errors import SourceError, UsageError
from lockon.features.gabor import Dictionary
from lockon.models.active_basis.lattice import Lattice
from lockon.models.active_basis.matching import Perturbation
from lockon.models.active_basis.model import Model
from lockon.models.active_basis.svm import KERNELS, Calibration, KernelSVM
from lockon.storage import Stored, load_arrays, save_arrays

_KIND = "template"
_VERSION = 1
# What a file may ask for, so that a damaged one cannot exhaust memory.
_RANGES = {
    "scale": (0.1, 4),
    "orientations": (1, 64),
    "saturation": (1e-3, 1e3),
    "shift": (0, 16),
    "turn": (0, 32),
    "height": (4, 1024),
    "width": (4, 1024),
    "margin": (0, 64),
}
_LARGEST_WEIGHT = 1e6  # sums of larger ones could overflow


def save_model(model: Model, path: str | PathLike[str]) -> None:
    parts = model.dictionary, model.perturbation, model.lattice
    arrays: dict[str, Any] = {name: getattr(part, name) for name in _RANGES for part in parts if hasattr(part, name)}
    for name, (least, most) in _RANGES.items():
        if not least <= arrays[name] <= most:
            raise UsageError(f"a template file's {name} must be from {least:g} to {most:g}, not {arrays[name]:g}")
    arrays |= {"elements": model.elements, "means": model.means, "weights": model.weights, "bias": model.bias}
    if model.probability:
        arrays["calibration"] = astuple(model.probability)
    if svm := model.rescorer:
        arrays |= {"kernel": svm.kernel, "gamma": svm.gamma, "centre": svm.centre, "support": svm.support}
        arrays |= {"dual": svm.coefficients, "kernel_bias": svm.bias, "kernel_calibration": astuple(svm.probability)}
    save_arrays(path, _KIND, _VERSION, arrays)


def load_model(path: str | PathLike[str]) -> Model:
    stored = load_arrays(path, _KIND, _VERSION)

    def setting(name: str, element: type = int) -> Any:
        value = stored.value(name, element)
        stored.require(_RANGES[name][0] <= value <= _RANGES[name][1], f"{name} is out of range")
        return value

    try:
        dictionary = Dictionary(setting("scale", float), setting("orientations"), setting("saturation", float))
        perturbation = Perturbation(setting("shift"), setting("turn"))
    except UsageError as error:
        raise SourceError(f"{path} is damaged: {error}") from None
    lattice = Lattice(setting("height"), setting("width"), setting("margin"))
    elements = stored.array("elements", int, None, 3)
    # The compiled search does not check its indices.
    inside = (elements >= 0) & (elements < (dictionary.orientations, *lattice.shape))
    stored.require(inside.all(), "an element lies outside the lattice")
    means, weights = (stored.array(name, float, len(elements)) for name in ("means", "weights"))
    stored.require(np.abs([means, weights]).max() < _LARGEST_WEIGHT, "its weights are out of range")
    return Model(
        dictionary,
        perturbation,
        lattice,
        elements,
        means.astype(np.float32),
        weights.astype(np.float32),
        stored.value("bias", float),
        Calibration(*stored.array("calibration", float, 2)) if "calibration" in stored else None,
        _rescorer(stored, len(elements)) if "kernel" in stored else None,
    )


def _rescorer(stored: Stored, length: int) -> KernelSVM:
    kernel, gamma = stored.value("kernel", str), stored.value("gamma", float)
    stored.require(kernel in KERNELS and kernel != "linear" and gamma > 0, "its kernel is unknown")
    support = stored.array("support", float, None, length)
    return KernelSVM(
        kernel,
        gamma,
        stored.array("centre", float, length),
        support,
        stored.array("dual", float, len(support)),
        stored.value("kernel_bias", float),
        Calibration(*stored.array("kernel_calibration", float, 2)),
    )
