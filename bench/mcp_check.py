"""Times a warm `check` of `ziac mcp` beside the language server's diagnostics, for the same edits.

The editor's time runs from sending the edit. The tool's runs from sending the call, with the edit
already on the disk, where a coding agent puts it. Exits with 1 where the ratio of the medians is
over its limit. Both must find the same number of faults, so a quick wrong answer fails the run.
"""

import argparse
import random
import shutil
import statistics
import sys
import time
from pathlib import Path

from clients import Agent, Editor
from editor import EDITS, main, report, there_and_back

LIMIT = 2.0


def measure(options: argparse.Namespace, lines: int, scratch: Path) -> list[bool]:
    chance = random.Random(options.seed)
    options.write_project(scratch / "editor", lines, chance)
    shutil.copytree(scratch / "editor", scratch / "agent")
    editor = Editor([str(options.ziac), "lsp"], scratch / "editor/agent.spec.md")
    agent = Agent([str(options.ziac), "mcp"], scratch / "agent")
    assert not editor.pushed() and agent.call("check") == {"status": "clean"}

    def in_both(start: int, end: int, text: str) -> tuple[float, float]:
        in_editor, shown = editor.edit(start, end, text, editor.pushed)
        (scratch / "agent/agent.spec.md").write_text(editor.text)
        began = time.perf_counter()
        told = agent.call("check")
        in_tool = (time.perf_counter() - began) * 1000
        count = len(told.get("diagnostics", [])) + told.get("more_diagnostics", 0)
        assert count == len(shown), (text, count, shown)
        return in_editor, in_tool

    print(f"{f'{lines} lines':28} editor   check  ratio  (median ms, limit {LIMIT:g})")
    held: list[bool] = []
    for kind in EDITS:
        rounds = (there_and_back(editor.text, kind, chance) for _ in range(options.rounds))
        pairs = [in_both(*edit) for edits in rounds for edit in edits]
        shown, told = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
        figures = f"{shown:6.2f} {told:7.2f} {told / shown:6.2f}"
        held.append(report(kind, figures, told / shown < LIMIT))
    editor.close()
    agent.close()
    return held


if __name__ == "__main__":
    sys.exit(main(measure, "ziac"))
