"""The speed of everything that users call, on generated inputs, as Markdown tables. Linux only.

    .venv-bench/bin/python benchmarks/speed.py [--only SECTION ...]

Times are CPU time on one thread, so that they compare on a busy machine. CSRT is timed if OpenCV has it.
"""

import argparse
import tempfile
from pathlib import Path

from speed_table import commands, library

import lockon

SECTIONS = {
    "start-up": commands.start_up,
    "frames": library.frames,
    "boxes": library.boxes,
    "movers": library.movers,
    "templates": library.templates,
    "commands": commands.whole_commands,
    "length": commands.length,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="sections to run")
    sections = parser.parse_args().only
    lockon.set_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        for section in sections:
            for place, row in enumerate(SECTIONS[section](Path(scratch))):
                print("|", " | ".join(row), "|", flush=True)
                if place == 0:
                    print("|---" * len(row) + "|")
            print()


if __name__ == "__main__":
    main()
