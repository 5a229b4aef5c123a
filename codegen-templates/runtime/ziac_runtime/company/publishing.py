"""The head office's one tool, and the only code that writes to the client's repository."""

import fcntl
import os
import shutil
import tempfile
from pathlib import Path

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
        for path, text in texts.items():
            _replace(repository / path, text)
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


def _replace(file: Path, text: str | None) -> None:
    if text is None:
        file.unlink()
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".ziac-") as folder:
        with (draft := Path(folder, file.name)).open("wb") as output:
            output.write(text.encode())
            output.flush()
            os.fsync(output.fileno())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
