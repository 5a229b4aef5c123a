"""Times each interface on projects that are large in one way, and at a tenth of that size.

Fails where ten times the input costs over twelve times the processor time or the memory, and
where an answer is not the expected one. Needs Linux and GNU time.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from clients import Agent, Editor, Message, Peer
from shapes import SHAPES, Shape

LIMIT, ROUNDS = 12, 3
UNJUDGED_MS = 20
"""Less than this is mostly a matter of what fits the processor's cache."""
READERS = ("check", "resolve", "graph", "why graph", "targets")
APPROVING, BUILD = ("lock", "approve --yes"), "build --no-eval"
EDITED = json.dumps(
    {"hook_event_name": "PostToolUse", "tool_name": "Edit"}
    | {"tool_input": {"file_path": "agent.spec.md"}}
)
TOOLS: dict[str, Message] = {
    **{name: {} for name in ("resolve", "diff", "targets", "list_spec_versions")},
    "why": {"field": "graph"},
    "resolve_citation": {"anchor": "deciding#agent-problem"},
    "build": {"no_eval": True},
    "handover": {},
}
# The cursor is in the last citation, else in the last type, dependency or action.
CURSORS = (r"\(policy#r", r"#/\$defs/T", r'"depends_on": \[.*"s(?=\w+"\])', '"action": "a')


class Cost(NamedTuple):
    processor_ms: float
    megabytes: float


Costs = Iterator[tuple[str, Cost]]


class Project(NamedTuple):
    ziac: str
    folder: Path
    shape: Shape

    def metered(self, *command: str) -> list[str]:
        """A child's peak starts from its parent's, so a small program stands between."""
        home = self.folder.parent
        own = ["env", "-i", f"HOME={home}", f"PATH={os.environ['PATH']}", "USER=o"]
        own += [f"ZIAC_PYTHON={sys.executable}", f"ZIAC_STATE_DIR={home}/state"]
        return [*own, "/usr/bin/time", "--quiet", "--format=%M", f"--output={home}/peak", *command]

    def ended(self, child: subprocess.Popen[bytes]) -> Cost:
        """With what its own children cost."""
        _, status, used = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        peak = int((self.folder.parent / "peak").read_text()) * 1024 / 1e6
        return Cost((used.ru_utime + used.ru_stime) * 1000, peak)

    def run(
        self, words: str, status: int = 0, program: tuple[str, ...] = (), given: str = ""
    ) -> Cost:
        command = self.metered(*(program or [self.ziac]), *words.split())
        with tempfile.TemporaryFile() as said:
            pipe = subprocess.PIPE
            child = subprocess.Popen(command, cwd=self.folder, stdin=pipe, stdout=said, stderr=said)
            assert child.stdin
            with child.stdin:
                child.stdin.write(given.encode())
            cost = self.ended(child)
            said.seek(max(0, said.tell() - 2000))
            assert child.returncode == status, f"`{words}`: {said.read().decode(errors='replace')}"
        return cost

    def each(self, *commands: str, status: int = 0) -> Costs:
        return ((words, self.run(words, status)) for words in commands)

    def prepare(self, *commands: str) -> None:
        for words in commands:
            self.run(words)

    def reword(self) -> None:
        spec = self.folder / "agent.spec.md"
        spec.write_text(spec.read_text().replace("It completes", "It completes, too", 1))


def commands(project: Project) -> Costs:
    yield "hook", project.run("hook", given=EDITED)
    if project.shape.has_errors:
        yield from project.each("check", status=1)
        yield from project.each(*project.shape.commands)
        return
    yield from project.each(*READERS, "fmt", *APPROVING, "diff", BUILD, "catalog")
    # No suite has run, so there is no evidence.
    yield from project.each("handover", status=1)
    yield from project.each(*project.shape.commands)
    if project.shape.revise:
        project.shape.revise(project.folder, project.shape.size)
    project.reword()
    for words in ("diff", "approve --yes"):
        yield f"{words}, changed", project.run(words)
    yield from project.each("promote --draft --to openai-agents-sdk")


def answered(peer: Peer, ask: Callable[[], object], rounds: int = ROUNDS) -> Cost:
    """The least that an answer adds to a living server's time, and that server's peak so far."""

    def once() -> float:
        before = peer.processor_ms()
        ask()
        return peer.processor_ms() - before

    return Cost(min(once() for _ in range(rounds)), peer.megabytes())


def lsp(project: Project) -> Costs:
    with closing(Editor([project.ziac, "lsp"], project.folder / "agent.spec.md")) as editor:
        found = editor.pushed()
        assert any(each["severity"] == 1 for each in found) == project.shape.has_errors, found[:3]
        yield "open", Cost(editor.processor_ms(), editor.megabytes())

        def break_and_mend() -> None:
            at = editor.text.rindex('"deterministic"') + 1
            assert editor.edit(at, at, "x", editor.pushed)[1] != found
            assert editor.edit(at, at + 1, "", editor.pushed)[1] == found

        yield "an edit, and its undo", answered(editor, break_and_mend)
        for name, (method, params) in requests(editor).items():
            yield name, answered(editor, partial(editor.ask, method, params))


def requests(editor: Editor) -> dict[str, tuple[str, Message]]:
    document: Message = {"textDocument": {"uri": editor.uri}}
    whole = {"start": editor.position(0), "end": editor.position(len(editor.text))}
    cursor = next(filter(None, (list(re.finditer(at, editor.text)) for at in CURSORS)))[-1].end()
    here = document | {"position": editor.position(cursor)}
    action = document | {"position": editor.position(editor.text.index('"act"') + 1)}
    with_declaration = {"context": {"includeDeclaration": True}}
    asked: dict[str, Message] = {
        **dict.fromkeys(("completion", "hover", "definition"), here),
        "references": here | with_declaration,
        "references, of the action": action | with_declaration,
        "rename, of the action": action | {"newName": "renamed"},
        "codeAction": document | {"range": whole, "context": {"diagnostics": []}},
        "inlayHint": document | {"range": whole},
        "formatting": document | {"options": {"tabSize": 2, "insertSpaces": True}},
        **dict.fromkeys(("documentSymbol", "documentLink", "foldingRange"), document),
        "semanticTokens/full": document,
    }
    others: dict[str, Message] = {"workspace/symbol": {"query": "s1"}}
    others |= dict.fromkeys(("ziac/graph", "ziac/resolved"), {"uri": editor.uri})
    return {name: (f"textDocument/{name.split(',')[0]}", each) for name, each in asked.items()} | {
        name: (name, each) for name, each in others.items()
    }


def mcp(project: Project) -> Costs:
    status = ["clean", "errors"][project.shape.has_errors]
    with closing(Agent([project.ziac, "mcp"], project.folder)) as agent:

        def check() -> None:
            assert agent.call("check")["status"] == status

        def edit_and_check() -> None:
            project.reword()
            check()

        yield "check", answered(agent, check, 1)
        yield "check, after an edit", answered(agent, edit_and_check)
    if project.shape.has_errors:
        return
    project.prepare(*APPROVING)
    # These start commands, whose cost is known only once the server has ended.
    for tool, arguments in TOOLS.items():
        agent = Agent(project.metered(project.ziac, "mcp"), project.folder)
        assert agent.call(tool, **arguments).get("status") not in ("errors", "not_built")
        agent.hang_up()
        yield tool, project.ended(agent.process)


def worker(project: Project) -> Costs:
    if project.shape.is_run:
        project.prepare(*APPROVING, BUILD)
        main = (sys.executable, "dist/local/plugins/wide/worker/main.py")
        yield "start-up", project.run("describe", program=main)
        yield "ziac run", project.run("run --input @../input.json")


def suite(project: Project) -> Costs:
    if project.shape.is_evaluated:
        project.prepare(*APPROVING, BUILD)
        yield "ziac eval", project.run("eval")


# The slowest first, so that no core waits at the end.
INTERFACES = {each.__name__: each for each in (suite, worker, commands, mcp, lsp)}


def side_by_side(ziac: str, shape: Shape, interface: str) -> dict[str, tuple[Cost, Cost]]:
    """The two sizes take turns, so that other work on the machine slows them alike."""
    with tempfile.TemporaryDirectory() as scratch:
        both: list[Costs] = []
        for size in (shape.size // 10, shape.size):
            shape.fill(folder := Path(scratch, str(size), "wide"), size)
            both.append(INTERFACES[interface](Project(ziac, folder, shape._replace(size=size))))
        return {name: (small, large) for (name, small), (_, large) in zip(*both, strict=True)}


def is_miss(small: Cost, large: Cost) -> bool:
    most_ms = max(LIMIT * small.processor_ms, UNJUDGED_MS)
    return large.processor_ms > most_ms or large.megabytes > LIMIT * small.megabytes


def compare(ziac: str, shape: Shape, interface: str, tries: int) -> int:
    """Prints the large one's costs with their growth, and counts the misses.

    After a miss it starts again, and judges the least cost that each size has had.
    """
    least = side_by_side(ziac, shape, interface)
    for _ in range(tries - 1):
        if any(is_miss(*pair) for pair in least.values()):
            for name, (small, large) in side_by_side(ziac, shape, interface).items():
                least[name] = min(small, least[name][0]), min(large, least[name][1])
    lines = [
        f"{shape.fill.__name__:18}{interface:9}{name[:26]:26}{large.processor_ms:8.1f} ms"
        f" x{large.processor_ms / small.processor_ms:<5.1f}{large.megabytes:5.0f} MB"
        f" x{large.megabytes / small.megabytes:.1f}{'  MISS' * is_miss(small, large)}\n"
        for name, (small, large) in least.items()
    ]
    print("".join(lines), end="", flush=True)
    return sum(is_miss(*pair) for pair in least.values())


def main() -> int:
    shapes = {shape.fill.__name__: shape for shape in SHAPES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ziac", type=os.path.abspath)
    parser.add_argument("--shape", nargs="+", choices=shapes, default=shapes)
    parser.add_argument("--interface", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        jobs = [
            pool.submit(compare, options.ziac, shape, interface, options.tries)
            for interface in options.interface
            for shape in (shapes[name].scaled(options.scale) for name in options.shape)
        ]
    misses = sum(job.result() for job in jobs)
    print(f"{misses} over the limit")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
