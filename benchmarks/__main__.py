"""Run benchmarks, and print their tables as Markdown. Linux only.

python -m benchmarks DATA --models DIR --update     every table, written into docs/benchmarks.md
python -m benchmarks DATA first-run template-speed  only these
python -m benchmarks --list
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.catalogue import BENCHMARKS
from benchmarks.run import Run
from benchmarks.runner import run_all
from benchmarks.tables import PAGE, markdown


def names(text: str) -> list[str]:
    return text.split(",")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    option = parser.add_argument
    option("data", type=Path, nargs="?", metavar="DATA", help="the sets of clips")
    option("names", nargs="*", metavar="NAME", help="by default, every benchmark that has a table in the manual")
    option("--models", type=Path, metavar="DIR", help="the weights of NanoTrack v2 and VitTrack, as published")
    option("--list", action="store_true", help="name the benchmarks, with their rough minutes on two cores")
    option("--quick", action="store_true", help="a few clips or seconds, only to see that each one runs")
    option("--update", action="store_true", help="write each table into docs/benchmarks.md when it is ready")
    option = parser.add_argument_group("for study").add_argument
    option("--per-clip", action="store_true", help="also print each clip's figures")
    option("--sheets", type=Path, metavar="DIR", help="draw contact sheets here")
    option("--baseline", type=Path, metavar="SRC", help="another checkout's src, for template-speed to compare with")
    option("--half", choices=("tune", "check"), help="only this half of each set")
    option("--trackers", type=names, metavar="A,B", help="for compare and endurance")
    option("--sets", type=names, metavar="A,B", help="for compare")
    option("--weights", type=Path, metavar="FILE", help="for compare: from training/confidence.py --held-out")
    return parser


def main() -> None:
    parser = make_parser()
    options = vars(parser.parse_intermixed_args())
    chosen = options.pop("names") or [name for name, each in BENCHMARKS.items() if each.tables]
    if unknown := [name for name in chosen if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark named {', '.join(unknown)}; --list names them")
    if options.pop("list"):
        rows = [(name, f"{each.minutes:g}", ", ".join(each.tables)) for name, each in BENCHMARKS.items()]
        total = "Every table", f"{sum(each.minutes for each in BENCHMARKS.values() if each.tables):.0f}", ""
        print(markdown([("Benchmark", "Minutes", "Tables"), *rows, total]))
        return
    if not (options["data"] and options["data"].is_dir()):
        parser.error("DATA must be the folder of the sets of clips")
    update = options.pop("update")
    if update and (partial := [name for name in ("quick", "half", "trackers", "sets") if options[name]]):
        parser.error(f"--update writes whole figures only, so it cannot go with --{partial[0]}")
    options = {name: value.resolve() if isinstance(value, Path) else value for name, value in options.items()}
    with TemporaryDirectory() as scratch:
        run = Run(scratch=Path(scratch), **options)
        failed = run_all({name: BENCHMARKS[name] for name in chosen}, run, PAGE if update else None)
    if failed:
        sys.exit(f"failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
