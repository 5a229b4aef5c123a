"""Runs a worker's command, and kills or stops the process at a named function.

usage: crashing.py WORKER before|after|stop MODULE:FUNCTION CALL_NUMBER COMMAND…

`stop` waits there for SIGCONT. CLOCK is the time at which the process believes that it starts.
"""

import datetime
import functools
import importlib
import itertools
import os
import signal
import sys
import time
from pathlib import Path

root, when, target, number, *sys.argv[1:] = sys.argv[1:]
sys.path.insert(0, root)
cli = importlib.import_module("ziac_runtime.cli")
importlib.import_module("ziac_runtime.database")._BUSY_SECONDS = int(os.environ.get("PATIENCE", 15))
module, _, path = target.partition(":")
*owners, name = path.split(".")
owner = functools.reduce(getattr, owners, importlib.import_module(f"ziac_runtime.{module}"))
original, calls = getattr(owner, name), itertools.count(1)


def fatal(*arguments, **options):
    if next(calls) != int(number):
        return original(*arguments, **options)
    if when == "stop":
        signal.raise_signal(signal.SIGSTOP)
        return original(*arguments, **options)
    if when == "after":
        original(*arguments, **options)
    os.kill(os.getpid(), signal.SIGKILL)


class Shifted(datetime.datetime):
    @classmethod
    def now(cls, zone=None):
        return datetime.datetime.fromtimestamp(time.time_ns() / 1e9, zone)


if "CLOCK" in os.environ:
    real = time.time_ns
    shift = int(datetime.datetime.fromisoformat(os.environ["CLOCK"]).timestamp() * 1e9) - real()
    time.time_ns = lambda: real() + shift
    importlib.import_module("ziac_runtime.heartbeat").datetime = Shifted

setattr(owner, name, fatal)
sys.exit(cli.main(Path(root)))
