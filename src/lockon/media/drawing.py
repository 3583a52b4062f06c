"""Results drawn on frames."""

from collections import defaultdict, deque
from collections.abc import Iterable

import av
import cv2
import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.frame import Frame, FrameLike, as_frame
from lockon.media.canvas import Canvas, Colour, text_size
from lockon.media.planar_frame import PlanarFrame
from lockon.result import Candidate, Result, Sketch, State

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
_HEAT_DETAIL = 4  # points at which a heat map is coloured, along each cell of its surface


def draw(frame: FrameLike, results: Result | Iterable[Result]) -> Array:
    """An RGB copy of `frame` with its result drawn on it, or its results for several targets."""
    return Annotator().draw(as_frame(frame), *([results] if isinstance(results, Result) else results))


class Annotator:
    """Draws each frame of a clip in turn, and remembers the trails."""

    def __init__(self) -> None:
        self._trails: defaultdict[int | None, deque[tuple[float, tuple[float, float]]]] = defaultdict(deque)

    def draw(self, frame: Frame, *results: Result) -> Array:
        """A copy of the frame with the state, and either the boxes and their trails or the heat map and candidates."""
        self._paint(Canvas(picture := frame.rgb.copy()), results)
        return picture

    def draw_for_video(self, frame: Frame, *results: Result) -> Array | av.VideoFrame:
        """The same, but a large frame of video stays as it is stored."""
        if not isinstance(frame, PlanarFrame):
            return self.draw(frame, *results)
        self._paint(Canvas(picture := frame.planar_copy()), results)
        return picture

    def _paint(self, picture: Canvas, results: tuple[Result, ...]) -> None:
        if results and results[0].surface is not None:
            _draw_heat(picture, results[0].surface)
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

    def _draw_trail(self, picture: Canvas, result: Result, box: Box, colour: Colour) -> None:
        trail = self._trails[result.id]
        trail.append((result.time, box.centre))
        while trail[0][0] < result.time - _TRAIL_TIME:
            trail.popleft()
        picture.line(np.array([centre for _, centre in trail]), colour, _line_width(picture))


def heat_map(frame: Frame, surface: Array) -> Array:
    """The frame under a probability surface, which is clear where the probability is 0."""
    _draw_heat(Canvas(picture := frame.rgb.copy()), surface)
    return picture


def thresholded_region(frame: Frame, surface: Array) -> Array:
    """The frame, darkened wherever the probability is below `REGION_THRESHOLD`."""
    inside = _spread(surface, frame.width, frame.height) >= REGION_THRESHOLD
    picture = np.where(inside[..., None], frame.rgb, cv2.convertScaleAbs(frame.rgb, alpha=_OUTSIDE_BRIGHTNESS))
    outlines, _ = cv2.findContours(inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(picture, outlines, -1, _OUTLINE)


def draw_candidate(picture: Canvas, candidate: Candidate) -> None:
    _draw_box(picture, candidate.box, f"#{candidate.id} {candidate.probability:.2f}", _STATE_COLOURS[State.SEARCHING])


def draw_match(picture: Canvas, box: Box, text: str, sketch: Sketch | None, colour: Colour = _TRACKED) -> None:
    """A found target: its box, a label, and its deformed sketch if it has one."""
    if sketch is not None:
        strong = sketch.strokes[sketch.strokes[:, 4] >= _FAINTEST_STROKE]
        _draw_strokes(picture, strong, _INK, _STROKE, max(round(box.side / _SIDE_PER_STROKE), 1))
    _draw_box(picture, box, text, colour)


def sketch_picture(sketch: Sketch, width: int, height: int) -> Array:
    """The sketch alone: dark bars on white."""
    picture = np.full((height, width, 3), _OUTLINE, np.uint8)
    _draw_strokes(
        Canvas(picture), sketch.strokes, _OUTLINE, _INK, max(round((width * height) ** 0.5 / _SIDE_PER_STROKE), 1)
    )
    return picture


def _draw_strokes(picture: Canvas, strokes: Array, weak: Colour, strong: Colour, width: int) -> None:
    """The strongest are drawn last, on top."""
    for stroke in strokes[np.argsort(strokes[:, 4], kind="stable")]:
        red, green, blue = (weak + np.subtract(strong, weak) * stroke[4]).tolist()
        picture.line(stroke[:4].reshape(2, 2), (red, green, blue), width)


def _draw_heat(picture: Canvas, surface: Array) -> None:
    probability = _spread(surface, _HEAT_DETAIL * surface.shape[1], _HEAT_DETAIL * surface.shape[0])
    colours = cv2.applyColorMap(cv2.convertScaleAbs(probability, alpha=255), cv2.COLORMAP_INFERNO)
    picture.overlay(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), probability * _HEAT_OPACITY)


def _spread(surface: Array, width: int, height: int) -> Array:
    return cv2.resize(np.clip(surface, 0, 1).astype(np.float32), (width, height))


def _draw_box(picture: Canvas, box: Box, text: str, colour: Colour) -> None:
    x, y, w, h = map(round, box)
    picture.rectangle((x, y, w, h), colour, _line_width(picture))
    _draw_label(picture, text, x, y, colour)


def _draw_label(picture: Canvas, text: str, left: int, bottom: int, colour: Colour) -> None:
    """Text on a plate, moved as far as is needed to stay in the picture."""
    size, margin = 0.45 * _magnification(picture), 2 * _line_width(picture)
    width, height = text_size(text, size)
    width, height = width + 2 * margin, height + 2 * margin
    left, top = max(min(left, picture.width - width), 0), max(bottom - height, 0)
    picture.rectangle((left, top, width, height), colour)
    picture.text(text, left + margin, top + height - margin, size, _INK)


def _magnification(picture: Canvas) -> float:
    return max(min(picture.width, picture.height) / _PLAIN_SIDE, 0.7)


def _line_width(picture: Canvas) -> int:
    return round(2 * _magnification(picture))
