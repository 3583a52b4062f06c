"""The lines of a table as cells, and cells as numbers, in the dialects that data sets and spreadsheets write."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lockon.errors import SourceError

_SEPARATORS = ";\t, "
_MISSING = frozenset({"", "-", "na", "n/a", "nan", "none", "null"})
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}(?:[.\s]\d{3})+),\d+(?:[eE][-+]?\d+)?")
_THOUSANDS_COMMAS = re.compile(r"[-+]?\d{1,3}(,\d{3})+\.\d+")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")  # a thousand or so, or a little over one
_QUOTED = 60  # characters of a bad line


class Line(NamedTuple):
    path: Path
    number: int
    text: str
    cells: list[str]

    @property
    def is_remark(self) -> bool:
        """A comment, or the fence of a table copied from Markdown. `#N/A` is neither."""
        return self.text.startswith(("# ", "##", "```")) or self.text == "#"

    def fault(self, cause: str) -> SourceError:
        return SourceError(f"{self.path}, line {self.number}: {cause}")

    def unlike(self, expected: str) -> SourceError:
        return self.fault(f"expected {expected}, not {self.text[:_QUOTED]!r}")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from None


def read_lines(path: Path) -> list[Line]:
    """All but the blank ones. A line of bare separators is not blank, since it may stand for a frame with no box."""
    numbered = enumerate(read_text(path).split("\n"), 1)
    lines, separator = [], ","
    for number, text in numbered:
        if not text.strip() and "\t" not in text:
            continue
        line = Line(path, number, text, [])
        if "\0" in text:
            raise line.fault("this is not UTF-8 text; save it as CSV in UTF-8")
        try:
            separator = separator if text.count('"') % 2 else _separator(text)  # half a row does not tell
            line.cells.extend(_split(text, separator, _continued(line, numbered)))
        except csv.Error:
            raise line.fault("a cell is too long; is a quote left open?") from None
        lines.append(line)
    return lines


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return math.isfinite(_value(cell))


class Numbers:
    """Reads cells as numbers. Whether `1,234` is one is told by how the table writes its others."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._decimal_commas = any(
            "," in cell and _DECIMAL_COMMA.fullmatch(cell) and not _EITHER.fullmatch(cell) for cell in cells
        )

    def read(self, cell: str, line: Line) -> float:
        """NaN for a missing value."""
        if ("." if self._decimal_commas else ",") in cell and _EITHER.fullmatch(cell):
            whole, part = re.split("[,.]", cell)
            decimal = f"{whole}{',' if self._decimal_commas else '.'}{part}"
            raise line.fault(f"{cell!r} can be read in two ways; write {whole}{part} or {decimal}")
        value = _value(cell)
        if not (math.isfinite(value) or is_missing(cell)):
            raise line.fault(f"{cell[:_QUOTED]!r} is not a number; correct it")
        return value


def _value(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        if _DECIMAL_COMMA.fullmatch(cell):
            return float(re.sub(r"[.\s]", "", cell).replace(",", "."))
        return float(cell.replace(",", "")) if _THOUSANDS_COMMAS.fullmatch(cell) else math.nan


def _separator(text: str) -> str:
    """The one that gives most numbers, or cells. Each line has its own, since some published data sets mix them."""
    present = [separator for separator in _SEPARATORS if separator in text] or [","]
    if len(present) == 1:
        return present[0]

    def merit(separator: str) -> tuple[int, int]:
        cells = _split(text, separator)
        return sum(is_number(cell) or is_missing(cell) for cell in cells), 0 if separator == " " else len(cells)

    return max(present, key=merit)


def _split(text: str, separator: str, more: Iterable[str] = ()) -> list[str]:
    first = text if separator == "\t" else text.replace("\t", " ").strip()  # the reader skips only spaces
    return [cell.strip() for cell in next(csv.reader(chain([first], more), delimiter=separator, skipinitialspace=True))]


def _continued(line: Line, numbered: Iterator[tuple[int, str]]) -> Iterator[str]:
    """The further lines of a quoted cell."""
    for _, text in numbered:
        yield text
    raise line.fault("a quote is never closed")
