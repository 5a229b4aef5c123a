"""The folder in which a run's bound code works: an empty one, or a git worktree of its own."""

import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

from .environment import real_path
from .errors import WorkerError
from .git import git

REPOSITORY_VARIABLE = "ZIAC_REPOSITORY"


def repository() -> Path:
    """Named, never guessed from the working folder, which differs from one process to the next."""
    named = os.environ.get(REPOSITORY_VARIABLE)
    if not named:
        remedy = f"set {REPOSITORY_VARIABLE} to the git repository that it works on"
        raise WorkerError("no_repository", f"this worker gives each run a worktree: {remedy}")
    return real_path(named)


def stand_in(folder: Path) -> Path:
    """A scenario's throwaway repository: a clone of the named one, or else an empty one."""
    copy = folder / "repository"
    if copy.exists():
        return copy
    if os.environ.get(REPOSITORY_VARIABLE):
        git(folder, "clone", "--quiet", "--bare", "--shared", str(repository()), str(copy))
        git(copy, "remote", "remove", "origin")
    else:
        git(folder, "init", "--quiet", str(copy))
        author = ("-c", "user.name=scenario", "-c", "user.email=", "-c", "commit.gpgSign=false")
        git(copy, *author, "commit", "--quiet", "--allow-empty", "--message", "Start")
    return copy


def make(folder: Path, source: Path) -> None:
    """Makes a worktree unless it is there. It starts detached, at the repository's `HEAD`."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _mark(folder).open("a+") as mark:
        fcntl.flock(mark, fcntl.LOCK_EX)
        # The mark is written last, so a checkout that was cut short is made again.
        if not os.fstat(mark.fileno()).st_size:
            shutil.rmtree(folder, ignore_errors=True)
            git(source, "worktree", "add", "--force", "--force", "--detach", str(folder), "HEAD")
            mark.write(str(source))


def remove(folder: Path) -> None:
    if (mark := _mark(folder)).exists():
        with suppress(OSError):
            if source := mark.read_text(encoding="utf-8"):
                git(Path(source), "worktree", "remove", "--force", "--force", str(folder))
        mark.unlink(missing_ok=True)
    try:
        # Most are empty.
        folder.rmdir()
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)


def _mark(folder: Path) -> Path:
    return folder.with_suffix(".worktree")
