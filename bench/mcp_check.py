"""Times a warm `check` of `ziac mcp` beside the language server's diagnostics, for the same edits.

The editor's time runs from sending the edit. The tool's runs from sending the call, with the edit
already on the disk, where a coding agent puts it. Exits with 1 where the ratio of the medians is
over its limit. Both must find the same number of faults, so a quick wrong answer fails the run.
"""

import argparse
import json
import random
import re
import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from editor import EDITS, LIMITS_MS, Server, report, somewhere

LIMIT = 2.0


class Agent:
    """One MCP server, on its own copy of the project."""

    def __init__(self, ziac: Path, spec: Path) -> None:
        pipe = subprocess.PIPE
        self.spec = spec
        self.process = subprocess.Popen([ziac, "mcp"], stdin=pipe, stdout=pipe, cwd=spec.parent)
        self.asked = 0

    def check(self, text: str) -> tuple[float, int]:
        """The milliseconds, and the number of diagnostics."""
        assert self.process.stdin and self.process.stdout
        self.spec.write_text(text)
        self.asked += 1
        meta: dict[str, Any] = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        params = {"name": "check", "_meta": meta}
        request = {"jsonrpc": "2.0", "id": self.asked, "method": "tools/call", "params": params}
        began = time.perf_counter()
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        result = json.loads(self.process.stdout.readline())["result"]["structuredContent"]
        taken = (time.perf_counter() - began) * 1000
        assert result["status"] in ("clean", "errors"), result
        return taken, len(result.get("diagnostics", [])) + result.get("more_diagnostics", 0)


def edit_and_undo(
    editor: Server, agent: Agent, kind: str, chance: random.Random
) -> list[tuple[float, float]]:
    pattern, form, _ = EDITS[kind]
    match = somewhere(editor.text, pattern, chance)
    first = re.findall(r"id: (\w+_0)\n      kind", editor.text.partition("\ngraph:")[2][:99])[0]
    (start, end), text = match.span(1), form.format(n=chance.randint(10_000, 999_999), first=first)
    times: list[tuple[float, float]] = []
    for stop, new in ((end, text), (start + len(text), match[1])):
        in_editor, shown = editor.edit(start, stop, new, editor.pushed)
        in_tool, count = agent.check(editor.text)
        assert count == len(shown), (kind, count, shown)
        times.append((in_editor, in_tool))
    return times


def measure(options: argparse.Namespace, lines: int, scratch: Path) -> list[bool]:
    chance = random.Random(options.seed)
    write_project = runpy.run_path(str(options.workloads / "workloads.py"))["write_project"]
    write_project(scratch / "editor", lines, chance)
    shutil.copytree(scratch / "editor", scratch / "agent")
    editor = Server([str(options.ziac), "lsp"], scratch / "editor/agent.spec.md", "ziac")
    agent = Agent(options.ziac, scratch / "agent/agent.spec.md")
    assert not editor.pushed() and not agent.check(editor.text)[1]
    print(f"{f'{lines} lines':28} editor   check  ratio  (median ms, limit {LIMIT:g})")
    held: list[bool] = []
    for kind in EDITS:
        rounds = (edit_and_undo(editor, agent, kind, chance) for _ in range(options.rounds))
        pairs = [pair for both in rounds for pair in both]
        shown, told = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
        figures = f"{shown:6.2f} {told:7.2f} {told / shown:6.2f}"
        held.append(report(kind, figures, told / shown < LIMIT))
    editor.close()
    agent.process.communicate()
    return held


def main() -> int:
    def path(given: str) -> Path:
        return Path(given).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ziac", type=path)
    parser.add_argument("workloads", type=path, help="holds workloads.py")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    held: list[bool] = []
    for lines in LIMITS_MS:
        with tempfile.TemporaryDirectory() as scratch:
            held += measure(options, lines, Path(scratch))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
