"""Meters an attached Claude Code from its transcript, which lists each message's usage."""

import os
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from . import fence
from .budget import Tokens
from .values import Json, is_object, loads

# The host writes a message down about a tenth of a second after it makes the call.
_WAIT_SECONDS = 2


class Transcript:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._offsets: dict[Path, int] = {}
        self._counted: dict[str, Tokens] = {}
        self._calls: set[str] = set()

    def locate(self, call_id: str) -> Path | None:
        """The session's transcript: where the hook said, or else where the host keeps it."""
        note = fence.transcript_note(self._state_dir, call_id)
        with suppress(FileNotFoundError):
            path = Path(note.read_text(encoding="utf-8"))
            note.unlink()
            return path
        session = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
        home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        return next(home.glob(f"projects/*/{session}.jsonl"), None) if session else None

    def usage(self, path: Path, call_id: str, since: int) -> list[tuple[str, Tokens]] | None:
        """What each model has used since then and was not yet counted, up to this call.

        `None` if the transcript tells nothing.
        """
        used: list[tuple[str, Tokens]] = []
        give_up = time.monotonic() + _WAIT_SECONDS
        while True:
            for file in (path, *path.with_suffix("").glob("subagents/**/*.jsonl")):
                used += filter(None, (self._count(entry, since) for entry in self._new(file)))
            if call_id in self._calls:
                return used
            if time.monotonic() > give_up:
                return used or None
            time.sleep(0.03)

    def _new(self, file: Path) -> list[Json]:
        entries: list[Json] = []
        with suppress(FileNotFoundError), file.open("rb") as lines:
            lines.seek(self._offsets.get(file, 0))
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                self._offsets[file] = self._offsets.get(file, 0) + len(line)
                if b'"usage"' in line:
                    with suppress(ValueError):
                        entries.append(loads(line))
        return entries

    def _count(self, entry: Json, since: int) -> tuple[str, Tokens] | None:
        message = entry.get("message")
        if entry.get("type") != "assistant" or not is_object(message):
            return None
        self._calls.update(part["id"] for part in message["content"] if "id" in part)
        # A message of several parts is written once for each, every time with its usage.
        name = f"{message['id']} {entry.get('requestRef', '')}"
        counted = self._counted.get(name, Tokens())
        more = Tokens.of(message["usage"]).beyond(counted)
        self._counted[name] = counted.plus(more)
        is_recent = datetime.fromisoformat(entry["timestamp"]).timestamp() * 1000 >= since
        return (message["model"], more) if is_recent else None
