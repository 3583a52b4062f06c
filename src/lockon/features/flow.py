"""Dense flow that the background does not explain. It shows the large, slow subjects that differencing misses."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from lockon.arrays import Array

_SMALLEST = 32  # pixels each way; a smaller picture has no room for the flow's patches
_PATCH_STRIDE, _PATCH_STEPS = 4, 10  # pixels between the patches that are matched, and descent steps for each
_REFINEMENTS = 2
_SAMPLE = 4  # of the half-size field, one point in this many each way is used to fit the background
_REWEIGHTINGS = 5
_NOISE = 0.25  # pixels of unexplained flow that mean nothing, even in a still picture
_CLUTTER = 3.0  # and this many times the median, which grows with parallax and blur
_PLAIN = 2.0  # grey levels of change below which flow is mostly a guess
_FAST = 1.5  # pixels of unexplained flow that are half way to certain unrest


class Flow(NamedTuple):
    """Maps in 0..1, at half the size of the pictures."""

    salience: Array
    """How surely each place moves by itself, beside the rest of the picture."""
    unrest: Array
    """How far it is from keeping to the background. With a large subject or much parallax, that may be everywhere."""


def unexplained_flow(earlier: Array, later: Array, motion: Array) -> Flow:
    """`motion` is the camera's 3×3 transform between these two grey pictures, in their indices.

    The flow is dense inverse search (Kroeger et al., 2016). A quadratic field, fitted to what the camera's motion
    leaves, takes up the parallax of a ground plane and the lens.
    """
    height, width = later.shape
    half = max(width // 2, 1), max(height // 2, 1)
    if min(width, height) < _SMALLEST:
        return Flow(*np.zeros((2, *half[::-1]), np.float32))
    steadied = cv2.warpAffine(earlier, motion[:2], (width, height), dst=later.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    shown = cv2.warpAffine(np.ones_like(earlier), motion[:2], (width, height), flags=cv2.INTER_NEAREST)
    shown, later, steadied = (cv2.resize(each, half, interpolation=cv2.INTER_AREA) for each in (shown, later, steadied))
    flow = _matcher().calc(later, steadied, None)  # type: ignore[call-overload]
    background = _background(2 * flow, shown) / 2
    across, down = np.moveaxis(np.square(flow - background), 2, 0)
    residual = 2 * np.sqrt(across + down) * shown  # cv2.magnitude rounds by where its arrays lie in memory
    places = _layout(*half)[0] + background
    expected = cv2.remap(steadied, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    change = cv2.blur(cv2.absdiff(later, expected).astype(np.float32), (5, 5)) ** 2
    change = change / (change + _PLAIN**2)
    strength = change * (residual / (_NOISE + _CLUTTER * _median(residual[::_SAMPLE, ::_SAMPLE]))) ** 2
    return Flow(strength / (1 + strength), change * residual / (residual + _FAST))


def _matcher() -> cv2.DISOpticalFlow:
    """A new one each time, since one can be neither pickled nor shared between threads."""
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    matcher.setFinestScale(0)
    matcher.setPatchStride(_PATCH_STRIDE)
    matcher.setGradientDescentIterations(_PATCH_STEPS)
    matcher.setVariationalRefinementIterations(_REFINEMENTS)
    return matcher


def _background(flow: Array, shown: Array) -> Array:
    """The quadratic field that fits most of the flow, by reweighted least squares that trusts the border most."""
    _, basis, trust = _layout(*flow.shape[1::-1])
    few = np.s_[::_SAMPLE, ::_SAMPLE]
    terms, values, prior = basis[few].reshape(-1, 6), flow[few].reshape(-1, 2), (trust[few] * shown[few]).ravel()
    weights = prior
    for _ in range(_REWEIGHTINGS):
        weighted = terms.T * weights
        fit = np.linalg.solve(weighted @ terms + 1e-3 * np.eye(6), weighted @ values).astype(np.float32)
        miss = np.hypot(*(values - terms @ fit).T)
        weights = prior / (1 + (miss / (_NOISE / 2 + _median(miss))) ** 2) ** 2
    return np.asarray(basis.reshape(-1, 6) @ fit).reshape(flow.shape)


def _median(values: Array) -> float:
    return float(np.sort(values, axis=None)[values.size // 2])  # several times as fast as NumPy's on so few


@lru_cache(maxsize=4)
def _layout(width: int, height: int) -> tuple[Array, Array, Array]:
    """Each point's indices, its quadratic terms, and how likely it is to be background."""
    indices = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    x, y = np.moveaxis(2 * (indices + 0.5) / (width, height) - 1, 2, 0).astype(np.float32)
    return indices, np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y]), 0.1 + np.maximum(x * x, y * y)
