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


OWN_LIMIT = """
import os, cv2, lockon, numpy, threadpoolctl
from lockon.threads import thread_count
for count in None, 3, None:
    lockon.set_threads(count)
    pools = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    print(os.environ["OMP_NUM_THREADS"], "MKL_NUM_THREADS" in os.environ, thread_count(), cv2.getNumThreads(), pools)
"""


def test_the_users_own_limit_holds_unless_a_count_is_given():
    variables = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    said = subprocess.check_output(
        [sys.executable, "-c", OWN_LIMIT], env=variables | {"OMP_NUM_THREADS": "1"}, text=True
    )
    assert said.splitlines() == ["1 False 1 1 {1}", "3 True 3 3 {3}", "1 False 1 1 {1}"]
