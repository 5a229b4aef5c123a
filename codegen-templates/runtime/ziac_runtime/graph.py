"""The nodes that a run passes through. A conversation is a graph of one or two nodes."""

from collections.abc import Iterable
from functools import cached_property
from graphlib import TopologicalSorter

from .contract import Contract, Node
from .schema import Schema
from .state import EVERY_NODE
from .values import Json

_VERDICT: Schema = {
    "title": "Verdict",
    "type": "object",
    "required": ["passed"],
    "properties": {"passed": {"type": "boolean"}, "reason": {"type": "string"}},
}
_CONVERSATION_REVIEW_EXPIRY = "7d"


class Graph:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        declared = contract.spec.graph
        self.is_conversation = declared is None
        by_id = {n.id: n for n in (declared.nodes if declared else _conversation(contract))}
        order = TopologicalSorter({node.id: node.depends_on for node in by_id.values()})
        self.nodes = {name: by_id[name] for name in order.static_order()}
        """Dependencies come before the nodes that need them."""
        self.dependents: dict[str, list[str]] = {name: [] for name in self.nodes}
        self.awaited: dict[str, list[str]] = {name: [] for name in self.nodes}
        """Each node's dependencies, with the one that is likely to finish last in front."""
        for node in self.nodes.values():
            for name in node.depends_on:
                self.dependents[name].append(node.id)
        for name in reversed(self.nodes):
            for dependent in self.dependents[name]:
                self.awaited[dependent].append(name)
        self.dependents[EVERY_NODE] = list(self.nodes)

    def upstream(self, *names: str) -> set[str]:
        return _reached(names, self.awaited)

    def downstream(self, *names: str) -> list[Node]:
        below = _reached(names, self.dependents)
        return [node for node in self.nodes.values() if node.id in below]

    @cached_property
    def result_mapping(self) -> str | dict[str, Json]:
        """Where the result comes from, in the form of a `with`."""
        declared = self._contract.spec.graph
        if declared is None:
            return next(iter(self.nodes))
        if declared.result is not None:
            return declared.result
        last = [name for name in self.nodes if not self.dependents[name]]
        return last.pop() if len(last) == 1 else {}

    def is_checker(self, node: Node) -> bool:
        """Whether the node's output is a verdict. A checkpoint's verdict is its decision."""
        loop = self._contract.spec.loop
        if loop is None or node.kind == "human_checkpoint" or loop.checker.kind == "human":
            return False
        if loop.checker.kind == "model":
            return node.role == loop.checker.role
        return node.action == loop.checker.action

    def signature(self, node: Node) -> tuple[Schema, Schema]:
        if node.action:
            action = self._contract.actions[node.action]
            return action.input, action.output
        if node.tool:
            tool = self._contract.tools[node.tool]
            return tool.input, tool.output
        return node.input, node.output

    def tools(self, node: Node, role: str | None) -> list[str]:
        """The allowlist of one task. In a conversation it follows the role's permissions."""
        if not self.is_conversation or role is None:
            return node.tools
        held = set(self._contract.roles[role].permissions)
        return [
            tool.name
            for tool in self._contract.spec.tools
            if held.issuperset(tool.permissions)
            and (tool.effect == "read" or not self.is_checker(node))
        ]

    def footprint(self, node: Node, role: str | None) -> tuple[set[str], set[str]]:
        """What a task may read and write, itself or through its tools."""
        tools = [self._contract.tools[name] for name in self.tools(node, role)]
        reads = set(node.reads).union(*(tool.reads for tool in tools))
        return reads, set(node.writes).union(*(tool.writes for tool in tools))

    def handoffs(self, node: Node, role: str | None) -> list[str]:
        if not self.is_conversation or role is None or self.is_checker(node):
            return []
        return self._contract.roles[role].handoffs


def _reached(starts: Iterable[str], edges: dict[str, list[str]]) -> set[str]:
    found, pending = set[str](), list(starts)
    while pending:
        new = set(edges.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def _conversation(contract: Contract) -> list[Node]:
    checker = contract.spec.loop.checker if contract.spec.loop else None
    makers = (role.id for role in contract.spec.roles if not checker or role.id != checker.role)
    entry = contract.spec.entry or next(makers)
    nodes = [Node(id=entry, kind="agent", role=entry)]
    if checker is not None:
        fields: dict[str, Json] = {
            "deterministic": {"kind": "deterministic", "action": checker.action},
            "model": {"kind": "agent", "role": checker.role, "output": _VERDICT},
            "human": {
                "kind": "human_checkpoint",
                "reviewer": checker.reviewer,
                "expiry": _CONVERSATION_REVIEW_EXPIRY,
            },
        }[checker.kind]
        name = checker.action or checker.role or checker.reviewer
        name = f"{name}-check" if name == entry else name
        nodes.append(
            Node.model_validate(fields | {"id": name, "depends_on": [entry], "with": entry})
        )
    return nodes
