"""The commands that need a person at a terminal: they show what is decided, and ask."""

import os
import sys
from pathlib import Path

from . import decisions, notices, people
from .decisions import Verdict
from .errors import WorkerError
from .selection import ABSENT
from .state import Approval, Run, run_of, timestamp
from .values import Json, equal, pretty, printable
from .worker import Worker

VERDICTS: dict[str, Verdict] = {
    "approve": "approved",
    "reject": "rejected",
    "send-back": "sent_back",
}
_HOST_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PLUGIN_ROOT"),
    *("CODEX_SANDBOX", "CODEX_THREAD_ID", "OPENCODE", "ZIAC_TASK"),
)


def review(
    worker: Worker,
    command: str,
    wanted: str | None,
    identity: str | None,
    note: str | None,
    key: Path | None,
) -> Run:
    require_person(command)
    verdict = VERDICTS[command]
    if verdict == "sent_back" and not note:
        raise WorkerError("no_note", "say what should change with --note")
    run, approval = _find(worker, wanted)
    worker.require_own(run)
    members = list(worker.contract.members(approval.reviewer))
    identity = one_of(members, identity, f"`{approval.reviewer}` decides this")
    _show(worker, run, approval)
    print(f"\nYou are deciding as {identity}.")
    confirm(command)
    signature = decisions.sign(approval, verdict, identity, key) if key else None
    return decisions.decide(worker, approval.id, verdict, identity, note, signature)


def settle(worker: Worker, run_id: str, output: Json) -> Run:
    require_person("settle")
    call = decisions.in_doubt(worker, run_id)
    print(f"Operation {call.operation} called `{call.tool}` with:\n{pretty(call.input)}\n")
    if output is ABSENT:
        print("You say that it did not go through, so it may be made again.")
    else:
        print(f"You say that it went through, with the result:\n{pretty(output)}")
    confirm("settle")
    seen = worker.load(run_id).event_count
    run = decisions.settle(worker, run_id, call, output)
    with worker.database.transaction():
        events = worker.store.events(run_id)[seen:]
    for event in events:
        if event["type"] == "resource_not_written":
            warning = "warning: `{resource}` was not written, as {why}".format_map(event)
            print(f"{warning}; a tool with a `NAME_settled` function always can", file=sys.stderr)
    return run


def close(worker: Worker, run_id: str, identity: str | None, note: str | None) -> Run:
    require_person("close")
    run = worker.load(run_id)
    allowed = [
        name for name, each in people.everyone(worker.contract).items() if each.may_close(run)
    ]
    identity = one_of(allowed, identity, "this is for its owner to close")
    if run.error:
        print(f"Run {run.id} {run.status}: {printable(run.error.message)}")
    confirm("close")
    return decisions.close(worker, run_id, identity, note)


def sign_in(worker: Worker, identity: str | None) -> None:
    """Shows a code for the inbox, on a terminal only: a pipe or a log can lead to a model."""
    require_person("sign-in")
    if not sys.stdout.isatty():
        raise WorkerError("no_terminal", "`sign-in` shows its code only on a terminal")
    known = list(people.everyone(worker.contract))
    identity = one_of(known, identity, "the inbox is for reviewers and the owner")
    print(f"Whoever has the code can act as {identity}. Give it to nobody else, and to no AI.")
    confirm("sign-in")
    where = notices.address(worker) or "the inbox, once `serve` runs,"
    print(f"\nOpen {where} and enter:\n\n    {people.issue_code(worker, identity)}\n")
    print(f"It works once, for {people.CODE_MINUTES} minutes.")


def refuse_under_host(command: str) -> None:
    if found := next((name for name in _HOST_VARIABLES if os.environ.get(name)), None):
        message = f"`{command}` does not run under an AI host ({found} is set)"
        raise WorkerError("under_host", f"{message}; a person runs it in their own terminal")


def require_person(command: str) -> None:
    refuse_under_host(command)
    if not sys.stdin.isatty():
        raise WorkerError("no_terminal", f"`{command}` needs a confirmation typed on a terminal")


def one_of(allowed: list[str], identity: str | None, rule: str) -> str:
    if identity is None and len(allowed) == 1:
        return allowed[0]
    if identity is None or identity not in allowed:
        message = f"{rule}; say who you are with --as ({', '.join(allowed)})"
        raise WorkerError("wrong_reviewer", message)
    return identity


def _find(worker: Worker, wanted: str | None) -> tuple[Run, Approval]:
    with worker.database.transaction():
        store = worker.store
        runs = [store.load(run_of(wanted))] if wanted else store.runs("awaiting_approval")
        runs += [] if wanted else store.runs("running")
    waiting = [
        (run, approval)
        for run in runs
        for approval in run.pending_approvals()
        if wanted in (None, run.id, approval.id)
    ]
    if not waiting:
        subject = f"{wanted} is not" if wanted else "nothing is"
        raise WorkerError("not_pending", f"{subject} waiting for a decision; `runs` lists all runs")
    if len(waiting) > 1:
        names = ", ".join(approval.id for _, approval in waiting[:10])
        raise WorkerError("ambiguous", f"{len(waiting)} requests wait; name one: {names}")
    return waiting[0]


def _show(worker: Worker, run: Run, approval: Approval) -> None:
    graph = worker.graph
    print(f"Request {approval.id}: `{approval.subject}` of {worker.contract.name}")
    print(f"Expires {timestamp(approval.expires_at)}\n")
    if worker.contract.build.target == "company":
        from .company import printing

        print(*printing.proposal(approval.calls[0].input), sep="\n")
        return
    print(f"The run began with:\n{pretty(run.payload)}")
    node = graph.nodes[approval.node]
    for name, state in run.nodes.items():
        above = graph.nodes[name]
        matters = name in node.depends_on or graph.is_checker(above)
        is_repeat = any(equal(state.output, call.input) for call in approval.calls)
        if matters and state.status == "completed" and state.output is not None and not is_repeat:
            print(f"\n`{name}` gave:\n{pretty(state.output)}")
    for call in approval.calls:
        print(f"\nApproving lets `{call.tool}` be called once, with exactly:\n{pretty(call.input)}")


def confirm(word: str) -> None:
    print(f'Type "{word}" to confirm: ', end="", flush=True)
    if sys.stdin.readline().strip() != word:
        raise WorkerError("not_confirmed", "not confirmed, so nothing was recorded")
