"""Results drawn on frames."""

from collections import defaultdict, deque
from collections.abc import Iterable

import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame, FrameLike, as_frame
from lockon.result import Candidate, Result, Sketch, State

Colour = tuple[int, int, int]

REGION_THRESHOLD = 0.5  # probability from which a point belongs to a target
_TRACKED = (64, 230, 120)
_STATE_COLOURS = {State.SEARCHING: (255, 196, 48), State.TRACKING: _TRACKED, State.LOST: (255, 104, 96)}
_ID_COLOURS = (
    *(_TRACKED, (80, 190, 255), (255, 130, 220), (255, 230, 70), (255, 150, 50)),
    *((180, 150, 255), (90, 255, 240), (255, 255, 255), (190, 230, 60), (255, 175, 165)),
)
_INK = (16, 18, 22)
_OUTLINE = (255, 255, 255)  # without it, a dark target's region looks like its darkened surroundings
_HEAT_OPACITY = 0.6  # at probability 1
_OUTSIDE_BRIGHTNESS = 0.25  # of what lies outside a target's region
_TRAIL_TIME = 2.0  # seconds
_PLAIN_SIDE = 360  # pixels of a frame's shorter side at which lines and text have their plain size
_STROKE = (255, 240, 90)  # of a sketch on a frame
_FAINTEST_STROKE = 0.45  # strength below which an element has found no edge, and would only hide the target
_SIDE_PER_STROKE = 100  # a target's side over the width of its strokes
_SUBPIXEL_BITS = 4
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw(frame: FrameLike, results: Result | Iterable[Result]) -> Array:
    """An RGB copy of `frame` with its result drawn on it, or its results for several targets."""
    return Annotator().draw(as_frame(frame), *([results] if isinstance(results, Result) else results))


class Annotator:
    """Draws each frame of a clip in turn, and remembers the trails."""

    def __init__(self) -> None:
        self._trails: defaultdict[int | None, deque[tuple[float, tuple[float, float]]]] = defaultdict(deque)

    def draw(self, frame: Frame, *results: Result) -> Array:
        """A copy of the frame with the state, and either the boxes and their trails or the heat map and candidates."""
        surface = results[0].surface if results else None
        picture = frame.rgb.copy() if surface is None else heat_map(frame, surface)
        for result in results:
            for candidate in result.candidates:
                draw_candidate(picture, candidate)
            if result.box is None:
                self._trails[result.id].clear()
            else:
                colour = _TRACKED if result.id is None else _ID_COLOURS[(result.id - 1) % len(_ID_COLOURS)]
                name = "" if result.id is None else f"#{result.id} "
                self._draw_trail(picture, result, result.box, colour)
                draw_match(picture, result.box, f"{name}{result.confidence:.2f}", result.sketch, colour)
        if results:
            lost = [result for result in results if result.state == State.LOST]
            shown, ids = (lost or results)[0], "".join(f" #{each.id}" for each in lost if each.id is not None)
            _draw_label(picture, f"{shown.state.upper()}{ids}  {shown.time:.1f} s", 0, 0, _STATE_COLOURS[shown.state])
        return picture

    def _draw_trail(self, picture: Array, result: Result, box: Box, colour: Colour) -> None:
        trail = self._trails[result.id]
        trail.append((result.time, box.centre))
        while trail[0][0] < result.time - _TRAIL_TIME:
            trail.popleft()
        points = np.rint([centre for _, centre in trail]).astype(np.int32)
        cv2.polylines(picture, [points], False, colour, _line_width(picture), cv2.LINE_AA)


def heat_map(frame: Frame, surface: Array) -> Array:
    """The frame under a probability surface, which is clear where the probability is 0."""
    probability = _spread(surface, frame)
    colours = cv2.cvtColor(
        cv2.applyColorMap(cv2.convertScaleAbs(probability, alpha=255), cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB
    )
    opacity = probability * _HEAT_OPACITY
    return cv2.blendLinear(colours, frame.rgb, opacity, 1 - opacity)


def thresholded_region(frame: Frame, surface: Array) -> Array:
    """The frame, darkened wherever the probability is below `REGION_THRESHOLD`."""
    inside = _spread(surface, frame) >= REGION_THRESHOLD
    picture = np.where(inside[..., None], frame.rgb, cv2.convertScaleAbs(frame.rgb, alpha=_OUTSIDE_BRIGHTNESS))
    outlines, _ = cv2.findContours(inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(picture, outlines, -1, _OUTLINE)


def draw_candidate(picture: Array, candidate: Candidate) -> None:
    _draw_box(picture, candidate.box, f"#{candidate.id} {candidate.probability:.2f}", _STATE_COLOURS[State.SEARCHING])


def draw_match(picture: Array, box: Box, text: str, sketch: Sketch | None, colour: Colour = _TRACKED) -> None:
    """A found target: its box, a label, and its deformed sketch if it has one."""
    if sketch is not None:
        strong = sketch.strokes[sketch.strokes[:, 4] >= _FAINTEST_STROKE]
        _draw_strokes(picture, strong, _INK, _STROKE, max(round(box.side / _SIDE_PER_STROKE), 1))
    _draw_box(picture, box, text, colour)


def sketch_picture(sketch: Sketch, width: int, height: int) -> Array:
    """The sketch alone: dark bars on white."""
    picture = np.full((height, width, 3), _OUTLINE, np.uint8)
    _draw_strokes(picture, sketch.strokes, _OUTLINE, _INK, max(round((width * height) ** 0.5 / _SIDE_PER_STROKE), 1))
    return picture


def _draw_strokes(picture: Array, strokes: Array, weak: Colour, strong: Colour, width: int) -> None:
    """The strongest are drawn last, on top."""
    for stroke in strokes[np.argsort(strokes[:, 4], kind="stable")]:
        x0, y0, x1, y1 = np.rint((stroke[:4] - 0.5) * 2**_SUBPIXEL_BITS).astype(int).tolist()
        colour = (weak + np.subtract(strong, weak) * stroke[4]).tolist()
        cv2.line(picture, (x0, y0), (x1, y1), colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)


def _spread(surface: Array, frame: Frame) -> Array:
    return cv2.resize(np.clip(surface, 0, 1).astype(np.float32), (frame.width, frame.height))


def _draw_box(picture: Array, box: Box, text: str, colour: Colour) -> None:
    x, y, w, h = map(round, box)
    cv2.rectangle(picture, (x, y, w, h), colour, _line_width(picture))
    _draw_label(picture, text, x, y, colour)


def _draw_label(picture: Array, text: str, left: int, bottom: int, colour: Colour) -> None:
    """Text on a plate, moved as far as is needed to stay in the picture."""
    size, margin = 0.45 * _magnification(picture), 2 * _line_width(picture)
    (width, height), _ = cv2.getTextSize(text, _FONT, size, 1)
    width, height = width + 2 * margin, height + 2 * margin
    left, top = max(min(left, picture.shape[1] - width), 0), max(bottom - height, 0)
    cv2.rectangle(picture, (left, top, width, height), colour, cv2.FILLED)
    cv2.putText(picture, text, (left + margin, top + height - margin), _FONT, size, _INK, 1, cv2.LINE_AA)


def _magnification(picture: Array) -> float:
    return max(int(min(picture.shape[:2])) / _PLAIN_SIDE, 0.7)


def _line_width(picture: Array) -> int:
    return round(2 * _magnification(picture))
