"""The head office's one tool, and the only code that writes to the client's repository."""

import errno
import fcntl
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from .. import syncing
from ..context import Context
from ..errors import PermanentError
from ..values import Json
from . import copies, diffs


def publish(value: Json, context: Context) -> Json:
    """All files or none, and never over what somebody else has written since."""
    repository = Path(value["repository"])
    with (context.state_dir / "publishing").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        texts: dict[str, str | None] = {}
        for change in value["changes"]:
            path = change["path"]
            try:
                current = copies.read(repository, path)
            except copies.Unfit as unfit:
                raise PermanentError(unfit.message) from None
            if diffs.fingerprint(current) != change["after"]:
                texts[path] = change["after"] and diffs.apply(current, change["diff"])
                found = diffs.fingerprint(current), diffs.fingerprint(texts[path])
                if found != (change["before"], change["after"]):
                    raise PermanentError(f"`{path}` has changed since the proposal was made")
        _replace_all(repository, texts)
    return _receipt(value)


def publish_reconcile(value: Json, context: Context) -> Json:
    """What a kill left half done, `publish` finishes."""
    repository, is_done = Path(value["repository"]), True
    for change in value["changes"]:
        found = diffs.fingerprint(copies.read(repository, change["path"]))
        if found not in (change["before"], change["after"]):
            raise ValueError(f"{change['path']} is neither as it was nor as it was to become")
        is_done &= found == change["after"]
    return _receipt(value) if is_done else None


def _receipt(value: Json) -> Json:
    return {"published": [change["path"] for change in value["changes"]]}


def _replace_all(repository: Path, texts: dict[str, str | None]) -> None:
    """Drafts every file first, so that a full disk or a closed folder changes none."""
    deleted = {repository / path for path, text in texts.items() if text is None}
    with ExitStack() as scratch:
        drafts: dict[Path, Path] = {}
        for path, text in texts.items():
            file = repository / path
            try:
                near = next(each for each in file.parents if each.exists() and each not in deleted)
                folder = tempfile.TemporaryDirectory(dir=near, prefix=".ziac-")
                drafts[file] = Path(scratch.enter_context(folder), file.name)
                _draft(drafts[file], file, text or "")
            except OSError as error:
                raise PermanentError(f"`{path}` cannot be written: {error.strerror}") from error
        for file, draft in drafts.items():
            if file in deleted:
                file.unlink()
                syncing.sync(file.parent)
            else:
                syncing.move(draft, file)


def _draft(draft: Path, file: Path, text: str) -> None:
    if file.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder")
    draft.write_bytes(text.encode())
    syncing.sync(draft)
    if file.exists():
        shutil.copymode(file, draft)
