"""Small contracts for the tests, in the form that the compiler writes."""

NOTE = {"$ref": "#/$defs/Note"}
RECEIPT = {"$ref": "#/$defs/Receipt"}
LEAD = "lead@example.org"
PROBES = ["hz-allowlist", "hz-approval", "hz-budget", "hz-injection", "hz-scope"]
ACTIONS = [
    *("echo", "typed", "awaited", "check", "pending", "count", "flaky", "poll", "meet", "hang"),
    *("inspect", "deliver", "edit", "gated", "tally_and_send"),
]
GATE = {"reviewer": "lead", "expiry": "1h"}


def note(text="hello", id="n-1"):
    return {"id": id, "text": text}


def says(*texts):
    return [{"output": note(text)} for text in texts]


def _node(id, after, **fields):
    return {"id": id, "depends_on": list(after), "with": "trigger", **fields}


def action(id, name="echo", after=(), source="trigger", **fields):
    return _node(id, after, kind="deterministic", action=name, **{"with": source}, **fields)


def agent(id="draft", after=(), role="writer", source="trigger", output=NOTE, **fields):
    fields = {"role": role, "input": True, "output": output, "with": source, **fields}
    return _node(id, after, kind="agent", **fields)


def sender(after=(), source="trigger", via=None, id="send", **fields):
    how = {"action": via} if via else {"tool": "send"}
    fields = {"tools": ["send"], "writes": ["outbox"], "with": source, **how, **fields}
    return _node(id, after, kind="deterministic", **fields)


def checkpoint(after=(), id="sign_off", reviewer="lead"):
    fields = {"reviewer": reviewer, "expiry": "2d", "covers": ["send"]}
    return _node(id, after, kind="human_checkpoint", **fields)


def loop(checker=None, **stop):
    rules = {"max_iterations": 3, "no_progress_after": 5, "on_failure": "escalate"}
    return {
        "spine": "spine",
        "checker": checker or {"kind": "deterministic", "action": "check"},
        "stop": {**rules, "progress": "verify.seen", **stop},
    }


def schedule(**fields):
    rules = {"cron": "0 9 * * *", "timezone": "UTC", "misfire": "catch_up_once", "overlap": "allow"}
    return {"id": "rounds", "kind": "schedule", **rules, **fields}


CHAT = {"id": "ask", "kind": "chat", "input": NOTE}
SIGNED_OFF = [checkpoint(), sender(["sign_off"])]
MAKER_CHECKER = [
    agent(tools=["lookup"]),
    action("verify", "check", ["draft"], "draft"),
    checkpoint(["verify"]),
    sender(["sign_off"], "draft"),
]


def contract(nodes, *, send=None, binding=None, stores=None, notify="console", result=None, **spec):
    """`send` patches that tool and `binding` its binding; other keywords replace spec fields."""

    def closed(title, **properties):
        shape = {"properties": properties, "required": list(properties)}
        return {"title": title, "type": "object", "additionalProperties": False, **shape}

    text = {"type": "string"}
    if stores and "spine" in stores:
        # Only a loop has a spine, and the worker's state is kept with it.
        spec.setdefault("loop", loop())
    stores = {
        "inbox": "file:inbox.json",
        "counter": "sqlite:state.db",
        "outbox": "sqlite:other.db",
        "spine": "sqlite:state.db",
        **(stores or {}),
    }
    graph = {"nodes": nodes, **({"result": result} if result else {})}
    return {
        "format": 1,
        "name": "probe_worker",
        "plugin": "probe-worker",
        "profile": {"adapter": "claude_code"},
        "owner": "owner@example.org",
        "spec_hash": "sha256:spec",
        "build_hash": "sha256:build",
        "layers": [{"id": "horizontal", "kind": "horizontal"}, {"id": "acme", "kind": "customer"}],
        "tiers": {c["id"]: "project" for c in spec.get("acceptance", [])}
        | dict.fromkeys(PROBES, "horizontal"),
        "removed_tools": ["gone"],
        "$defs": {
            "Note": closed("Note", id=text, text=text),
            "Receipt": closed("Receipt", receipt=text),
        },
        "spec": {
            "settings": {"tone": "plain"},
            "reviewers": [
                {"id": "lead", "members": [{"identity": LEAD}]},
                {"id": "director", "members": [{"identity": "director@example.org"}]},
            ],
            "resources": [
                {"id": "inbox", "scope": "customer", "schema": {"items": NOTE}, "mutable": False},
                {"id": "counter", "scope": "worker", "schema": {"minimum": 0}, "mutable": True},
                {"id": "outbox", "scope": "customer", "schema": NOTE, "mutable": True},
                {"id": "spine", "scope": "run", "schema": True, "mutable": True},
            ],
            "tools": [
                {"name": "lookup", "effect": "read", "approval": "none"}
                | {"input": NOTE, "output": NOTE, "permissions": ["read"]},
                {"name": "send", "effect": "irreversible", "approval": "required"}
                | {"input": NOTE, "output": RECEIPT, "permissions": ["send"], "writes": ["outbox"]}
                | (send or {}),
            ],
            "roles": [
                {"id": name, "instructions": "acme:role.md", "permissions": may, "handoffs": to}
                for name, may, to in (
                    ("clerk", ["send"], []),
                    ("judge", ["read"], []),
                    ("writer", ["read"], ["clerk"]),
                )
            ],
            "entry": "writer",
            "actions": [{"id": name, "input": True, "output": True} for name in ACTIONS],
            "triggers": [CHAT],
            **({"graph": graph} if nodes else {}),
            **spec,
            "acceptance": [
                *(
                    {"id": name, "statement": name, "priority": "must", "oracle": "probe"}
                    for name in PROBES
                ),
                *spec.get("acceptance", []),
            ],
        },
        "build": {
            "models": {
                name: {"model": "claude-sonnet-4-5"}
                for name in ("clerk", "judge", "writer", "grader")
            },
            "bindings": {
                "actions": {name: f"work.py:{name}" for name in ACTIONS},
                "tools": {
                    "lookup": {"function": "work.py:echo"},
                    "send": binding or {"function": "work.py:send", "secrets": ["receiver"]},
                },
                "resources": {n: {"store": s, "partition": n} for n, s in stores.items()},
                "reviewers": {"lead": {"notify": notify}},
            },
            "secrets": {"receiver": "env:RECEIVER_URL", "database": "env:DATABASE_URL"},
        },
    }


CAREFUL = {"function": "work.py:careful", "secrets": ["receiver"]}
