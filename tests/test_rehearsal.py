import subprocess
import sys

SIGNATURES = """
import sys, lockon
from lockon import jit, rehearsal
from lockon.media.scene import Scene

dispatchers, cached = [], jit._cached
jit._cached = lambda function: dispatchers.append(cached(function)) or dispatchers[-1]
rehearsal.rehearse()
print(len(dispatchers))
assert list(lockon.track(Scene(size=(320, 180), fps=10, duration=6).frames()))[-1].box
print([each.__name__ for each in dispatchers if len(each.signatures) > 1])
"""


def test_it_compiles_for_the_same_types_as_a_real_run():
    rehearsed, compiled_twice = subprocess.check_output([sys.executable, "-c", SIGNATURES], text=True).splitlines()
    assert int(rehearsed) > 10
    assert compiled_twice == "[]"
