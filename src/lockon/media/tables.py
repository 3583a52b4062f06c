"""Tables of ground truth, marks or rows: where their data start, and what each column means."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lockon.arrays import Array
from lockon.box import Box
from lockon.media.cells import Line, Numbers, is_missing, is_number, read_lines

type Layout = Sequence[str]
"""What each column holds. One that is of no use has an empty name."""

MOT_LAYOUTS = (
    ("frame", "id", *Box._fields, "confidence", "", "visibility"),  # from MOT16 on
    ("frame", "id", *Box._fields, "confidence", "", "", ""),
)
_LIMITS = {"frame": 10**7, "id": 2**31}  # four days of frames; a greater number is a timestamp

# Where a header has several names for one thing, the first counts: MOTChallenge's has both `bb_left` and `x`.
_NAMES = {
    "frame": "frame framenumber frameno framenum frameindex frameidx frameid",
    "id": "trackid targetid objectid id track",
    "time": "time timestamp seconds t",
    "state": "state status",
    "confidence": "confidence conf score",
    "visibility": "visibility",
    "x": "left xmin minx xtl xleft x0 x1 x",
    "y": "top ymin miny ytl ytop y0 y1 y",
    "w": "w width",
    "h": "h height",
    "right": "right xmax maxx xbr xright x2",
    "bottom": "bottom ymax maxy ybr ybottom y2",
    "centre x": "cx xc xcenter xcentre centerx centrex",
    "centre y": "cy yc ycenter ycentre centery centrey",
    "third corner": "x3",
}
_KNOWN = frozenset(name for names in _NAMES.values() for name in names.split())
_DECORATION = re.compile(r"\(.*\)|\[.*\]|^\W*(bbox|bb|box)|[\W_]px$|[\W_]")  # units, prefixes and punctuation
_AXES = (("x", "w", "right", "centre x"), ("y", "h", "bottom", "centre y"))
_LEAST_NAMED = 3  # known names that make a line a header, and not a title


class Table(NamedTuple):
    header: Line | None
    lines: list[Line]

    @classmethod
    def read(cls, path: Path) -> Table:
        """Titles, remarks, a line of units and repeats of the header are left out."""
        lines = read_lines(path)
        start = next((place for place, line in enumerate(lines) if _is_data(line)), len(lines))
        above = lines[:start]
        named = [line for line in above if _known_names(line) >= _LEAST_NAMED]
        if header := max(named, key=lambda line: (not line.is_remark, _known_names(line)), default=None):
            body = dropwhile(_is_units, lines[lines.index(header) + 1 :])
        else:
            titles = [line for line in above if _is_title(line)]
            header = next((line for line in titles if start < len(lines) and _heads(line, lines[start])), None)
            body = dropwhile(lambda line: _is_title(line) or (titles and not any(line.cells)), lines)
        return cls(header, [line for line in body if not (line.is_remark or (header and line.cells == header.cells))])

    @property
    def names_polygons(self) -> bool:
        return self.header is not None and "third corner" in _places(self.header)

    def columns(
        self,
        wanted: Sequence[str],
        *,
        optional: Collection[str] = (),
        layouts: Sequence[Layout] = (),
        words: Mapping[str, Mapping[str, float]] | None = None,
    ) -> Array:
        """(rows, wanted) numbers, NaN where a cell is empty or an `optional` column is missing.

        They are found by the header. With none, the table has one of `layouts`, or by default the `wanted` columns.
        Boxes come as x, y, w, h, however the header gives them. `words` stand for numbers, in the columns named.
        """
        lines = [line for line in self.lines if not ("frame" in wanted and all(map(is_missing, line.cells)))]
        if self.header:
            places = _checked_places(self.header, wanted, optional)
            width = len(self.header.cells)
        elif lines:
            layout = _layout(lines[0], layouts or [wanted])
            places, width = {name: place for place, name in enumerate(layout) if name in wanted}, len(layout)
        else:
            return np.empty((0, len(wanted)))
        least = max(places.values()) + 1
        for line in lines:
            if len(line.cells) < least or any(map(is_number, line.cells[width:])):
                raise line.unlike(f"{width} cells")
        numbers = Numbers(line.cells[place] for line in lines for place in places.values())
        found = {name: _column(lines, name, place, numbers, (words or {}).get(name)) for name, place in places.items()}
        _complete_boxes(found, lines)
        return np.column_stack([found.get(name, np.full(len(lines), np.nan)) for name in wanted])


def _is_data(line: Line) -> bool:
    """Mostly numbers, unlike a title or `fps, 30`."""
    return not line.is_remark and 2 * sum(map(is_number, line.cells)) > sum(map(bool, line.cells))


def _is_units(line: Line) -> bool:
    return not (any(map(str.isdigit, "".join(line.cells))) or all(map(is_missing, line.cells)))


def _is_title(line: Line) -> bool:
    """A damaged first row is none."""
    numbers, missing = sum(map(is_number, line.cells)), sum(map(is_missing, line.cells))
    return line.is_remark or (numbers < 2 and numbers + missing < len(line.cells))


def _heads(title: Line, first: Line) -> bool:
    """Whether it is a header in words that we do not know, under which the order of the columns would be a guess."""
    if title.cells == title.text.split():
        return len(title.cells) == len(first.cells) and not title.is_remark
    return sum(map(bool, title.cells)) >= len(Box._fields)


def _names(header: Line) -> list[str]:
    cells = header.cells[1:] if header.cells[:1] == ["#"] and header.text.startswith("# ") else header.cells
    return [_DECORATION.sub("", cell.lower()) for cell in cells]


def _known_names(line: Line) -> int:
    return len(_KNOWN.intersection(_names(line)))


def _places(header: Line) -> dict[str, int]:
    names = _names(header)
    if "x0" in names:  # then x1, y1 is the far corner
        names = [{"x1": "x2", "y1": "y2"}.get(name, name) for name in names]
    places = {}
    for meaning, spellings in _NAMES.items():
        if name := next((name for name in spellings.split() if name in names), None):
            if names.count(name) > 1:
                raise header.fault(f"two columns are named {name}; rename one")
            places[meaning] = names.index(name)
    return places


def _checked_places(header: Line, wanted: Sequence[str], optional: Collection[str]) -> dict[str, int]:
    """Those of the wanted columns, with two for each axis of the box."""
    places, names = _places(header), _names(header)
    needed = [name for name in wanted if name not in optional]
    if len(names) == len(needed) and needed[0] == "frame" and names[0] not in _KNOWN:
        places.setdefault("frame", 0)  # by any name, or by none as in a data frame's index
    chosen = {name: places[name] for name in wanted if name in places}
    missing = [name for name in needed if name not in places]
    for start, size, end, centre in _AXES:
        for pair in ((start, size), (start, end), (centre, size)):
            if places.keys() >= set(pair) and "third corner" not in places:
                chosen |= {name: places[name] for name in pair}
                missing = [name for name in missing if name not in (start, size)]
                break
    if missing:
        raise header.unlike(f"a header with the columns {', '.join(needed)} (it has no column {missing[0]})")
    return chosen


def _layout(first: Line, layouts: Sequence[Layout]) -> Layout:
    """Cells beyond it may be empty or hold notes, but a further number leaves it unclear which is which."""
    filled = max((place for place, cell in enumerate(first.cells, 1) if is_number(cell)), default=0)
    if fitting := [layout for layout in layouts if filled <= len(layout) <= len(first.cells)]:
        return min(fitting, key=len)
    counts = " or ".join(str(count) for count in sorted(map(len, layouts)))
    raise first.unlike(f"a header that names the columns, or {counts} cells")


def _column(lines: list[Line], name: str, place: int, numbers: Numbers, words: Mapping[str, float] | None) -> Array:
    if words:
        for line in lines:
            if not (is_missing(cell := line.cells[place]) or cell.lower() in words):
                raise line.fault(f"{cell!r} is no {name}; write one of {', '.join(words)}")
        return np.array([words.get(line.cells[place].lower(), math.nan) for line in lines])
    values = np.array([numbers.read(line.cells[place], line) for line in lines])
    if limit := _LIMITS.get(name):
        for row in np.flatnonzero(~((values >= 0) & (values < limit) & (values % 1 == 0)))[:1]:
            cell = lines[row].cells[place]
            raise lines[row].fault(f"bad {name} {cell!r}; write a whole number from 0 to {limit - 1}")
    return values


def _complete_boxes(found: dict[str, Array], lines: list[Line]) -> None:
    """Adds x, y, w and h where the columns give corners or centres."""
    given = np.isnan([found[name] for axis in _AXES for name in axis if name in found])
    for row in np.flatnonzero(given.any(axis=0) & ~given.all(axis=0))[:1]:
        raise lines[row].unlike("all four numbers of the box or none")
    for start, size, end, centre in _AXES:
        if centre in found:
            found[start] = found[centre] - found[size] / 2
        if end in found:
            found[size] = found[end] - found[start]
            for row in np.flatnonzero(found[size] < 0)[:1]:
                raise lines[row].unlike("the top left corner and then the bottom right, as the header says")
