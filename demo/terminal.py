"""Answers a command's confirmation prompt on a real terminal, as a reviewer would."""

import os
import pty
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

PROMPT = b"to confirm: "


def confirm(command: Sequence[str], answer: str, env: Mapping[str, str]) -> tuple[int, str]:
    """The command's exit status, and what the terminal showed."""
    keyboard, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(
        command, stdin=terminal, stdout=terminal, stderr=terminal, env=env
    ) as run:
        os.close(terminal)
        # Linux reports the end of a terminal's output as an error.
        with suppress(OSError):
            while chunk := os.read(keyboard, 4096):
                shown += chunk
                if shown.endswith(PROMPT):
                    os.write(keyboard, f"{answer}\n".encode())
    os.close(keyboard)
    return run.returncode, shown.decode().replace("\r\n", "\n")
