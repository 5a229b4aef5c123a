"""Runs `git`, deaf to the repository that the caller's environment names and to any hook."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from . import environment


class GitError(OSError):
    pass


def git(
    folder: Path, *arguments: str, given: bytes = b"", variables: Mapping[str, str] | None = None
) -> str:
    done = subprocess.run(
        ["git", "-C", str(folder), "-c", "core.hooksPath=/dev/null", *arguments],
        input=given,
        capture_output=True,
        env={**environment.inherited(), "GIT_TERMINAL_PROMPT": "0", **(variables or {})},
        check=False,
    )
    if done.returncode != 0:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise GitError(f"git {arguments[0]}: {said[-500:]}")
    return done.stdout.decode(errors="replace").strip()
