"""Cameras, streams and the console, against the tests' stand-ins on loopback."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))
