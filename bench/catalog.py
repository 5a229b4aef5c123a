"""Times `ziac catalog` beside `ziac check`, on 1,000 new workers of all five shapes."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROJECTS, ROUNDS, LIMIT = 1000, 7, 5.0
SHAPES = ("conversational", "pipeline", "maker_checker", "triage", "monitor")


def seconds(*command: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def fill(ziac: str, tree: Path) -> None:
    for number in range(PROJECTS):
        folder = tree / f"worker-{number}"
        seconds(ziac, "new", folder, "--shape", SHAPES[number % len(SHAPES)], "--owner", "bench")
        spec = folder / "agent.spec.md"
        manifest = f"manifest: {{area: a{number % 15}, tags: [t{number % 90}], status: live}}"
        spec.write_text(spec.read_text().replace("\nmode: 2\n", f"\nmode: 2\n{manifest}\n"))


def main(ziac: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        tree, out = Path(scratch, "tree"), Path(scratch, "site")
        fill(ziac, tree)
        times: dict[str, list[float]] = {"check": [], "first": [], "again": []}
        for _ in range(ROUNDS):
            shutil.rmtree(out, ignore_errors=True)
            times["check"].append(seconds(ziac, "check", tree))
            for name in ("first", "again"):
                times[name].append(seconds(ziac, "catalog", tree, "--out", out))
    check, first, again = (statistics.median(each) for each in times.values())
    print(f"check {check * 1000:.0f} ms")
    print(f"catalog / check: {first / check:.2f} into a new folder, {again / check:.2f} again")
    return int(max(first, again) > LIMIT * check)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
