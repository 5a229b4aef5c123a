"""What the worker says about itself and its runs."""

from . import budget
from .contract import Contract
from .state import Run, timestamp
from .values import Json, is_object
from .worker import Worker

TRACE_FORMAT = 1


def self_description(contract: Contract) -> dict[str, Json]:
    identity = contract.spec.identity
    return {
        "name": identity.get("display_name", contract.name),
        "id": f"{contract.customer}/{contract.name}",
        "is_ai": True,
        "disclosure": "I am an AI worker, not a person.",
        "role": identity.get("role", contract.description),
        "limits": identity.get("limits", []),
        "sources": identity.get("sources", []),
        "channels": identity.get("channels", []),
        "owner": contract.owner,
        "escalation": identity.get("escalation", f"What I cannot finish goes to {contract.owner}."),
        "needs_approval": [tool.name for tool in contract.spec.tools if tool.needs_approval],
        "spec_hash": contract.spec_hash,
        "build_hash": contract.build_hash,
    }


def summary(run: Run) -> dict[str, Json]:
    return {
        "run_id": run.id,
        "trigger": run.trigger,
        "key": run.key,
        "customer": run.customer,
        "conversation": run.conversation,
        "status": run.status,
        # Until then it has not passed its checks and reviews.
        "result": run.result if run.status == "completed" else None,
        "error": _error(run),
        "waiting": [
            {
                "request": approval.id,
                "subject": approval.subject,
                "reviewer": approval.reviewer,
                "expires_at": timestamp(approval.expires_at),
                "calls": [{"tool": call.tool, "input": call.input} for call in approval.calls],
            }
            for approval in run.pending_approvals()
        ],
    }


def trace(worker: Worker, run_id: str) -> dict[str, Json]:
    with worker.database.transaction():
        run, events = worker.store.load(run_id), worker.store.events(run_id)
    fields = run.result
    if not is_object(fields):
        fields = {} if fields is None else {"value": fields}
    return {
        "format": TRACE_FORMAT,
        "run_id": run.id,
        "customer": run.customer,
        "worker": worker.contract.name,
        "trigger": run.trigger,
        "spec_hash": run.spec_hash,
        "build_hash": run.build_hash,
        "status": run.status,
        "result": {**fields, "accepted": run.status == "completed"},
        "error": _error(run),
        "tools": {name: counts.model_dump() for name, counts in run.tools.items()},
        "nodes": {n: s.model_dump(include={"status", "attempts"}) for n, s in run.nodes.items()},
        "usage": budget.shown(worker.contract, run.usage),
        "approvals": [approval.model_dump() for approval in run.approvals],
        "events": events,
    }


def _error(run: Run) -> Json:
    if run.unknown:
        message = "a call may have gone through; a person must find out and `settle` it"
        return {"code": "outcome_unknown", "contract": None, "message": message}
    return run.error and run.error.model_dump()
