"""What the inbox's forms do. The rules are those of `decisions`, as at a terminal."""

from starlette.responses import Response

from .. import decisions, intake
from ..decisions import Verdict
from ..errors import WorkerError
from ..selection import ABSENT
from ..state import Run
from . import pages, receipt
from .web import Refusal, Visit

_NOTE_LENGTH = 4000
_VERDICTS: dict[str, Verdict] = {each: each for each in ("approved", "rejected", "sent_back")}
_PLAINLY = {
    "bad_signature": "that is not your signature of this decision",
    "not_pending": "this request no longer waits",
    "other_build": "the worker has been updated since this request was made",
}


def decide(visit: Visit) -> Response:
    _, approval = pages.find_request(visit)
    identity, signature = visit.person.identity, visit.form.get("signature", "").strip()
    verdict = _VERDICTS.get(visit.form.get("verdict", ""))
    if verdict is None:
        raise _incomplete()
    member, command = visit.worker.contract.members(approval.reviewer).get(identity), None
    try:
        note = _note(visit)
        if verdict == "sent_back" and not note:
            raise WorkerError("no_note", "to send it back, write in the note what should change")
        if member and member.key and approval.decision == "pending":
            command = decisions.signing_command(approval, verdict, identity)
            if not signature:
                return pages.request(visit, command=command)
        signed = f"{signature}\n" if command else None
        decisions.decide(visit.worker, approval.id, verdict, identity, note, signed)
    except WorkerError as error:
        return pages.request(visit, _plainly(error), command)
    return visit.go(f"?done={approval.id}")


def resolve(visit: Visit) -> Response:
    """Closes, starts again or settles a run that needs attention."""
    worker, identity = visit.worker, visit.person.identity
    run = pages.find_run(visit, visit.request.path_params["id"])
    try:
        if not run.is_open:
            raise WorkerError("not_open", "this run no longer needs attention")
        if not visit.person.may_close(run):
            raise Refusal(403, "This is for someone else to close", "Nothing was recorded.")
        match visit.form.get("act"):
            case "close":
                decisions.close(worker, run.id, identity, _note(visit))
                return visit.go(f"attention?done={run.id}")
            case "rerun":
                note = _note(visit)
                # Whoever starts it again may follow it.
                with worker.edit(intake.rerun(worker, run.id).id) as new:
                    new.referred_to = new.referred_to if new.ending else run.referred_to
                with worker.edit(run.id) as old:
                    decisions.record_closure(old, "started_again", identity, note)
            case "happened" | "did_not_happen":
                _settle(visit, run)
            case _:
                raise _incomplete()
    except WorkerError as error:
        return pages.run(visit, _plainly(error))
    return visit.go(f"runs/{run.id}")


def _settle(visit: Visit, run: Run) -> None:
    worker, form = visit.worker, visit.form
    call = decisions.in_doubt(worker, run.id)
    if form.get("operation") != call.operation:
        raise WorkerError("nothing_unknown", "that action has been settled already")
    if form["act"] == "happened":
        tool = worker.contract.tools.get(call.tool)
        output = receipt.read(worker.contract.types, tool.output if tool else True, form)
    elif "checked" in form:
        output = ABSENT
    else:
        raise WorkerError("not_confirmed", "tick the box to say that you have checked")
    decisions.settle(worker, run.id, call, output, visit.person.identity)


def _note(visit: Visit) -> str | None:
    note = visit.form.get("note", "").strip()
    if len(note) > _NOTE_LENGTH:
        raise WorkerError("long_note", f"a note may have {_NOTE_LENGTH:,} characters at most")
    return note or None


def _plainly(error: WorkerError) -> str:
    if error.code == "store_unavailable":
        raise error
    return _PLAINLY.get(error.code, error.message)


def _incomplete() -> Refusal:
    return Refusal(400, "The form was incomplete", "Nothing was recorded. Open the page again.")
