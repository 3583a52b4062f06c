import os
import subprocess
import sys

PROGRAM = """
import lockon, threadpoolctl
lockon.set_threads(1)
import scipy.linalg
print({pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
"""


def test_the_limit_holds_for_a_blas_that_loads_later():
    variables = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=variables, capture_output=True, text=True, check=True)
    assert done.stdout == "{1}\n"
