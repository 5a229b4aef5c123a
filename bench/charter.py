"""Prints how the CPU time of `ziac check` grows with the employees that a company lists."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

BASE = Path(__file__).resolve().parent.parent / "tests/ui/base"
SIZES = (8_000, 80_000)
RUNS = 3
HEAD = "employees: [{id: head, role: judge}]\n"
# The number of each employee's manager. No employee has a number past the last.
SHAPES: dict[str, Callable[[int], int]] = {
    "one manager": lambda _: 0,
    "one line of managers": lambda number: number - 1,
    "every manager unknown": lambda number: number + 1_000_000,
}


def seconds(ziac: str, folder: Path, size: int, manager: Callable[[int], int]) -> float:
    entries = "".join(
        f"  - {{id: e{n}, role: clerk, manager: e{manager(n)}, allowance: 0}}\n"
        for n in range(1, size)
    )
    charter = (
        (BASE / "firm/company.spec.md")
        .read_text()
        .replace(HEAD, f"employees:\n  - {{id: e0, role: judge}}\n{entries}")
    )
    (folder / "firm/company.spec.md").write_text(charter)
    times: list[float] = []
    for _ in range(RUNS):
        start = sum(os.times()[2:4])
        done = subprocess.run(
            [ziac, "check", "--format", "json", folder / "firm"], capture_output=True, check=False
        )
        times.append(sum(os.times()[2:4]) - start)
        if done.returncode != (manager(1) >= size) or b"past-limit" in done.stdout:
            sys.exit(f"the check gave another verdict: {done.stdout[:1000]!r} {done.stderr!r}")
    return statistics.median(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(BASE, Path(name) / "specs"))
        for shape, manager in SHAPES.items():
            small, large = (seconds(sys.argv[1], folder, size, manager) for size in SIZES)
            print(f"{shape}, {SIZES}: {small:.3f}s and {large:.3f}s, ratio {large / small:.1f}")


if __name__ == "__main__":
    main()
