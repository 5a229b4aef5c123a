"""Programs that must not outlive their purpose, nor may anything that they start."""

import os
import signal
import subprocess
from collections.abc import Generator
from contextlib import contextmanager, suppress


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


@contextmanager
def ended_afterwards(process: subprocess.Popen[bytes]) -> Generator[None]:
    """For a process that was started with `start_new_session`."""
    try:
        yield
    finally:
        kill_group(process.pid)
        process.wait()
