"""Times a warm `build --no-eval` of ref-core, on every target, against an empty `ziac --version`.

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
ROUNDS = 50
LIMIT = 50


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def ratio(ziac: str, project: Path, config: str) -> float:
    build = [ziac, "build", str(project), "--config", config, "--no-eval"]
    seconds(build)
    # Taking turns gives both commands the same share of whatever else the machine does.
    pairs = [(seconds([ziac, "--version"]), seconds(build)) for _ in range(ROUNDS)]
    empty, warm = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"{config:14}{warm * 1000:6.1f} ms against {empty * 1000:.1f} ms: {warm / empty:.1f}")
    return warm / empty


def main(ziac: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(EXAMPLES, Path(scratch) / "examples") / "ref-core"
        names = sorted(path.name.partition(".")[0] for path in project.glob("*.build.yaml"))
        return int(max(ratio(ziac, project, name) for name in names) >= LIMIT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
