"""The disposable copy in which a task is done. Nothing here writes to the client's repository.

A worktree would not do: it lacks what was accepted but is not committed yet, and shares `.git`.
"""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .. import workspaces
from ..errors import WorkerError
from ..git import GitError, git
from ..values import dumps
from .office import Company
from .tasks import Change, Edit, Task

MAX_FILE_BYTES = 1024 * 1024


class Unfit(WorkerError):
    """The work cannot become a proposal."""

    def __init__(self, message: str) -> None:
        super().__init__("unfit_change", message)


class Copy:
    def __init__(self, company: Company, task: Task) -> None:
        self._company = company
        self.folder = home(company) / f"{task.id}.{task.revision}"
        self.tree = self.folder / "tree"
        """Where the employee works."""
        self.base = self.folder / "base"
        """The same files, as they were."""

    def make(self) -> None:
        """Unless it is there. It appears whole or not at all."""
        if self.folder.exists():
            return
        repository, draft = client(), Path(f"{self.folder}.draft")
        workspaces.remove(draft)
        (draft / "base").mkdir(parents=True)
        for path in listing(self._company):
            (draft / "base" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(repository / path, draft / "base" / path, follow_symlinks=False)
        shutil.copytree(draft / "base", draft / "tree", symlinks=True)
        draft.rename(self.folder)

    def write(self, edits: list[Edit]) -> None:
        for edit in edits:
            file = within(self.tree, edit.path)
            if not (self.base / edit.path).exists() and _ignored([edit.path]):
                raise Unfit(f"the repository ignores `{edit.path}`")
            try:
                if edit.text is None:
                    file.unlink(missing_ok=True)
                else:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(edit.text.encode())
            except (IsADirectoryError, NotADirectoryError, FileExistsError, UnicodeError) as error:
                raise Unfit(f"`{edit.path}` cannot be written as a text file") from error

    def changes(self) -> list[Change]:
        """All that differs, however it came to, but for new files that the repository ignores."""
        old, new = set(_files(self.base)), set(_files(self.tree))
        for path in _ignored(sorted(new - old)) & new:
            # No check may pass thanks to a file that would not be published.
            (self.tree / path).unlink()
            new.remove(path)
        changes: list[Change] = []
        for path in sorted(old | new):
            before = _state(self.base / path) if path in old else None
            after = _state(self.tree / path) if path in new else None
            if before == after:
                continue
            if after and after[0] != (before[0] if before else "file"):
                raise Unfit(f"`{path}` changes its mode, or is a link")
            changes.append(
                Change(path=path, before=read(self.base, path), after=read(self.tree, path))
            )
        return changes


def client() -> Path:
    try:
        return workspaces.repository()
    except WorkerError:
        remedy = f"set {workspaces.REPOSITORY_VARIABLE} to the git repository that it works on"
        raise WorkerError("no_repository", f"the company has no client: {remedy}") from None


def home(company: Company) -> Path:
    return company.worker.state_dir / "copies"


def listing(company: Company) -> list[str]:
    """The repository's files as they are now, less what it ignores."""
    repository = client()
    try:
        # The leading tag keeps a name that starts with a space whole.
        listed = git(repository, "ls-files", "-zt", "--cached", "--others", "--exclude-standard")
    except GitError as error:
        message = f"{workspaces.REPOSITORY_VARIABLE} names no git repository: {error}"
        raise WorkerError("no_repository", message) from error
    return sorted(
        path
        for path in {entry[2:] for entry in listed.split("\0") if entry}
        if ((repository / path).is_symlink() or (repository / path).is_file())
        and not (repository / path).is_relative_to(company.worker.state_dir)
    )


def require_plain(path: str) -> str:
    parts = path.split("/")
    is_odd = any(part.lower() in ("", ".", "..", ".git") or len(part) > 200 for part in parts)
    if is_odd or not path.isprintable() or len(path.encode()) > 1000:
        raise Unfit(f"{dumps(path[:200])} is no plain path within the repository")
    return path


def within(root: Path, path: str) -> Path:
    file = root / require_plain(path)
    if os.path.realpath(file) != str(root.resolve() / path):
        raise Unfit(f"`{path}` is a link, or lies behind one")
    return file


def read(root: Path, path: str) -> str | None:
    """Its text, or `None` if there is no such file."""
    if not (file := within(root, path)).is_file():
        return None
    if file.stat().st_size <= MAX_FILE_BYTES:
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := file.read_bytes().decode()):
                return text
    raise Unfit(f"`{path}` is not UTF-8 text of at most {MAX_FILE_BYTES:,} bytes")


def _files(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        links = (name for name in folders if Path(folder, name).is_symlink())
        yield from (str(Path(folder, name).relative_to(root)) for name in (*files, *links))


def _state(file: Path) -> tuple[str, bytes]:
    mode = file.lstat().st_mode
    if stat.S_ISLNK(mode):
        return "link", os.fsencode(os.readlink(file))
    if not stat.S_ISREG(mode):
        return "special", b""
    return "program" if mode & stat.S_IXUSR else "file", file.read_bytes()


def _ignored(paths: list[str]) -> set[str]:
    # Git fails when it finds none. On any failure nothing is left out, so the guards see it all.
    with suppress(GitError):
        if paths:
            given = b"\0".join(map(os.fsencode, paths))
            return set(git(client(), "check-ignore", "-z", "--stdin", given=given).split("\0"))
    return set()
