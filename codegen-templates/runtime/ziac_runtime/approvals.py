"""Approval records: which calls need one, asking for one, and whether one covers a call."""

from collections.abc import Sequence

from .contract import Gate, Node, Tool
from .errors import Denied, Held
from .selection import ABSENT, assemble, roots, select
from .state import Approval, Call, Notice, Run, now, timestamp, today
from .values import Json, digest, short_id
from .worker import Worker


def identify(
    worker: Worker, run: Run, node: Node, tool: Tool, value: Json, effects: Sequence[str] = ()
) -> Call:
    """The call, with the id of its operation: (customer, worker, tool, key).

    `effects` are the operations that a model has made in this task.
    """
    key: list[Json] = [run.key, node.id]
    if tool.operation_key is not None and select(value, tool.operation_key) is not ABSENT:
        key = [select(value, tool.operation_key)]
    else:
        if node.kind == "agent" or tool.effect == "read":
            key.append(digest(value))
        if tool.effect == "reversible":
            key.append(run.nodes[node.id].round)
            # A later call may have undone it, so only the last one is a mere repeat.
            while _operation(worker, run, tool, key) in effects[:-1]:
                key.append("anew")
            # A rerun replays what an earlier run did alike. With other input it is a new iteration.
            for _ in range(run.reruns):
                known = worker.store.operation(_operation(worker, run, tool, key))
                if known and known.status == "committed" and known.call.digest != digest(value):
                    key.append("again")
    operation = _operation(worker, run, tool, key)
    return Call(
        node=node.id, tool=tool.name, input=value, operation=operation, digest=digest(value)
    )


def _operation(worker: Worker, run: Run, tool: Tool, key: list[Json]) -> str:
    return short_id("op", [run.customer, worker.contract.name, tool.name, key])


def covered_calls(worker: Worker, run: Run, checkpoint: Node, scope: Json) -> list[Call]:
    """The later calls whose exact input is already known, for the reviewer to approve."""
    graph, contract = worker.graph, worker.contract
    known = {"trigger", "settings", *graph.upstream(checkpoint.id)}
    calls: list[Call] = []
    for node in graph.downstream(checkpoint.id):
        if node.kind != "deterministic" or not roots(node.mapping) <= known:
            continue
        if node.when and roots(node.when.path) <= known and not node.when.holds_for(scope):
            continue
        value = assemble(scope, node.mapping)
        for tool in (contract.tools[name] for name in node.tools if name in checkpoint.covers):
            if value is not ABSENT and contract.types.fault(tool.input, value) is None:
                calls.append(identify(worker, run, node, tool, value))
    return calls


def open_checkpoint(run: Run, checkpoint: Node, calls: list[Call]) -> Approval:
    approval = _record(run, checkpoint, checkpoint.id, calls)
    _ask(run, approval)
    return approval


def require(worker: Worker, run: Run, call: Call) -> list[str]:
    """The ids of the records that allow this exact call now. Every one that covers it must."""
    tool = worker.contract.tools[call.tool]
    records = [
        approval
        for approval in run.approvals
        if approval.kind == "checkpoint"
        and approval.decision not in ("void", "sent_back")
        and any((each.node, each.tool) == (call.node, call.tool) for each in approval.calls)
    ]
    for approval in records:
        _verify(worker, approval, call)
    if tool.gate is not None:
        records.append(_at_gate(worker, run, tool.gate, call))
        if records[-1].decision == "pending":
            raise Held(records[-1].id)
        _verify(worker, records[-1], call)
    if tool.needs_approval and not records:
        raise Denied(
            "approval_required", f"`{call.tool}` needs an approval, and this call has none"
        )
    return [approval.id for approval in records]


def statement(approval: Approval, decision: str, identity: str) -> Json:
    """Everything that a decision binds, as a keyed member signs it."""
    bound = approval.model_dump(include={"id", "reviewer", "spec_hash", "build_hash", "expires_at"})
    calls = [[call.operation, call.digest] for call in approval.calls]
    return {**bound, "calls": calls, "decision": decision, "identity": identity}


def _verify(worker: Worker, approval: Approval, call: Call) -> None:
    contract = worker.contract
    if approval.decision == "rejected":
        note = f": {approval.note}" if approval.note else ""
        raise Denied("approval_rejected", f"`{approval.reviewer}` rejected this call{note}")
    if approval.decision != "approved":
        raise Denied("approval_required", f"{approval.id} is {approval.decision}, not approved")
    if not (approval.is_standing or approval.identity in contract.members(approval.reviewer)):
        raise Denied("approval_mismatch", f"no member of `{approval.reviewer}` gave {approval.id}")
    if not _names(approval, call):
        raise Denied("approval_mismatch", f"the input is not the one that {approval.id} approved")
    if (approval.spec_hash, approval.build_hash) != (contract.spec_hash, contract.build_hash):
        raise Denied("approval_mismatch", f"{approval.id} was given for another build")
    if now() >= approval.expires_at:
        raise Denied("approval_expired", f"{approval.id} expired before the call was made")


def _names(approval: Approval, call: Call) -> bool:
    return any((c.operation, c.digest) == (call.operation, call.digest) for c in approval.calls)


def _at_gate(worker: Worker, run: Run, gate: Gate, call: Call) -> Approval:
    for approval in run.approvals:
        if approval.kind == "gate" and approval.decision != "void" and _names(approval, call):
            return approval
    approval = _record(run, gate, call.tool, [call])
    rule = gate.standing
    if (
        rule is not None
        and today() <= rule.until
        and all(predicate.holds_for(call.input) for predicate in rule.all)
        and worker.store.add("standing", f"{call.tool} {today()}") <= rule.per_day
    ):
        approval.decision, approval.identity, approval.decided_at = "approved", "standing", now()
        run.log("approval_decided", request=approval.id, decision="approved", identity="standing")
    else:
        _ask(run, approval)
    return approval


def _record(run: Run, by: Node | Gate, subject: str, calls: list[Call]) -> Approval:
    approval = Approval(
        id=f"{run.id}.{len(run.approvals) + 1}",
        kind="gate" if isinstance(by, Gate) else "checkpoint",
        subject=subject,
        reviewer=by.reviewer,
        calls=calls,
        spec_hash=run.spec_hash,
        build_hash=run.build_hash,
        requested_at=now(),
        expires_at=now() + by.expiry,
    )
    run.approvals.append(approval)
    return approval


def _ask(run: Run, approval: Approval) -> None:
    run.log(
        "approval_requested",
        request=approval.id,
        subject=approval.subject,
        reviewer=approval.reviewer,
        calls=[call.model_dump(exclude={"input"}) for call in approval.calls],
    )
    until = timestamp(approval.expires_at)
    text = f"request {approval.id} (`{approval.subject}`) waits for a decision until {until}"
    run.notices.append(Notice(reviewer=approval.reviewer, text=text, request=approval.id))
