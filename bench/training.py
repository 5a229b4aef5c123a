"""Gives the `ziac` on the PATH the work whose profile guides `maturin build --pgo`.

Code that this leaves out is compiled for size, so every interface has a turn.
Needs Linux and GNU time.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import wide
from shapes import SHAPES

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
COPIES, ROUNDS = 50, 20
"""So many that YAML as people write it weighs as much as the shapes, which are mostly JSON."""


def on_examples(ziac: str, scratch: Path) -> None:
    for number in range(COPIES):
        shutil.copytree(EXAMPLES, scratch / str(number))
    alone = [spec.parent for spec in scratch.glob("0/*/agent.spec.md")]
    for folder in [scratch, *alone] * ROUNDS:
        subprocess.run([ziac, "check", folder], check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    ziac = shutil.which("ziac")
    assert ziac, "there is no `ziac` on the PATH"
    # maturin asks for a file of 11 MB from each process. Without that, they all add to one.
    os.environ.pop("LLVM_PROFILE_FILE", None)
    with tempfile.TemporaryDirectory() as scratch:
        on_examples(ziac, Path(scratch))
    for shape in SHAPES:
        # `package` runs a worker, whose libraries are not installed here.
        own = tuple(words for words in shape.commands if not words.startswith("package"))
        for interface in ("commands", "lsp", "mcp"):
            wide.side_by_side(ziac, shape.scaled(0.1)._replace(commands=own), interface)


if __name__ == "__main__":
    main()
