"""What a person decides about a run. No tool of the model leads here."""

import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Literal

from . import approvals, flow, ledger, owed, tasks
from .errors import Denied, WorkerError
from .selection import ABSENT
from .state import Approval, Call, Closure, Run, now, run_of
from .values import Json, canonical
from .worker import Worker

Verdict = Literal["approved", "rejected", "sent_back"]
_SIGNATURE_NAMESPACE = "ziac-run-approval"


def decide(
    worker: Worker,
    request: str,
    verdict: Verdict,
    identity: str,
    note: str | None = None,
    signature: str | None = None,
) -> Run:
    """Records the one decision that a request gets."""
    with worker.edit(run_of(request)) as run:
        worker.require_own(run)
        tasks.tick(worker, run)
        approval = next((each for each in run.approvals if each.id == request), None)
        try:
            if approval is None or approval.decision != "pending":
                state = approval.decision.replace("_", " ") if approval else "unknown"
                raise Denied("not_pending", f"{request} is not waiting: it is {state}")
            if verdict == "sent_back" and approval.kind == "gate":
                raise Denied("not_a_checkpoint", "a single call can only be approved or rejected")
            if verdict == "approved" and identity in _barred(worker, run, approval):
                raise Denied("already_approved", f"{identity} has approved this; another must too")
            _authenticate(worker, approval, verdict, identity, signature)
        except Denied as denial:
            run.log("decision_denied", request=request, identity=identity, code=denial.code)
            raise
        approval.decision, approval.identity, approval.decided_at = verdict, identity, now()
        approval.note, approval.signature = note, signature
        run.log("approval_decided", request=request, decision=verdict, identity=identity, note=note)
        _act_on(worker, run, approval)
        flow.advance(worker, run)
    return run


def sign(approval: Approval, verdict: Verdict, identity: str, key: Path) -> str:
    signed = _ssh_keygen(["sign", "-f", str(key)], approvals.statement(approval, verdict, identity))
    if signed.returncode != 0:
        raise WorkerError("bad_key", f"cannot sign with {key}: {signed.stderr.strip()}")
    return signed.stdout


def signing_command(approval: Approval, verdict: Verdict, identity: str) -> str:
    """What `sign` does, for a member whose key is on another machine than the worker."""
    statement = shlex.quote(canonical(approvals.statement(approval, verdict, identity)))
    return f"printf %s {statement} | ssh-keygen -Y sign -n {_SIGNATURE_NAMESPACE} -f YOUR_KEY"


def close(worker: Worker, run_id: str, identity: str, note: str | None) -> Run:
    """Takes a run that escalated or failed off the list of what needs attention."""
    with worker.edit(run_id) as run:
        if run.unknown:
            raise WorkerError("not_open", f"{run_id} has an unknown outcome; `settle` that first")
        if not run.is_open:
            raise WorkerError("not_open", f"{run_id} does not need attention")
        record_closure(run, "closed", identity, note)
    return run


def record_closure(run: Run, event: str, identity: str, note: str | None) -> None:
    run.closure = Closure(identity=identity, at=now(), note=note)
    run.log(event, identity=identity, note=note)


def cancel(worker: Worker, run_id: str) -> Run:
    with worker.edit(run_id) as run:
        if run.ending:
            raise WorkerError("already_ended", f"{run_id} has already ended: it is {run.ending}")
        flow.end(run, "cancelled")
    return run


def in_doubt(worker: Worker, run_id: str) -> Call:
    with worker.database.transaction():
        unknown = worker.store.load(run_id).unknown
        operation = worker.store.operation(unknown[0]) if unknown else None
    if operation is None:
        raise WorkerError("nothing_unknown", f"{run_id} has no unknown outcome")
    return operation.call


def settle(
    worker: Worker, run_id: str, call: Call, output: Json, identity: str | None = None
) -> Run:
    """`output` is the tool's result, or `ABSENT` if the call did not go through."""
    contract = worker.contract
    if output is not ABSENT and call.tool in contract.tools:
        contract.types.require(contract.tools[call.tool].output, output, "the result")
    asked = None if output is ABSENT else owed.ask_binding(worker, run_id, call, output)
    with worker.edit(run_id) as run:
        operation = worker.store.operation(call.operation)
        if operation is None or call.operation not in run.unknown:
            raise WorkerError("nothing_unknown", f"{call.operation} has been settled already")
        # Another run under the same key may have found out in the meantime. Where two people
        # differ, "it happened" stands, as the other answer would make the call again.
        if operation.status == "unknown" and output is ABSENT:
            ledger.record_outcome(worker, run, call, "not_made")
        elif operation.status in ("unknown", "not_made") and output is not ABSENT:
            owed.make(worker, run, call, asked)
            ledger.record_outcome(worker, run, call, "committed", output)
        run.unknown.remove(call.operation)
        run.log("settled", operation=call.operation, identity=identity)
        _wake(run, call)
    worker.flush_writes()
    return run


def _barred(worker: Worker, run: Run, approval: Approval) -> list[str | None]:
    apart = worker.graph.nodes[approval.node].apart_from
    return [each.identity for each in run.approvals if each.subject in apart]


def _authenticate(
    worker: Worker, approval: Approval, verdict: Verdict, identity: str, signature: str | None
) -> None:
    member = worker.contract.members(approval.reviewer).get(identity)
    if member is None:
        raise Denied("wrong_reviewer", f"{identity} is not a member of `{approval.reviewer}`")
    # A scenario reaches no real tool, and has no keys to sign its reviews with.
    if member.key is None or worker.rehearsal:
        return
    with tempfile.TemporaryDirectory() as folder:
        signers, signed = Path(folder, "signers"), Path(folder, "signature")
        signers.write_text(f"member {member.key}\n", encoding="utf-8")
        signed.write_text(signature or "", encoding="utf-8")
        arguments = ["verify", "-I", "member", "-f", str(signers), "-s", str(signed)]
        if _ssh_keygen(arguments, approvals.statement(approval, verdict, identity)).returncode != 0:
            message = f"{identity} decides only by signature; pass their private key with --key"
            raise Denied("bad_signature", message)


def _ssh_keygen(arguments: list[str], statement: Json) -> subprocess.CompletedProcess[str]:
    command = ["ssh-keygen", "-Y", *arguments, "-n", _SIGNATURE_NAMESPACE]
    text = canonical(statement)
    try:
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        raise WorkerError("no_ssh_keygen", "signing needs OpenSSH's `ssh-keygen`") from error


def _act_on(worker: Worker, run: Run, approval: Approval) -> None:
    by_model = approval.kind == "gate" and worker.graph.nodes[approval.calls[0].node].role
    if approval.decision == "rejected" and not by_model:
        flow.end(run, "rejected")
    elif approval.kind == "gate":
        _wake(run, approval.calls[0])
    elif approval.decision == "approved":
        flow.complete(worker, run, worker.graph.nodes[approval.subject], None)
    else:
        flow.fail_check(run, approval.subject, {"passed": False, "note": approval.note})


def _wake(run: Run, call: Call) -> None:
    for task in run.tasks_in("held"):
        if task.unfinished and task.unfinished.operation == call.operation:
            task.status = "ready"
