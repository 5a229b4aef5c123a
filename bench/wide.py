"""Times each command on projects that are large in one way, and at a tenth of that size.

Usage: wide.py ZIAC [SHAPE ...]. Fails where ten times the input costs over twelve times the
processor time or the memory.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import shapes

LIMIT, ROUNDS = 12, 3
# In this order, since each of the last ones needs the one before.
COMMANDS = (
    *("check", "resolve", "graph", "why graph", "targets", "fmt", "lock", "approve --yes"),
    *("diff", "build --no-eval", "catalog"),
)


def cost(command: list[str], folder: Path, status: int) -> tuple[float, float]:
    """Milliseconds of processor time, and megabytes at the peak."""
    with tempfile.TemporaryFile() as said:
        # A child's peak starts from its parent's, so a small program stands between.
        timed = ["/usr/bin/time", "--quiet", "--format=%M", *command]
        child = subprocess.Popen(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=said)
        _, ended, used = os.wait4(child.pid, 0)
        said.seek(0)
        *lines, peak = said.read().decode().splitlines()
    if os.waitstatus_to_exitcode(ended) != status:
        sys.exit(f"{' '.join(command)} in {folder} ended otherwise:\n" + "\n".join(lines[:30]))
    return (used.ru_utime + used.ru_stime) * 1000, int(peak) / 1024


def main(ziac: str, wanted: list[str]) -> int:
    misses = 0
    for fill, size in shapes.SHAPES.items():
        if wanted and fill.__name__ not in wanted:
            continue
        has_errors = fill in shapes.WITH_ERRORS
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(scratch, name, "wide") for name in ("small", "large")]
            fill(folders[0], size // 10)
            fill(folders[1], size)
            for words in COMMANDS[:1] if has_errors else COMMANDS:
                command = [ziac, *words.split()]
                rounds = 1 if words in ("fmt", "lock", "approve --yes") else ROUNDS
                small, large = (
                    min(cost(command, folder, int(has_errors)) for _ in range(rounds))
                    for folder in folders
                )
                growth = [after / before for before, after in zip(small, large, strict=True)]
                misses += max(growth) > LIMIT
                print(
                    f"{fill.__name__:17}{words:16}{large[0]:7.0f} ms x{growth[0]:4.1f}"
                    f"{large[1]:6.0f} MB x{growth[1]:4.1f}{'  MISS' * (max(growth) > LIMIT)}",
                    flush=True,
                )
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(os.path.abspath(sys.argv[1]), sys.argv[2:]))
