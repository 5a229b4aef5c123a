"""Sorts what a run has produced into what a reviewer weighs: checks, sources and the work."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..contract import Node
from ..schema import Schema
from ..state import Approval, Run
from ..values import Json, equal, is_object, leaves
from ..worker import Worker
from .display import Shown

_SOURCE_ROWS = 200


class Check(NamedTuple):
    node: str
    by: str
    passed: bool
    findings: Shown


class Source(NamedTuple):
    name: str
    origins: list[str]
    asked: Shown | None
    """What the model asked of a tool."""
    found: Shown


@dataclass
class Evidence:
    checks: list[Check] = field(default_factory=list[Check])
    earlier_checks: list[Check] = field(default_factory=list[Check])
    sources: list[Source] = field(default_factory=list[Source])
    work: list[tuple[str, bool, Shown]] = field(default_factory=list[tuple[str, bool, Shown]])
    """Each step's output, and whether a model wrote it."""
    cited: set[str] = field(default_factory=set[str])
    """The texts in the models' outputs, among which are the ids of the sources they name."""


def gather(worker: Worker, run: Run, events: list[Json], approval: Approval | None) -> Evidence:
    """What came before the request, or with none, all that there is."""
    graph, types, found = worker.graph, worker.contract.types, Evidence()
    names = graph.nodes.keys() & run.nodes.keys()
    calls = approval.calls if approval else []
    if approval:
        names &= graph.upstream(approval.node) | {approval.node}
    for node in (node for node in graph.nodes.values() if node.id in names):
        state = run.nodes[node.id]
        history = [entry for task in run.tasks if task.node == node.id for entry in task.history]
        if not graph.is_checker(node):
            found.sources += _lookups(worker, [*state.history, *history])
        if state.status != "completed" or node.kind == "human_checkpoint":
            continue
        schema: Schema = graph.signature(node)[1]
        output = Shown(state.output, {"items": schema} if node.for_each else schema, types)
        if node.role and not graph.is_checker(node):
            found.cited.update(each for each in leaves(state.output) if isinstance(each, str))
        if graph.is_checker(node):
            found.checks.append(_check(worker, node.id, state.output))
        elif origins := _origins(worker, node):
            found.sources.append(Source(node.id, origins, None, output._replace(most=_SOURCE_ROWS)))
        elif not any(equal(state.output, call.input) for call in calls):
            found.work.append((node.id, node.role is not None, output))
    failed = [event for event in events if event["type"] == "check_failed"]
    failed = failed[: len(failed) - len(run.failed_checks)]
    found.earlier_checks = [_check(worker, event["node"], event["verdict"]) for event in failed]
    found.work.reverse()
    return found


def _check(worker: Worker, name: str, verdict: Json) -> Check:
    node = worker.graph.nodes.get(name)
    by = {"agent": "a second AI", "deterministic": "fixed rules"}.get(node.kind if node else "")
    fields: dict[str, Json] = verdict if is_object(verdict) else {}
    findings = {n: v for n, v in fields.items() if n != "passed" and v not in (None, "", [], {})}
    schema = worker.graph.signature(node)[1] if node else True
    shown = Shown(findings, schema, worker.contract.types)
    return Check(name, by or "a person", fields.get("passed") is True, shown)


def _origins(worker: Worker, node: Node) -> list[str]:
    """Where a step of plain code fetched its output from, if it did."""
    if node.role:
        return []
    tools = worker.contract.tools
    return node.reads or [name for name in node.tools if tools[name].effect == "read"]


def _lookups(worker: Worker, history: list[Json]) -> Iterator[Source]:
    types = worker.contract.types
    for entry in history:
        tool = worker.contract.tools.get(entry.get("tool"))
        if tool and tool.effect == "read" and "result" in entry:
            asked = Shown(entry["args"], tool.input, types)
            told = Shown(entry["result"], tool.output, types, _SOURCE_ROWS)
            yield Source(tool.name, tool.reads, asked, told)
