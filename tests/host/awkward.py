"""A worker with awkward text in every text field, and an awkward name in every kind of id."""

import itertools
import json
import keyword

from harness import ROOT, ZIAC, installer_environment, run

MARK = "zq7"
LINE = (
    f"{MARK} \"a\" 'b' {{c}} {{{{ 7*7 }}}} ${{{{ secrets.X }}}} $(id) `d` \\n \\ %s {{env:HOME}} "
    f"</script><{MARK}> &lt; # --> ]]>"
)
TEXT = f'{LINE}\n---\n"""\r\n```\n\\'
PERSON = f"{TEXT}@example.org"

# Each is at once a node, role, tool, action, resource, trigger, reviewer, criterion and type.
IDS = [
    *("class", "grader", "none", "json", "items", "submit", "a-b"),
    *("import", "true", "null", "str", "self", "copy", "schema", "model_config", "field", "any"),
    *("keys", "get", "constructor", "models", "main", "worker", "work", "readme", "scheduler"),
    *("heartbeat", "call_tool", "start_run", "get_status", "bash", "read", "task", "plan", "new"),
    *("status", "error", "input", "value", "inbox", "select", "a--b", "a_b-", "ab", "n" * 61),
]
PROPERTIES = [
    *keyword.kwlist,
    *keyword.softkwlist,
    *("json", "schema", "copy", "str", "int", "list", "dict", "self", "cls", "Field", "Record"),
    *("model_config", "model_fields", "model_dump", "conforms_to", "items", "keys", "values"),
    *("get", "_x", "__class__", "constructor", "a-b", "a_b", "A_B", "aB", "a b", "class_", "1", ""),
    *("$ref", "$defs", "type", "properties", "token", "form_token", "é", "p" * 40, "p" * 41, TEXT),
]
# No two values are equal, so a name that is taken for another shows.
RECORD = {name: str(place) for place, name in enumerate(PROPERTIES)} | {TEXT: TEXT, "id": "one"}
TYPE = "types.json#/$defs/Record"

CODE = """\
import models
import ziac_runtime


def echo(value: models.Record, context: ziac_runtime.Context) -> models.Record:
    return value


def send(value: models.Record, context: ziac_runtime.Context) -> models.Record:
    context.write("sent", value)
    return value
"""
# A configuration's target, provider and scheduler.
CONFIGS = {
    "local": ("host-plugin/claude-code", "anthropic", "builtin"),
    "ci": ("host-plugin/claude-code", "anthropic", "github-actions"),
    "routines": ("host-plugin/claude-code", "anthropic", "claude-code-routines"),
    "codex": ("host-plugin/codex", "openai", "builtin"),
    "opencode": ("host-plugin/opencode", "openai", "builtin"),
    "sdk": ("openai-agents-sdk", "openai", "builtin"),
    "cowork": ("host-plugin/claude-cowork", "anthropic", "host"),
    "chatgpt-work": ("host-plugin/chatgpt-work", "openai", "host"),
    "managed": ("claude-managed-agents", "anthropic", "host"),
    "workspace": ("chatgpt-workspace-agent", "openai", "builtin"),
}
MANIFEST = {
    **dict.fromkeys(["title", "icon", "blurb", "area", "team"], LINE),
    **dict.fromkeys(["about", "earning"], TEXT),
    **{"tags": [TEXT], "links": [TEXT, f"https://example.org/{TEXT}"], "status": "partial"},
    "license": {"tier": "personal", "reason": TEXT},
}


def types(ids):
    def record(title, properties, required):
        said = {"title": title, "description": TEXT, "type": "object", "required": required}
        return said | {"properties": properties, "additionalProperties": False}

    named = {id: record(id, {id: {"enum": [TEXT, id]}}, [id]) for id in ids}
    named["Text"] = record(TEXT, {"const": {"const": TEXT}}, [])
    optional = {f"{name}?": {"$ref": f"#/$defs/{name}"} for name in named}
    texts = {name: {"type": "string"} for name in RECORD}
    texts[TEXT] |= {"description": TEXT, "examples": [TEXT]}
    whole = record("Record", texts | optional, list(RECORD))
    return {"$defs": named | {"Record": whole}}


def spec(name, ids):
    first, typed = ids[0], {"input": TYPE, "output": TYPE}
    owned = {"statement": TEXT, "priority": "must", "owner": TEXT}
    tool = typed | {"description": TEXT, "auth": "none", "permissions": [TEXT], "writes": []}
    reading = tool | {"effect": "read", "approval": "none"}
    untyped = dict.fromkeys(typed, {"type": "object"})
    sending = tool | {"effect": "irreversible", "approval": "required", "permissions": [LINE]}
    event = {"input": TYPE, "source": TEXT, "dedup_key": "id", "overlap": "forbid"}
    clock = {"id": "clock", "kind": "schedule", "cron": "0 0 1 1 *", "timezone": "UTC"}
    clock |= {"misfire": "skip", "overlap": "forbid", "dedup_scope": "logical_period"}
    clock["each"] = {"action": "due", "key": "id", "max": 1}
    # Tasks are slow, so the first two ids alone are agent nodes. The first calls every tool.
    nodes = [typed | {"id": id, "kind": "agent", "role": id} for id in ids[:2]]
    nodes[0]["tools"] = ids
    nodes += [{"id": id, "kind": "deterministic", "action": id} for id in ids[2:]]
    nodes += [{"id": f"do-{id}", "kind": "deterministic", "action": id} for id in ids[:2]]
    nodes[0] |= {"depends_on": [], "with": "trigger"}
    for earlier, node in itertools.pairwise(nodes):
        node |= {"depends_on": [earlier["id"]], "with": earlier["id"]}
    last = nodes[-1]["id"]
    fields = {key: f"{last}[{json.dumps(key)}]" for key in RECORD}
    fields |= {TEXT: f"settings[{json.dumps(TEXT)}]", "": {"value": RECORD[""]}}
    review = {"id": "review", "kind": "human_checkpoint", "reviewer": first, "expiry": "2d"}
    send = {"id": "send", "kind": "deterministic", "tool": "send", "with": fields}
    nodes += [
        review | {"covers": ["send"], "depends_on": [last]},
        send | {"depends_on": ["review"]},
    ]
    facts = {
        "status": "completed",
        "tools.send.committed": 1,
        f"result[{json.dumps(TEXT)}].id": "one",
    }
    facts |= {f"tools.{id}.requested": 1 for id in ids}
    facts |= {f"nodes.{id}.status": "completed" for id in ids}
    held = [{"path": path, "op": "eq", "value": value} for path, value in facts.items()]
    criterion = owned | {"scenario": "case.json"}
    exact = criterion | {"oracle": "exact", "expected": "record.json"}
    traced = {"id": "sent", "oracle": "trace", "assert": {"language": "af-trace/1", "all": held}}
    return {
        **{"af_spec": 1, "kind": "project", "name": name, "description": LINE, "owner": PERSON},
        **{"extends": "../parent", "mode": 2, "level": "rostered_worker", "shape": "pipeline"},
        "decisions": [
            {"id": "agent_problem", "answer": True, "cite": "deciding#agent-problem"},
            {"id": first, "question": TEXT, "answer": TEXT, "rejected": [TEXT], "owner": TEXT},
        ],
        "identity": dict.fromkeys(["display_name", "role", "escalation"], TEXT)
        | {key: [TEXT] for key in ("limits", "sources", "channels")},
        "settings": {key: value for key, value in RECORD.items() if key},
        "reviewers": [{"id": id, "members": [{"identity": PERSON}]} for id in ids],
        "resources": [
            {"id": id, "scope": "worker", "schema": True, "mutable": True}
            for id in [*ids, "sent", "spine"]
        ],
        "tools": [
            reading | {"name": first, "reads": [first]},
            *(reading | untyped | {"name": id, "reads": [id]} for id in ids[1:]),
            sending | {"name": "send", "reads": [], "writes": ["sent"], "operation_key": "id"},
            reading | {"name": "skill", "reads": [], "kind": "skill", "format_version": TEXT},
            reading | {"name": "mcp", "reads": [], "kind": "mcp", "protocol_version": "2025-11-25"},
        ],
        "roles": [{"id": id, "instructions": "role.md", "permissions": [TEXT]} for id in ids],
        "actions": [
            *(typed | {"id": id} for id in ids),
            {"id": "due", "input": True, "output": {"type": "array", "items": {"$ref": TYPE}}},
        ],
        "triggers": [
            {"id": "chat", "kind": "chat", "input": TYPE},
            clock,
            *(event | {"id": id, "kind": "webhook"} for id in ids),
        ],
        "graph": {"nodes": nodes, "result": {TEXT: "send"} | {id: id for id in ids}},
        "loop": {
            "spine": "spine",
            "checker": {"kind": "human", "reviewer": first, "criteria": ids, "permissions": [TEXT]},
            "stop": {"max_iterations": 2, "no_progress_after": 2, "on_failure": "fail"}
            | {"progress": first},
            "isolation": "exclusive_workspace",
        },
        "invariants": [
            owned | {"id": id, "enforcement": {"kind": "code", "binding": id}, "validation": [id]}
            for id in ids
        ],
        "acceptance": [
            criterion | traced,
            *(exact | {"id": id, "actual": f"result.{id}"} for id in ids[1:]),
            exact | {"id": first, "actual": f"result[{json.dumps(TEXT)}]"},
        ],
        "manifest": MANIFEST,
    }


def configuration(config, ids, url):
    target, provider, scheduler = CONFIGS[config]
    clock = {"scheduler": scheduler}
    if config == "routines":
        counts = {"runs_per_day": 100, "shared_demand": 1, "retry_allowance": 1}
        clock["capacity"] = counts | {"overage": "skip", "evidence": TEXT}
    echo = {"function": "class.py:echo"}
    place = {"component": TEXT, "provider": TEXT, "evidence": TEXT, "retention": TEXT}
    place |= {"category": "business_storage", "location": "unknown", "data_classes": [TEXT]}
    return {
        "target": target,
        **({} if config in ("local", "codex", "opencode", "sdk") else {"service_url": url}),
        "allow_preview": True,
        "language_profile": TEXT,
        "models": dict.fromkeys(ids, {"provider": provider, "model": LINE}),
        "model_diversity": {"roles": ids[:1], "reason": TEXT},
        "bindings": {
            "actions": dict.fromkeys(ids, "class.py:echo") | {"due": "json.py:due"},
            "tools": dict.fromkeys([*ids, "skill"], echo)
            | {"send": {"function": "class.py:send", "test": "class.py:echo", "secrets": [TEXT]}}
            | {"mcp": {"command": ["true", TEXT]}},
            "resources": {
                id: {"store": "sqlite:state.db", "partition": f"{id} {TEXT}"}
                for id in [*ids, "sent", "spine"]
            },
            "triggers": {"clock": clock}
            | {id: {"endpoint": f"/on/{id}", "secrets": [TEXT]} for id in ids},
            "isolation": {"environment": "process", "evidence": TEXT},
            "reviewers": {ids[0]: {"notify": "console", "members": [{"identity": PERSON}]}},
        },
        "data_inventory": [place],
        "secrets": {TEXT: "env:SEND_KEY"},
    }


class Awkward:
    def __init__(self, folder, ids, name="class", configs=CONFIGS, url="https://example.org/mcp"):
        self.folder = folder / "w"
        package = {"id": name, "version": "1.0.0", "approval_status": "approved"}
        package |= dict.fromkeys(
            ["sources", "applicability", "dependencies", "compatibility"], TEXT
        )
        parent = {"af_spec": 1, "kind": "customer", "owner": TEXT, "extends": "horizontal@1.0.0"}
        approves = ["spec", "build", "fixtures", "data_flows"]
        parent["reviewers"] = [{"id": ids[0], "approves": approves}]
        parent["reviewers"][0]["members"] = [{"identity": PERSON}]
        self.specs = [parent | {"package": package, "manifest": MANIFEST}, spec(name, ids)]
        if set(configs) <= {"sdk", "managed"}:
            self.specs[1] |= {"delegation": [{"id": ids[0], "permissions": [TEXT]}]}
        self.configs = {config: configuration(config, ids, url) for config in configs}
        calls, output = [{"call": id, "args": RECORD} for id in ids], {"output": RECORD}
        script = {ids[0]: [*calls, output], ids[1]: [output]}
        duty = {"who": TEXT, "party": "customer"}
        duties = [
            "installer",
            "operator",
            "billing",
            "credentials",
            "backups",
            "approver",
            "incidents",
        ]
        files = {
            "parent/agent.spec.md": f"---\n{json.dumps(self.specs[0])}\n---\n",
            "w/agent.spec.md": f"---\n{json.dumps(self.specs[1], indent=1)}\n---\n{TEXT}",
            **{f"w/{config}.build.yaml": it for config, it in self.configs.items()},
            "w/types.json": types(ids),
            "w/record.json": RECORD,
            "w/case.json": {"input": RECORD, "script": script, "reviews": {"review": "approve"}},
            "w/role.md": "Call your tool with the input, and submit what it gives.\n",
            "w/class.py": CODE,
            "w/json.py": "def due(value: object, context: object) -> list[str]:\n    return []\n",
            "w/handover.yaml": {
                "format": 1,
                "duties": dict.fromkeys(duties, duty),
                "charges": [{"what": TEXT, "amount": TEXT, "paid_by": "customer"}],
                "development": {"host": TEXT, "providers": [TEXT], "sent": [TEXT]}
                | {"retention": TEXT},
            },
        }
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content, indent=1)
            (folder / path).write_text(text, encoding="utf-8")

    def ziac(self, *arguments, status=0, env=None):
        env = env or installer_environment()
        return run(ZIAC, *arguments, status=status, cwd=self.folder, env=env).stdout

    def approve(self):
        self.ziac("lock")
        self.ziac("approve", "--as", PERSON, "--yes")
        return self

    def build(self, config, *flags):
        self.ziac("build", "--config", config, *flags)
        return self.folder / "dist" / config


def unspoiled_fields(grammar, documents):
    """The fields and keys that may hold any text by the published schema, and hold plain text."""

    def places(schema, place):
        if schema.get("$ref", "").rpartition("/")[2] in ("text", "line"):
            yield place
        inner = dict(schema.get("properties", {}))
        inner["*"] = schema.get("items") or schema.get("additionalProperties")
        inner["KEY"] = schema.get("propertyNames")
        for key, each in inner.items():
            yield from places(each, f"{place}.{key}") if isinstance(each, dict) else ()
        for each in (each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, [])):
            yield from places(each, place)

    schema = json.loads((ROOT / f"grammar/{grammar}.schema.json").read_text())
    found = (it for it in places(schema, "*") if not is_awkward_at([*documents], it.split(".")))
    return {it.removeprefix("*.") for it in found}


def is_awkward_at(value, steps):
    if not steps:
        return isinstance(value, str) and LINE in value
    step, *rest = steps
    entries = dict(enumerate(value)) if isinstance(value, list) else value
    if not isinstance(entries, dict):
        return False
    inner = {"*": entries.values(), "KEY": entries}.get(step, [entries.get(step)])
    return any(is_awkward_at(each, rest) for each in inner)
