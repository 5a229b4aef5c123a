"""Writes the parts of a generated project."""

import json
from pathlib import Path
from typing import Any

Fields = dict[str, Any]

RECORDS = ("nodes", "resources", "invariants", "acceptance", "actions", "tools", "reviewers")
ANY = {"type": "object"}
FLAG = {"type": "object", "required": ["go"], "properties": {"go": {"type": "boolean"}}}
PROMISE = {"statement": "It completes.", "priority": "must", "owner": "o"}
COMPLETED = {"path": "status", "op": "eq", "value": "completed"}
JUDGED = {"oracle": "trace", "assert": {"language": "af-trace/1", "all": [COMPLETED]}}
ENDS = {"id": "ends", **PROMISE, "scenario": "scenario.json", **JUDGED}
CODE = """\
from typing import Any


def act(value: Any, context: Any) -> Any:
    return {"go": True}
"""


def write(folder: Path, fields: Fields, body: str = "") -> None:
    """One line for each field and record, as a person would have it."""

    def lines(name: str, value: Any, indent: str) -> list[str]:
        if name == "graph":
            return ["graph:", *lines("nodes", value["nodes"], "  ")]
        if value and name in RECORDS:
            return [f"{indent}{name}:", *(f"{indent}  - {json.dumps(each)}" for each in value)]
        return [f"{indent}{name}: {json.dumps(value)}"]

    front = (line for name, value in fields.items() for line in lines(name, value, ""))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "agent.spec.md").write_text("\n".join(["---", *front, "---", body]))


def node(number: int, after: list[int], **more: Any) -> Fields:
    own: Fields = {"id": f"step_{number}", "kind": "deterministic", "action": "act", "with": {}}
    return own | {"depends_on": [f"step_{each}" for each in after]} | more


def tool(number: int, **more: Any) -> Fields:
    own: Fields = {"name": f"t{number}", "effect": "read", "approval": "none", "auth": "none"}
    own |= {"input": ANY, "output": FLAG, "permissions": [], "reads": [], "writes": []}
    return own | more


def call(number: int, after: list[str]) -> Fields:
    """A node that uses the tool of its number."""
    own: Fields = {"id": f"call_{number}", "kind": "deterministic", "tool": f"t{number}"}
    return own | {"with": {}, "depends_on": after}


def project(folder: Path, nodes: list[Fields], body: str = "", **more: Any) -> None:
    enforced = {"enforcement": {"kind": "code", "binding": "act"}, "validation": ["ends"]}
    fields: Fields = {"af_spec": 1, "kind": "project", "name": "wide", "owner": "o"}
    fields |= {"extends": "horizontal@1.0.0", "mode": 2, "level": "assistant", "shape": "pipeline"}
    fields["decisions"] = [
        {"id": "agent_problem", "answer": True, "cite": "deciding#agent-problem"}
    ]
    fields["triggers"] = [{"id": "ask", "kind": "chat", "input": ANY}]
    fields["actions"] = [{"id": "act", "input": ANY, "output": FLAG}]
    fields["graph"] = {"nodes": nodes}
    fields["invariants"] = [{"id": "holds", **PROMISE, **enforced}]
    fields["acceptance"] = [ENDS]
    fields |= more
    write(folder, fields, body)
    feed(folder, {})
    (folder / "work.py").write_text(CODE)
    stores = {each["id"]: {"store": "sqlite:own.db"} for each in more.get("resources", [])}
    actions = {each["id"]: "work.py:act" for each in fields["actions"]}
    tools = {each["name"]: {"function": "work.py:act"} for each in more.get("tools", [])}
    bindings = {"actions": actions, "tools": tools, "resources": stores}
    config = {"target": "host-plugin/claude-code", "bindings": bindings}
    (folder / "local.build.yaml").write_text(json.dumps(config))


def bind(folder: Path, **sections: Fields) -> None:
    """Adds to the bindings that `project` wrote."""
    config = json.loads((path := folder / "local.build.yaml").read_text())
    for name, entries in sections.items():
        config["bindings"][name] = config["bindings"].get(name, {}) | entries
    path.write_text(json.dumps(config))


def feed(folder: Path, value: Fields) -> None:
    """What a run is given, in a scenario and by itself."""
    (folder / "scenario.json").write_text(json.dumps({"input": value}))
    (folder.parent / "input.json").write_text(json.dumps(value))


def package(folder: Path, parent: str, version: str = "1.0.0", **more: Any) -> None:
    own = {"id": folder.name, "version": version, "approval_status": "approved"}
    fields = {"af_spec": 1, "kind": "vertical", "owner": "o", "extends": parent, "package": own}
    write(folder, fields | more)
