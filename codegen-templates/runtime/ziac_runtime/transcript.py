"""Meters a host from its transcript, which lists each message's usage."""

import os
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from . import fence
from .budget import Tokens
from .contract import Contract
from .values import Json, is_object, loads

Used = list[tuple[str, Tokens]]

# The host writes a message down about a tenth of a second after it makes the call.
_WAIT_SECONDS = 2


def of(contract: Contract, state_dir: Path) -> "Transcript | None":
    """Of the host that is attached to this worker, if it tells usage in time for a call."""
    if contract.build.target == "host-plugin/claude-code":
        return ClaudeTranscript(state_dir)
    if contract.build.target == "host-plugin/codex":
        return CodexTranscript(Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex"))
    return None


class Transcript(ABC):
    def __init__(self) -> None:
        self._offsets: dict[Path, int] = {}

    @abstractmethod
    def locate(self, call_id: str) -> Path | None: ...

    @abstractmethod
    def read(self, path: Path, since: int) -> Used:
        """What each model has used since then and was not yet counted."""

    @abstractmethod
    def _has_reached(self, call_id: str) -> bool: ...

    def usage(self, path: Path, call_id: str, since: int) -> Used | None:
        """As `read`, up to this call. `None` if the transcript tells nothing."""
        used: Used = []
        give_up = time.monotonic() + _WAIT_SECONDS
        while True:
            used += self.read(path, since)
            if self._has_reached(call_id):
                return used
            if time.monotonic() > give_up:
                return used or None
            time.sleep(0.03)

    def _new(self, file: Path, *marks: bytes) -> list[Json]:
        """The entries that were added, of those whose line has one of the marks."""
        entries: list[Json] = []
        with suppress(FileNotFoundError), file.open("rb") as lines:
            lines.seek(self._offsets.get(file, 0))
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                self._offsets[file] = self._offsets.get(file, 0) + len(line)
                if any(mark in line for mark in marks):
                    with suppress(ValueError):
                        entries.append(loads(line))
        return entries


class ClaudeTranscript(Transcript):
    def __init__(self, state_dir: Path) -> None:
        super().__init__()
        self._state_dir = state_dir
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

    def read(self, path: Path, since: int) -> Used:
        files = (path, *path.with_suffix("").glob("subagents/**/*.jsonl"))
        entries = (entry for file in files for entry in self._new(file, b'"usage"'))
        return [used for entry in entries if (used := self._count(entry, since))]

    def _has_reached(self, call_id: str) -> bool:
        return call_id in self._calls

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
        return (message["model"], more) if _is_since(entry, since) else None


class CodexTranscript(Transcript):
    """A call names its thread, which has one file."""

    def __init__(self, home: Path) -> None:
        super().__init__()
        self._home = home
        self._paths: dict[str, Path | None] = {}
        self._is_settled = False

    def locate(self, call_id: str) -> Path | None:
        if call_id.replace("-", "").isalnum() and not self._paths.get(call_id):
            files = self._home.glob(f"sessions/*/*/*/rollout-*-{call_id}.jsonl")
            self._paths[call_id] = next(files, None)
        return self._paths.get(call_id)

    def read(self, path: Path, since: int) -> Used:
        used: Used = []
        for entry in self._new(path, b'"token_usage_record"', b'_call"'):
            payload = entry["payload"]
            if entry["type"] == "token_usage_record":
                self._is_settled = True
                if _is_since(entry, since):
                    used.append((payload["model"], _codex_tokens(payload["usage"])))
            elif entry["type"] == "response_item" and payload["type"].endswith("_call"):
                # It makes a call before the response that holds it has ended.
                self._is_settled = False
        return used

    def _has_reached(self, call_id: str) -> bool:
        return self._is_settled


def _codex_tokens(usage: dict[str, int]) -> Tokens:
    read, written = usage["cached_input_tokens"], usage.get("cache_write_input_tokens", 0)
    fresh = max(0, usage["input_tokens"] - read - written)
    return Tokens(fresh, usage["output_tokens"], cache_write=written, cache_read=read)


def _is_since(entry: Json, since: int) -> bool:
    return datetime.fromisoformat(entry["timestamp"]).timestamp() * 1000 >= since
