"""Tables, their Markdown, and their places in the manual."""

import re
from collections.abc import Sequence
from pathlib import Path

type Table = Sequence[Sequence[object]]
"""The heading, and then the rows."""
type Tables = dict[str, Table]

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
_PLACE = re.compile(r"^<!-- table: (\S+) -->\n(?:\|.*\n)*", re.MULTILINE)


def markdown(table: Table) -> str:
    heading, *rows = ("| " + " | ".join(map(str, row)) + " |" for row in table)
    return "\n".join([heading, "|---" * len(table[0]) + "|", *rows])


def show(name: str, table: Table) -> None:
    print(_named(name, table), flush=True)


def places(page: Path) -> list[str]:
    """The names of the tables that the page has a place for."""
    return _PLACE.findall(page.read_text(encoding="utf-8"))


def write_tables(page: Path, tables: Tables) -> None:
    if missing := set(tables) - set(places(page)):
        raise LookupError(f"{page} has no place for {', '.join(sorted(missing))}")
    text = _PLACE.sub(
        lambda old: _named(old[1], tables[old[1]]) if old[1] in tables else old[0], page.read_text(encoding="utf-8")
    )
    page.write_text(text, encoding="utf-8")


def at_most(goal: float, value: float, style: str = ".2f") -> str:
    """The figure, in bold if it misses its goal."""
    return judged(format(value, style), value <= goal)


def at_least(goal: float, value: float, style: str = ".1%") -> str:
    return judged(format(value, style), value >= goal)


def judged(text: str, met: bool) -> str:
    return text if met else f"**{text}**"


def _named(name: str, table: Table) -> str:
    return f"<!-- table: {name} -->\n{markdown(table)}\n"
