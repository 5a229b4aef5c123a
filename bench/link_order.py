"""Prints the linker script that puts the functions which `ziac check` runs side by side.

usage: link_order.py ZIAC, a release build with its symbols. Needs Valgrind.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import shapes

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
# The hash at the end of a name changes with every version, so it is left out.
FUNCTION = re.compile(r"^c?fn=\(\d+\) (_ZN\S+17h)[0-9a-f]{16}E", re.MULTILINE)


def functions(ziac: str, project: Path, scratch: Path) -> set[str]:
    trace = scratch / "trace"
    valgrind = ["valgrind", "-q", "--tool=callgrind", "--demangle=no"]
    command = [*valgrind, f"--callgrind-out-file={trace}", ziac, "check", str(project)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return set(FUNCTION.findall(trace.read_text()))


def main(ziac: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shapes.one_resource(scratch / "large", 500)
        names = functions(ziac, EXAMPLES, scratch) | functions(ziac, scratch / "large", scratch)
    print("/* Written by `make link-order`. A name that is gone does no harm. */")
    print("SECTIONS { .text.check : { *(", *(f".text.{name}*" for name in sorted(names)), sep="\n")
    print(") } } INSERT BEFORE .text;")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
