"""Times the real `ziac lsp` over stdio, with tombi beside it on TOML of the same length.

Exits with 1 where a limit is missed. Every answer is checked, so a quick wrong one fails the run.
`workloads` is the folder that holds workloads.py and shape.schema.json.
"""

import argparse
import json
import random
import re
import runpy
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from clients import Editor

LIMITS_MS = {2000: 5.0, 20000: 16.0}
TIMES_AS_FAST = 10
PEER_ROUNDS = 20
MEMORY_MB = 70
LONG_SESSION = 10_000
# What "flat" allows between the first tenth of the long session and its end.
GROWTH = 1.1

# A pattern whose group is replaced, what goes there, and whether that is an error.
EDITS: dict[str, tuple[str, str, bool]] = {
    "a value": (r"op: lte, value: (\d+)", "{n}", False),
    "prose": (r"statement: (\w+)", "Word{n}", False),
    "a new line near the top": (r"(?m)^mode: 2\n()", "description: Line {n}\n", False),
    "a dependency, added": (r"depends_on: \[()\w+_\d\d+[,\]]", "{first}, ", False),
    "a dependency, unknown": (r"depends_on: \[(\w+)", "unknown_{n}", True),
    "a type, still fitting": (r"maxLength: (\d+)", "{n}", False),
    "a type, not fitting": (r"type: number, minimum: (0)", "{n}", True),
    "a node's id": (r"    - id: (\w+)\n      kind: deterministic", "node_{n}", False),
    "an unclosed quote": (r"statement: ()", '"', True),
    "an unclosed bracket": (r"depends_on: \[[\w, ]+(\])", "", True),
    "a half-typed path": (r"scenario: (scenario.json)", "case{n}", True),
}
# The cursor is at the end of the pattern, and the answer must hold the text.
QUESTIONS: dict[str, tuple[str, str, str]] = {
    "completion: fields": ("completion", r"kind: deterministic\n      ", "timeout"),
    "completion: ids": ("completion", r"reads: \[(?=\w)", "_store"),
    "completion: selector": ("completion", r"with: \{\w+: \w+\.", "label"),
    "hover: field": ("hover", r"      depends_", "A child may"),
    "hover: selector": ("hover", r"with: \{\w+: \w+\.co", "a whole number"),
}


def somewhere(text: str, pattern: str, chance: random.Random) -> re.Match[str]:
    compiled = re.compile(pattern)
    found = compiled.search(text, chance.randrange(len(text))) or compiled.search(text)
    assert found, pattern
    return found


def there_and_back(text: str, kind: str, chance: random.Random) -> list[tuple[int, int, str]]:
    """An edit of that kind, and the one that undoes it."""
    pattern, form, _ = EDITS[kind]
    match = somewhere(text, pattern, chance)
    first = re.findall(r"id: (\w+_0)\n      kind", text.partition("\ngraph:")[2][:99])[0]
    (start, end), new = match.span(1), form.format(n=chance.randint(10_000, 999_999), first=first)
    return [(start, end, new), (start, start + len(new), match[1])]


def edit_and_undo(server: Editor, kind: str, chance: random.Random) -> list[float]:
    edits = there_and_back(server.text, kind, chance)
    (there, found), (back, left) = (server.edit(*edit, server.pushed) for edit in edits)
    has_error = any(diagnostic["severity"] == 1 for diagnostic in found)
    # A node that nothing depends on may take any id.
    assert has_error == EDITS[kind][2] or kind == "a node's id", (kind, found)
    assert not left, (kind, left)
    return [there, back]


def ask_while_typing(server: Editor, kind: str, chance: random.Random) -> list[float]:
    """The request follows an edit at once, so its time includes what that makes it wait for."""
    method, pattern, expected = QUESTIONS[kind]
    at = {
        "textDocument": {"uri": server.uri},
        "position": server.position(somewhere(server.text, pattern, chance).end()),
    }
    start, end = somewhere(server.text, EDITS["a value"][0], chance).span(1)
    value = str(chance.randint(1, 9999))
    taken, answer = server.edit(start, end, value, lambda: server.ask(f"textDocument/{method}", at))
    assert expected in json.dumps(answer), (kind, answer)
    server.edit(0, 0, "", server.pushed)
    return [taken]


def as_toml(project: Path) -> str:
    """The same front matter, with a table for each record."""

    def inline(value: Any) -> str:
        return re.sub(r'"(\w+)": ', r"\1 = ", json.dumps(value))

    def lines(fields: dict[str, Any]) -> str:
        return "".join(f"{name} = {inline(value)}\n" for name, value in fields.items())

    spec = yaml.safe_load((project / "agent.spec.md").read_text().split("---\n")[1])
    lists = {
        name: spec.pop(name)
        for name in ("resources", "tools", "actions", "invariants", "acceptance")
    }
    lists["graph.nodes"] = spec.pop("graph")["nodes"]
    return lines(spec) + "".join(f"[[{name}]]\n{lines(it)}" for name in lists for it in lists[name])


def time_tombi(
    tombi: Path, file: Path, schema: Path | None, chance: random.Random
) -> tuple[list[float], float]:
    """Opens and closes a quote. With the schema, tombi checks shape as well as syntax."""
    bound = f'[[schemas]]\npath = "{schema}"\ninclude = ["{file.name}"]\n' if schema else ""
    file.with_name("tombi.toml").write_text(
        f"[schema]\nstrict = false\ncatalog.paths = []\n{bound}"
    )
    server = Editor([str(tombi), "lsp", "--offline"], file, "toml")
    assert not server.pushed()
    start = server.text.index("af_spec = ") + len("af_spec = ")
    assert bool(server.edit(start, start + 1, "9", server.pushed)[1]) == bool(schema)
    server.edit(start, start + 1, "1", server.pushed)
    times: list[float] = []
    for _ in range(PEER_ROUNDS):
        start, end = somewhere(server.text, r'statement = .*(")', chance).span(1)
        for length, text in ((end - start, ""), (0, '"')):
            taken, found = server.edit(start, start + length, text, server.pushed)
            assert bool(found) != bool(text), found
            times.append(taken)
    peak = server.megabytes()
    server.close()
    return times, peak


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):6.2f} {p95(times):7.2f}"


def report(name: str, figures: str, holds: bool = True) -> bool:
    print(f"  {name:26} {figures}{'' if holds else '   MISSED'}", flush=True)
    return holds


def long_session(server: Editor, chance: random.Random) -> bool:
    sizes: list[float] = []
    for _ in range(10):
        for _ in range(LONG_SESSION // 20):
            edit_and_undo(server, chance.choice(list(EDITS)), chance)
        sizes.append(server.megabytes("VmRSS"))
    peak = server.megabytes()
    figures = f"{sizes[0]:.1f} MB, then {sizes[-1]:.1f} after {LONG_SESSION} edits; peak {peak:.1f}"
    return report("memory", figures, peak < MEMORY_MB and sizes[-1] < sizes[0] * GROWTH)


def measure(options: argparse.Namespace, lines: int, scratch: Path) -> list[bool]:
    chance, limit = random.Random(options.seed), LIMITS_MS[lines]
    options.write_project(scratch / "project", lines, chance)
    server = Editor([str(options.ziac), "lsp"], scratch / "project" / "agent.spec.md")
    assert not server.pushed()
    print(f"{f'{lines} lines':28} median     p95  (ms, limit {limit:g})")
    held: list[bool] = []
    slowest = 0.0
    for kind in [*EDITS, *QUESTIONS]:
        once = edit_and_undo if kind in EDITS else ask_while_typing
        times = [taken for _ in range(options.rounds) for taken in once(server, kind, chance)]
        held.append(report(kind, summary(times), p95(times) < limit))
        slowest = max(slowest, p95(times) if kind in EDITS else 0)
    if lines == max(LIMITS_MS):
        held.append(long_session(server, chance))
    server.close()

    # TOML spells a step in fewer lines, so it gets more steps.
    options.write_project(
        scratch / "peer", lines * lines // as_toml(scratch / "project").count("\n"), chance
    )
    file = scratch / "peer" / "spec.toml"
    file.write_text(as_toml(scratch / "peer"))
    for name, schema in (
        ("with the schema", options.workloads / "shape.schema.json"),
        ("syntax alone", None),
    ):
        times, peak = time_tombi(options.tombi, file, schema, chance)
        ratio = p95(times) / slowest
        figures = f"{summary(times)}  {ratio:.1f} times the slowest edit, {peak:.0f} MB"
        held.append(report(f"tombi, {name}", figures, ratio >= TIMES_AS_FAST or not schema))
    return held


def main(measure: Callable[[argparse.Namespace, int, Path], list[bool]], *programs: str) -> int:
    """Measures at each size, with the `programs` that the command line names."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    for name in (*programs, "workloads"):
        parser.add_argument(name, type=lambda given: Path(given).resolve())
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.write_project = runpy.run_path(str(options.workloads / "workloads.py"))["write_project"]
    held: list[bool] = []
    for lines in LIMITS_MS:
        with tempfile.TemporaryDirectory() as scratch:
            held += measure(options, lines, Path(scratch))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main(measure, "ziac", "tombi"))
