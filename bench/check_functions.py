"""Lists the functions that `ziac check` runs, for the linker to put side by side.

usage: check_functions.py ZIAC     (with its symbols; needs valgrind; `make check-functions`)
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import shapes

ROOT = Path(__file__).resolve().parent.parent
LIST = ROOT / "compiler/cli/check-functions.txt"
FUNCTION = re.compile(r"^c?fn=\(\d+\) (_ZN\S+?17h[0-9a-f]{16}E|_R\w+)", re.MULTILINE)


def functions(ziac: str, folder: Path, scratch: Path) -> set[str]:
    trace = scratch / "trace"
    tracer = ["valgrind", "-q", "--tool=callgrind", "--demangle=no"]
    command = [*tracer, f"--callgrind-out-file={trace}", ziac, "check", folder]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return set(FUNCTION.findall(trace.read_text()))


def main(ziac: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        made = {scratch / fill.__name__: fill for fill in (shapes.chain, shapes.siblings)}
        for folder, fill in made.items():
            fill(folder, 200)
        examples = [spec.parent for spec in ROOT.glob("examples/*/agent.spec.md")]
        uses = Counter(f for folder in [*made, *examples] for f in functions(ziac, folder, scratch))
    assert uses, "the binary has no symbols"
    LIST.write_text("".join(f"{f}\n" for f in sorted(uses, key=lambda f: (-uses[f], f))))


if __name__ == "__main__":
    main(sys.argv[1])
