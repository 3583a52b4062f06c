"""Finding a mistake in a TOML file that was written by hand, and saying how to mend it.

No value is quoted, since it might be a password.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

BACKSLASH = "a backslash between double quotes starts an escape: write / instead, or use single quotes"
_TYPOGRAPHIC = re.compile("[\u2018-\u201f\u00ab\u00bb\u00a0\u2000-\u200b\u202f\u3000]")  # quotes and spaces


def line_of(text: str, keys: Sequence[str]) -> int:
    """Where a setting begins, given its name and those of the tables around it."""
    return next(first for first, _, table in _statements(text) if _holds(table, keys))


def syntax_mistake(text: str, error: tomllib.TOMLDecodeError, forms: Mapping[str, str]) -> tuple[int, str]:
    """The first line of what could not be read, and the remedy. `forms` says how to write each setting."""
    sound = max((last for _, last, _ in _statements(text)), default=0)
    line = text.split("\n")[sound].partition("#")[0]
    if re.search("overwrite|twice", error.msg):
        remedy = "that is already given above: keep one of them"
    elif odd := _TYPOGRAPHIC.search(line):
        remedy = f"it has a {unicodedata.name(odd[0]).lower()}: type a plain quote or space instead"
    elif "\\" in line:
        remedy = BACKSLASH
    elif (setting := re.match(r"\s*(\w+)\s*=", line)) and setting[1] in forms:
        remedy = forms[setting[1]]
    else:
        remedy = "it is not a setting_name = value, a [section] or a # comment: make it one, or take it out"
    return sound + 1, remedy


def _statements(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """The first and last line of each, and all that has been read by then. The parser itself keeps no places."""
    lines, first = text.split("\n"), 1
    for last in range(1, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):
            yield first, last, tomllib.loads("\n".join(lines[:last]))
            first = last + 1


def _holds(table: dict[str, Any], keys: Sequence[str]) -> bool:
    return not keys or (keys[0] in table and _holds(table[keys[0]], keys[1:]))
