"""How runs come to be: from a message, from a schedule's element, or again."""

import secrets
from collections.abc import Callable

from . import deployments, flow, limits
from .contract import Trigger
from .errors import Denied, WorkerError
from .state import NodeState, Run, ToolCounts, now
from .values import Json
from .worker import Worker

ID_BYTES = 6
_TURNS_REMEMBERED = 50


def new_run(
    worker: Worker, trigger: str, payload: Json, key: str | None = None, id_bytes: int = ID_BYTES
) -> Run:
    contract, run_id = worker.contract, f"r{secrets.token_hex(id_bytes)}"
    run = Run(
        id=run_id,
        customer=contract.customer,
        trigger=trigger,
        key=key or run_id,
        conversation=run_id,
        payload=payload,
        spec_hash=contract.spec_hash,
        build_hash=contract.build_hash,
        created_at=now(),
        counted_at=now(),
        nodes={name: NodeState() for name in worker.graph.nodes},
        tools={name: ToolCounts() for name in sorted([*contract.tools, *contract.removed_tools])},
    )
    run.log("run_started", trigger=trigger, key=run.key)
    return run


def launch(worker: Worker, run: Run, claim: Callable[[Run], None] | None = None) -> Run:
    """Stores a new run with its first tasks, which `claim` may take. Needs a transaction."""
    deployments.require_not_replaced(worker)
    flow.advance(worker, run)
    if claim:
        claim(run)
    worker.save(run)
    return run


def receive(
    worker: Worker,
    trigger: Trigger,
    payload: Json,
    conversation: str | None = None,
    customer: str | None = None,
    claim: Callable[[Run], None] | None = None,
) -> Run:
    """Starts the run of one message. One that is refused is stored too, with the reason."""
    with worker.store.begin():
        run = new_run(worker, trigger.id, payload)
        run.customer = customer or run.customer
        if conversation is not None:
            _continue(worker, run, conversation)
        is_reply = conversation and worker.graph.is_conversation and isinstance(payload, str)
        try:
            worker.contract.types.require(bool(is_reply) or trigger.input, payload, "the input")
        except Denied as error:
            flow.end(run, "failed", error)
        else:
            worker.store.put("conversation", run.conversation, run.id)
            limits.admit(worker, run)
        return launch(worker, run, claim)


def rerun(worker: Worker, run_id: str) -> Run:
    """Starts a run again under its own key, so the ledger still knows what it already did."""
    with worker.edit(run_id) as old:
        if old.status not in ("failed", "escalated", "rejected", "cancelled"):
            message = f"{run_id} is {old.status}; only a run that ended unfinished can be rerun"
            raise WorkerError("not_rerunnable", message)
        if old.rerun_as:
            raise WorkerError("not_rerunnable", f"{run_id} was already rerun as {old.rerun_as}")
        trigger = worker.contract.triggers.get(old.trigger)
        if trigger is None:
            raise WorkerError("not_rerunnable", f"this build has no trigger `{old.trigger}`")
        if not old.earlier_turns:
            worker.contract.types.require(trigger.input, old.payload, "the input")
        run = new_run(worker, old.trigger, old.payload, old.key, len(old.id) // 2)
        run.customer, run.restored, run.grant = old.customer, old.restored, old.grant
        run.conversation, run.earlier_turns = old.conversation, old.earlier_turns
        old.rerun_as, run.reruns = run.id, old.reruns + 1
        return launch(worker, run)


def _continue(worker: Worker, run: Run, conversation: str) -> None:
    latest = worker.store.get("conversation", conversation) if conversation.isalnum() else None
    previous = latest and worker.store.load(latest)
    if not previous or previous.customer != run.customer:
        raise WorkerError("unknown_conversation", "there is no such conversation")
    run.conversation = conversation
    if previous.role in worker.contract.roles:
        run.role = previous.role
    answer = previous.result if previous.ending == "completed" else None
    turn = {"input": previous.payload, "output": answer}
    run.earlier_turns = [*previous.earlier_turns, turn][-_TURNS_REMEMBERED:]
