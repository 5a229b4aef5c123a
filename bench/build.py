"""Times a warm `ziac build --no-eval` of ref-core as a multiple of an empty `ziac --version`.

usage: build.py ZIAC
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ROUNDS = 200
LIMIT = 50


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main(ziac: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        examples = shutil.copytree(EXAMPLES, Path(scratch) / "examples")
        build = [ziac, "build", str(examples / "ref-core"), "--config", "local", "--no-eval"]
        seconds(build)
        # Taking turns gives both commands the same share of whatever else the machine does.
        pairs = [(seconds([ziac, "--version"]), seconds(build)) for _ in range(ROUNDS)]
    empty = statistics.median(pair[0] for pair in pairs)
    warm = statistics.median(pair[1] for pair in pairs)
    print(f"ziac --version   {empty * 1000:6.2f} ms (median of {ROUNDS})")
    print(f"build --no-eval  {warm * 1000:6.2f} ms")
    print(f"ratio            {warm / empty:6.1f} (limit {LIMIT})")
    return 0 if warm < LIMIT * empty else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
