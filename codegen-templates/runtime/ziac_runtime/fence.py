"""The host's PreToolUse hook: keeps the host's own tools off the worker's command and state.

A second fence only. It reads commands as text, so the controls never depend on it. Standard
library only, as it runs before every tool call of the host.
"""

import glob
import hashlib
import itertools
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from . import environment

# These start other model turns or hold notes. Whatever they lead to passes the hook itself.
_INERT_TOOLS = {"agent", "task", "skill", "toolsearch", "todowrite", "askuserquestion", "question"}
_PROSE_FIELDS = {
    *("content", "new_string", "old_string", "new_source", "edits", "description"),
    *("newString", "oldString"),
}
# What starts the server and this hook, on any host.
_WIRING = (
    *("hooks", ".mcp.json", "mcp.json", "plugin.json", ".codex-plugin"),
    *("index.js", "opencode.json", "package.json"),
)
_DECIDING = re.compile(
    r"main\.py\s+(approve|reject|send-back|settle|close|sign-in)\b|ziac_runtime\.cli"
    # A script would let a model play its own checker.
    r"|ZIAC_STATE_DIR|\bziac\s+run\s[^;&|]*--s(c|cr|cri|crip|cript)?\b"
)
_MAX_MATCHES = 200


def main(root: Path) -> int:
    try:
        reason = judge(root, json.load(sys.stdin.buffer))
    except Exception as error:  # A host lets the call pass on any status but 2.
        reason = f"the worker's hook could not judge this call ({error})"
    if reason is None:
        return 0
    print(f"Denied: {reason}.", file=sys.stderr)
    return 2


def judge(root: Path, event: dict[str, Any]) -> str | None:
    """Why the call is denied, or `None`."""
    contract = json.loads((root / "contract.json").read_bytes())
    state = environment.state_dir(contract["name"], contract["layers"])
    tool = str(event["tool_name"])
    if tool.startswith(tool_prefix(contract["plugin"])):
        _note_transcript(state, event)
        return None
    if tool.startswith(f"mcp__{contract['plugin'].replace('-', '_')}__"):
        return None  # The same tools, as Codex names them.
    if os.environ.get("ZIAC_TASK"):
        return "a headless task may use only the worker's tools"
    if tool.lower() in _INERT_TOOLS:
        return None
    wiring = (root.parent / name for name in _WIRING)
    fenced = (root, state, environment.environment_dir(root), *wiring)
    cwd = Path(event.get("cwd") or ".").resolve()
    for text in _texts(event["tool_input"]):
        bare = re.sub(r"""["'\\]""", "", text)
        paths = itertools.chain([cwd] if tool.lower() == "bash" else [], _paths(bare, cwd))
        if (
            _DECIDING.search(bare)
            or any(f"{place}/" in f"{bare}/" for place in fenced)
            or any(path.is_relative_to(place) for path in paths for place in fenced)
        ):
            return (
                f"the command and state of `{contract['name']}` are for people. Use its MCP tools; "
                "a reviewer decides from their own terminal"
            )
    return None


def tool_prefix(plugin: str) -> str:
    return f"mcp__plugin_{plugin}_worker__"


def transcript_note(state: Path, tool_use_id: str) -> Path:
    """The file in which the hook tells the server where one call's transcript is."""
    return state / "transcripts" / hashlib.sha256(tool_use_id.encode()).hexdigest()[:32]


def _note_transcript(state: Path, event: dict[str, Any]) -> None:
    if "tool_use_id" in event and event.get("transcript_path"):
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        note = transcript_note(state, event["tool_use_id"])
        note.parent.mkdir(exist_ok=True)
        note.write_text(event["transcript_path"], encoding="utf-8")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in cast(list[object], value):
            yield from _texts(item)
    elif isinstance(value, dict):
        for name, item in cast(dict[str, object], value).items():
            if name not in _PROSE_FIELDS:
                yield from _texts(item)


def _paths(text: str, cwd: Path) -> Iterator[Path]:
    """Every path that the words of a command could name, following its `cd`s."""
    previous = ""
    for word in (text, *re.split(r"[\s;&|<>()=`,:]+", text)):
        if not word or len(word) > 4096 or "\0" in word:
            continue
        named = os.path.join(cwd, os.path.expanduser(os.path.expandvars(word)))
        for match in (named, *itertools.islice(glob.iglob(named), _MAX_MATCHES)):
            yield Path(os.path.realpath(match))
        if previous in ("cd", "pushd"):
            cwd = Path(os.path.realpath(named))
        previous = word
