"""Projects that are large in one way each. Every function fills a folder, given a size."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from projects import (
    ANY,
    CODE,
    ENDS,
    FLAG,
    JUDGED,
    PROMISE,
    Fields,
    bind,
    call,
    feed,
    node,
    package,
    project,
    tool,
)


def layers(folder: Path, size: int) -> None:
    parent = "horizontal@1.0.0"
    for number in range(size):
        settings = {f"own_{number}_{each}": each for each in range(100)}
        budget = {"max_tool_calls": 1000 - number}
        package(folder.parent / f"v{number}", parent, budget=budget, settings=settings)
        parent = f"../v{number}"
    project(folder, [node(0, [])], extends=parent)


def siblings(folder: Path, size: int) -> None:
    layers(folder, 3)
    for number in range(size):
        project(folder / f"p{number}", [node(0, [])], extends="../../v2")


def bad_siblings(folder: Path, size: int) -> None:
    for number in range(size):
        bad_values(folder / f"p{number}", 3)
    bad_values(folder, 3)


def chain(folder: Path, size: int, **more: Any) -> None:
    project(folder, [node(n, [n - 1] if n else []) for n in range(size)], **more)


def anchored(folder: Path, size: int) -> None:
    chain(folder, size)
    spec = folder / "agent.spec.md"
    first, *rest = spec.read_text().split('"with": {}')
    spec.write_text(first + '"with": &none {}' + '"with": *none '.join(rest))


def new_parent(folder: Path, size: int) -> None:
    """A chain on a parent whose next version renames the action of every node."""
    for place, version, name in (("old/v", "1.0.0", "act"), ("v", "2.0.0", "work")):
        action = {"id": name, "input": ANY, "output": FLAG}
        package(folder.parent / place, "horizontal@1.0.0", version, actions=[action])
    steps = [{"do": "rename", "field": "actions[act]", "to": "work"}]
    (migrations := folder.parent / "v/migrations").mkdir()
    (migrations / "1-to-2.yaml").write_text(json.dumps({"format": 1, "steps": steps}))
    chain(folder, size, extends="../v", actions=[{"id": "act"}])


def one_resource(folder: Path, size: int) -> None:
    shared = {"reads": ["tally"], "writes": ["tally"]}
    tally = {"id": "tally", "scope": "worker", "schema": ANY, "mutable": True}
    nodes = [node(n, [n - 1] if n else [], **shared) for n in range(size)]
    project(folder, nodes, resources=[tally])


def fan_out(folder: Path, size: int) -> None:
    middle = [node(n, [0]) for n in range(1, size)]
    project(folder, [node(0, []), *middle, node(size, list(range(1, size)))])


def for_each(folder: Path, size: int) -> None:
    rows = {"type": "array", "items": ANY, "maxItems": size}
    given = {"type": "object", "required": ["rows"], "properties": {"rows": rows}}
    each = {"for_each": {"in": "trigger.rows", "as": "row", "max": size}, "with": "row"}
    project(folder, [node(0, []) | each], triggers=[{"id": "ask", "kind": "chat", "input": given}])
    feed(folder, {"rows": [{"id": n, "text": "word " * 15} for n in range(size)]})


def branches(folder: Path, size: int) -> None:
    """Each pair forks from the first of the pair before."""

    def arm(number: int) -> Fields:
        fork = max((number - 1) // 2 * 2 - 1, 0)
        return node(number, [fork], when={"path": f"step_{fork}.go", "in": [number % 2 == 1]})

    project(folder, [node(0, []), *map(arm, range(1, size))])


def typed(folder: Path, gives: Fields, takes: Fields, definitions: Fields | None = None) -> None:
    trigger = {"id": "ask", "kind": "chat", "input": "types.json#/$defs/Given"}
    action = {"id": "act", "input": "types.json#/$defs/Taken", "output": FLAG}
    project(folder, [node(0, []) | {"with": "trigger"}], triggers=[trigger], actions=[action])
    every = {"Given": gives, "Taken": takes, **(definitions or {})}
    (folder / "types.json").write_text(json.dumps({"$defs": every}, indent=1))


def big_schema(folder: Path, size: int) -> None:
    def record(most: int) -> Fields:
        fields = {f"f{n}": {"type": "integer", "maximum": most + n} for n in range(size)}
        return {"type": "object", "required": list(fields), "properties": fields}

    typed(folder, record(0), record(1))
    feed(folder, {f"f{n}": n for n in range(size)})


def recursive_schema(folder: Path, size: int) -> None:
    def ring(name: str, most: int) -> Fields:
        def link(n: int) -> Fields:
            onward = {"$ref": f"#/$defs/{name}{(n + 1) % size}"}
            fields = {"n": {"type": "integer", "maximum": most}, "next": onward}
            return {"type": "object", "properties": fields}

        return {f"{name}{n}": link(n) for n in range(size)}

    typed(folder, {"$ref": "#/$defs/A0"}, {"$ref": "#/$defs/B0"}, ring("A", 1) | ring("B", 2))
    feed(folder, {"n": 1, "next": {"n": 1, "next": {}}})


def union(folder: Path, size: int) -> None:
    def arms(most: int) -> Fields:
        def arm(n: int) -> Fields:
            fields = {"tag": {"const": f"t{n}"}, "n": {"type": "integer", "maximum": most}}
            return {"type": "object", "required": ["tag", "n"], "properties": fields}

        return {"oneOf": [arm(n) for n in range(size)]}

    typed(folder, arms(1), arms(2))
    feed(folder, {"tag": f"t{size - 1}", "n": 1})


def records(folder: Path, size: int, revision: int = 0) -> None:
    """Actions, tools and criteria. A revision changes each type and test, and adds the tools."""
    each, tools = range(size), range(size if revision else 0)
    actions = [{"id": f"a{n}", "input": ANY, "output": f"types.json#/$defs/T{n}"} for n in each]
    nodes = [node(n + 1, [n] * revision, action=f"a{n}") for n in each]
    nodes += [call(n, []) for n in tools]
    criteria = [{"id": f"c{n}", **PROMISE, "scenario": f"s{n}.json", **JUDGED} for n in each]
    project(
        folder,
        [node(0, []), *nodes],
        actions=[{"id": "act", "input": ANY, "output": FLAG}, *actions],
        tools=[tool(n) for n in tools],
        acceptance=[ENDS, *criteria],
    )
    bind(folder, actions={f"a{n}": f"work.py:act_{n}" for n in each})
    (folder / "work.py").write_text(CODE + "".join(f"act_{n} = act\n" for n in each))
    types = {f"T{n}": ANY | {"properties": {"n": {"maximum": n + revision}}} for n in each}
    (folder / "types.json").write_text(json.dumps({"$defs": types}, indent=1))
    for n in each:
        (folder / f"s{n}.json").write_text(json.dumps({"input": {"n": n + revision}}))


def misnamed(folder: Path, size: int) -> None:
    """Each type and scenario has a name that is one letter off."""
    records(folder, size)
    (folder / "types.json").write_text((folder / "types.json").read_text().replace('"T', '"U'))
    for n in range(size):
        (folder / f"s{n}.json").rename(folder / f"z{n}.json")


def checkpoints(folder: Path, size: int) -> None:
    """A chain in which each checkpoint has a reviewer and an irreversible tool of its own."""

    def pair(n: int) -> list[Fields]:
        own: Fields = {"id": f"ask_{n}", "kind": "human_checkpoint", "reviewer": f"r{n}"}
        own |= {"expiry": "1d", "covers": [f"t{n}"]}
        return [own | {"depends_on": [f"call_{n - 1}" if n else "step_0"]}, call(n, [f"ask_{n}"])]

    each = range(size // 2)
    once = [{"path": f"tools.t{n}.committed", "op": "lte", "value": 1} for n in each]
    project(
        folder,
        [node(0, []), *(one for n in each for one in pair(n))],
        tools=[tool(n, effect="irreversible", approval="required") for n in each],
        reviewers=[{"id": f"r{n}", "members": [{"identity": "o"}]} for n in each],
        acceptance=[ENDS | {"assert": {"language": "af-trace/1", "all": once}}],
    )
    (folder / "send.py").write_text(CODE)
    bind(folder, tools={f"t{n}": {"function": "send.py:act"} for n in each})
    bind(folder, reviewers={f"r{n}": {"notify": "console"} for n in each})


def patches(folder: Path, size: int) -> None:
    """A child that makes a chain of its parent's nodes, and replaces each setting."""
    settings = {f"s{n}": n for n in range(size)}
    inherited: Fields = {"settings": settings, "overridable": [f"settings.{s}" for s in settings]}
    inherited["graph"] = {"nodes": [node(n, []) for n in range(size)]}
    package(folder.parent / "v", "horizontal@1.0.0", **inherited)
    own = [{"id": f"step_{n}", "depends_on": [f"step_{n - 1}"]} for n in range(1, size)]
    nodes = [*own, node(size, [size - 1])]
    project(folder, nodes, extends="../v", settings=dict.fromkeys(settings, 0))


def selectors(folder: Path, size: int) -> None:
    """Each node reads another field of one big schema."""
    big_schema(folder, size)
    trigger = {"id": "ask", "kind": "chat", "input": "types.json#/$defs/Given"}
    nodes = [node(n, []) | {"with": {"value": f"trigger.f{n}"}} for n in range(size)]
    project(folder, nodes, triggers=[trigger])
    feed(folder, {f"f{n}": n for n in range(size)})


def unknown_fields(folder: Path, size: int) -> None:
    selectors(folder, size)
    (folder / "types.json").write_text((folder / "types.json").read_text().replace('"f', '"g'))


def cycle(folder: Path, size: int) -> None:
    project(folder, [node(n, [(n + 1) % size]) for n in range(size)])


def fixture(folder: Path, size: int) -> None:
    project(folder, [node(0, []) | {"with": "trigger"}])
    feed(folder, {"rows": [{"id": n, "text": "word " * 15} for n in range(size // 100)]})


def citations(folder: Path, size: int) -> None:
    body = "".join(f"Rule {n} rests on [this](policy#rule-{n}).\n\n" for n in range(size))
    project(folder, [node(0, [])], body)
    (folder / "knowledge").mkdir()
    (folder / "knowledge/policy.md").write_text("".join(f"## Rule {n}\n\n" for n in range(size)))


def unknown_citations(folder: Path, size: int) -> None:
    citations(folder, size)
    page = folder / "knowledge/policy.md"
    page.write_text(page.read_text().replace("Rule", "Rude"))


def bad_values(folder: Path, size: int) -> None:
    project(folder, [node(n, [], join="either") for n in range(size)])


def unknown_names(folder: Path, size: int) -> None:
    project(folder, [node(n, []) | {"depends_on": [f"setp_{n}"]} for n in range(size)])


def ignored_folder(folder: Path, size: int) -> None:
    project(folder, [node(0, [])])
    (folder / ".gitignore").write_text("/data\n")
    for number in range(size):
        (folder / f"data/{number % 100}/{number}").mkdir(parents=True)


class Shape(NamedTuple):
    fill: Callable[[Path, int], None]
    size: int
    """The large one. The small one is a tenth of it."""
    commands: tuple[str, ...] = ()
    """Those that only this shape has work for."""
    has_errors: bool = False
    is_run: bool = False
    """Whether its size reaches the worker."""
    is_evaluated: bool = False
    """Whether its eval suite is timed too, which takes seconds at any size."""
    revise: Callable[[Path, int], None] | None = None
    """What is changed after an approval, where that is more than one sentence."""

    def scaled(self, factor: float) -> "Shape":
        return self._replace(size=max(30, int(self.size * factor)))


DECIDING = (
    "decide ../case --defaults --sample ../input.json",
    "approve ../case --data-statement --yes",
    "decide ../case --defaults",
)
SHAPES = (
    Shape(layers, 30, ("new ../new --extends ../v2 --owner o", "package ../v2 --sample . --first")),
    Shape(siblings, 1000),
    Shape(bad_siblings, 1000, has_errors=True),
    Shape(chain, 5000, is_run=True, is_evaluated=True),
    Shape(anchored, 5000),
    Shape(new_parent, 5000, ("migrate --check --from ../old/v",), has_errors=True),
    Shape(one_resource, 5000),
    Shape(fan_out, 5000, is_run=True),
    Shape(for_each, 5000, is_run=True),
    Shape(branches, 5000, is_run=True),
    Shape(big_schema, 10_000, DECIDING, is_run=True, is_evaluated=True),
    Shape(recursive_schema, 1000, is_run=True, is_evaluated=True),
    Shape(union, 200, is_run=True),
    Shape(records, 2000, revise=partial(records, revision=1)),
    Shape(checkpoints, 5000),
    Shape(patches, 5000),
    Shape(selectors, 5000),
    Shape(fixture, 10_000_000, is_run=True, is_evaluated=True),
    Shape(citations, 10_000),
    Shape(unknown_citations, 5000, has_errors=True),
    Shape(bad_values, 5000, has_errors=True),
    Shape(unknown_names, 5000, has_errors=True),
    Shape(unknown_fields, 5000, has_errors=True),
    Shape(misnamed, 2500, has_errors=True),
    Shape(cycle, 5000, has_errors=True),
    Shape(ignored_folder, 20_000, ("explain unknown-name", "completions bash", "install opencode")),
)
