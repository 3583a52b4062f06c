"""Count the numbers that were set by hand in locking, tracks and fusion.

    python benchmarks/hand_set.py [--list]

Every numeric literal counts, named or not, except 0, 1, 2 and a half, which are arithmetic; an index, an axis, an
array's shape or an exponent; and a guard against division by zero, which is 0.001 or less. A named constant or a
setting counts whatever its value. The published rule keeps its paper's constants, and is counted apart.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import parser_for

import lockon

PARTS = ("locking", "tracks", "trackers/fusion")
PAPER = "published.py"
SHAPED = ("eye", "zeros", "empty", "reshape")


def numbers(node: ast.AST, *, named: bool = False, top: bool = True) -> Iterator[ast.Constant]:
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        if (named and node.value) or (node.value not in (1, 2, 0.5) and node.value > 1e-3):
            yield node
        return
    if isinstance(node, ast.Subscript):
        children = [node.value]
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", None) in SHAPED:
        children = [node.func]
    elif (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Pow)
        and isinstance(getattr(node.right, "value", 0), int)
    ):
        children = [node.left]
    else:
        children = [] if isinstance(node, ast.keyword) and node.arg == "axis" else ast.iter_child_nodes(node)
    plain = isinstance(node, ast.Tuple | ast.UnaryOp)
    named = (top and isinstance(node, ast.Assign | ast.AnnAssign)) or (named and plain)
    for child in children:
        yield from numbers(child, named=named, top=top and not isinstance(node, ast.FunctionDef))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--list", action="store_true", help="print each number's line")
    listing, counts, package = parser.parse_args().list, Counter(), Path(lockon.__file__).parent
    for part in PARTS:
        for path in sorted((package / part).glob("*.py")):
            source = path.read_text(encoding="utf-8")
            for number in numbers(ast.parse(source)):
                counts[PAPER if path.name == PAPER else part] += 1
                if listing:
                    line = source.splitlines()[number.lineno - 1].strip()
                    print(f"{part}/{path.name}:{number.lineno}: {number.value}: {line}")
    print(*(f"{part} {count}" for part, count in counts.items()), f"in all {counts.total() - counts[PAPER]}", sep=", ")


if __name__ == "__main__":
    main()
