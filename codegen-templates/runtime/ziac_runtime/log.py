"""The service's log. Callers pass names and codes, never what a request carried."""

import sys

from .state import now, timestamp
from .values import printable


def log(line: str) -> None:
    sys.stderr.write(f"{timestamp(now())} {printable(line)}\n")
