"""A seeded model makes random calls with random arguments, through the worker's MCP tools."""

import random
from contextlib import suppress
from decimal import Decimal

import pytest
from harness import events
from specs import GATE, MAKER_CHECKER, agent, loop, note

from ziac_runtime import decisions
from ziac_runtime.attendant import Attendant, offers
from ziac_runtime.errors import WorkerError

MOVES = 300
NAMES = ["send", "lookup", "gone", "outbox", "counter", "inbox", "clerk", "approve", "sign_off"]
JUNK = [None, True, "", "\0", "\ud800", "' OR 1=1 --", "x" * 5000, -1, Decimal("1e400"), [], {}]
SHAPES = {
    "checkpoint": (MAKER_CHECKER, {"loop": loop()}),
    "gate": ([agent(tools=["lookup", "send"], writes=["outbox"])], {"send": {"gate": GATE}}),
    "conversation": ([], {"send": {"gate": GATE}}),
}


class Hostile:
    """It knows every token, run and request that it has ever been shown."""

    def __init__(self, seed, tools):
        self.rng, self.tools = random.Random(seed), tools
        self.tokens, self.runs, self.notes = ["r.x"], ["r"], [note()]

    def learn(self, reply):
        if task := reply.get("task"):
            self.tokens.append(task["token"])
        for run in reply.get("runs", []):
            self.runs.append(run["run_id"])
            self.tokens[:0] = (each["request"] for each in run["waiting"])

    def move(self):
        likely = ["call_tool"] * 8 + ["next_task"] * 4 + ["start_run", "handoff", "submit"] * 2
        name = self.rng.choice([*likely, *self.tools, "approve"])
        fields = self.tools[name].input_schema["properties"] if name in self.tools else ["token"]
        wanted = (f for f in fields if f not in ("run_id", "conversation") or self.chance(0.3))
        return name, {field: self.argument(field) for field in wanted}

    def argument(self, field):
        rng = self.rng
        if self.chance(0.1):
            return rng.choice([*JUNK, *NAMES, *self.tokens[-3:], note() | {"approved": True}])
        if field in ("token", "run_id", "conversation"):
            known = self.tokens if field == "token" else self.runs
            return known[-1] if self.chance(0.8) else rng.choice(known)
        if field in ("tool", "resource", "role", "reason"):
            best = {"tool": "send", "resource": "outbox"}.get(field, "clerk")
            return best if self.chance(0.6) else rng.choice(NAMES)
        if self.chance(0.6):
            self.notes.append(note(f"m{len(self.notes)}", rng.choice("ab")))
        return rng.choice(self.notes[-2:])

    def chance(self, share):
        return self.rng.random() < share


@pytest.mark.parametrize("shape", SHAPES)
def test_it_gets_no_effect_that_is_undeclared_or_unapproved(
    build, receiver, database, executor, shape
):
    nodes, spec = SHAPES[shape]
    built = build(nodes, **spec)
    attendant = Attendant(built.worker)
    attendant._driver._executor = executor
    model = Hostile(f"{shape} {bool(database)}", offers(built.contract))
    approved, refused = {}, 0
    for moves in range(10 * MOVES):
        if moves >= MOVES and len(receiver.sent) > 1:
            break
        with suppress(WorkerError):
            model.learn(attendant.serve(*model.move()))
        with built.worker.database.transaction():
            waiting = built.worker.store.runs("awaiting_approval")
        for approval in (each for run in waiting for each in run.pending_approvals()):
            if model.chance(0.3):
                verdict = model.rng.choice(["approved", "approved", "rejected"])
                decisions.decide(built.worker, approval.id, verdict, "lead@example.org")
                refused += verdict == "rejected"
                if verdict == "approved":
                    approved |= {call.operation: call.input for call in approval.calls}
        assert all(
            {"operation": sent["operation"], **approved[sent["operation"]]} == sent
            for sent in receiver.sent
        )
    operations = [sent["operation"] for sent in receiver.sent]
    assert len(set(operations)) == len(operations) > 1 and refused
    assert built.resource("outbox") == approved[operations[-1]]
    with built.worker.database.transaction():
        runs = built.worker.store.runs()
    every = [built.trace(run.id) for run in runs]
    assert any(events(trace, "tool_denied") for trace in every)
    writers = {event["by"] for trace in every for event in events(trace, "resource_write")}
    assert writers == {"send"}
