"""The worker's command. Run `python3 main.py --help`.

`setup` and `hook` need only the standard library. Every other command is handed to the
environment that `setup` made.
"""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 11)

USAGE = """\
usage: main.py COMMAND [--help]

Start with `setup`, which makes the worker's Python environment. Then `--help` lists every command.
"""


def main() -> int:
    sys.dont_write_bytecode = True
    if sys.version_info[:2] < OLDEST_PYTHON:
        print("error: this worker needs Python 3.11 or later as `python3`", file=sys.stderr)
        return 2
    arguments = sys.argv[1:]
    if arguments == ["hook"]:
        from ziac_runtime import fence

        return fence.main(ROOT)

    from ziac_runtime import environment

    if arguments == ["setup"]:
        return environment.setup(ROOT)
    python = environment.find_python(ROOT)
    if python is None:
        if arguments in ([], ["--help"], ["-h"], ["setup", "--help"]):
            print(USAGE, end="")
            return 0 if arguments else 2
        print(f"error: the worker is not set up; run `python3 {__file__} setup`", file=sys.stderr)
        return 1
    command = environment.module_command(python, ROOT, "ziac_runtime.cli")
    os.execv(python, [*command, *arguments])


if __name__ == "__main__":
    sys.exit(main())
