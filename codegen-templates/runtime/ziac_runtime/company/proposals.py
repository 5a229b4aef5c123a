"""A reviewed change before the people who accept it, as a run of the head office."""

from typing import NamedTuple

from .. import decisions, flow, intake
from ..errors import WorkerError
from ..state import Approval, Run
from ..values import Json, dumps
from . import books, diffs, guards, roster, shelves, tasks
from .office import PROPOSAL, Company
from .tasks import Edit, Job, Submission, Task


class Waiting(NamedTuple):
    task: Task
    approval: Approval


def open_for(company: Company, task: Task, author: Job) -> None:
    """Needs a transaction."""
    submission = task.submission or Submission(summary="")
    employee = roster.load(company, author.employee)
    payload: dict[str, Json] = {
        "title": task.title,
        "summary": roster.speak(company, employee, author.fill, submission.summary),
        "task": task.id,
        "employee": employee.id,
        **({"modified_by": task.modifiers} if task.modifiers else {}),
        "repository": task.repository,
        "changes": _as_published(task),
        "claims": [claim.model_dump() for claim in submission.claims],
    }
    run = intake.launch(company.worker, intake.new_run(company.worker, PROPOSAL, payload))
    task.stage, task.proposal, task.reason = "proposed", run.id, None


def follow(company: Company, task: Task) -> None:
    """Takes in how its proposal has ended, if it has. Needs a transaction."""
    run = company.store.find(task.proposal)
    author = task.latest("work")
    if author is None or (run and (run.unknown or run.in_flight or not run.ending)):
        return
    decided = [each for each in run.approvals if each.identity] if run else []
    last = decided[-1] if decided else None
    said = f"{last.identity}{f': {last.note}' if last.note else ''}" if last else ""
    if run is None:
        task.stage, task.reason = "rejected", "Its proposal was erased."
    elif run.ending == "completed":
        task.stage, author.outcome = "accepted", "passed review, and was accepted"
        by = ", ".join(each.identity or "" for each in decided)
        books.note(company, "accepted", author.employee, f"By {by}.", task.id)
    elif last and last.decision in ("rejected", "sent_back"):
        is_final = last.decision == "rejected"
        verdict = "rejected" if is_final else "sent back"
        task.stage, task.reason = "rejected" if is_final else "open", f"It was {verdict} by {said}"
        task.feedback.append(task.reason)
        author.outcome = f"passed review, but was {verdict} by {said}"
        books.note(company, "rejected", author.employee, task.reason, task.id)
        _close(company, run, "The task has the note.")
    elif run.error and run.error.code == "superseded":
        redo(task, [], None)
        _close(company, run, "The change goes through the new build's checks.")
    elif run.error and run.error.code == "permanent_error":
        task.stage, task.reason = "open", f"It is to be done again: {run.error.message}"
        author.outcome = "passed review, but its files had changed"
        _close(company, run, "The task is open again.")
    else:
        why = run.error.message if run.error else f"it was {run.ending}"
        task.stage, task.reason = "rejected", f"Its proposal ended: {why}."
        author.outcome = "passed review, but was not accepted"
    tasks.save(company, task)


def redo(task: Task, edits: list[Edit], instead: Submission | None) -> None:
    """Sends its change, with these edits on top, through the guards and the review again."""
    changes, submission = task.changes or [], instead or task.submission or Submission(summary="")
    kept = [Edit(path=change.path, text=change.after) for change in changes]
    task.start_revision()
    task.submission = submission.model_copy(update={"edits": [*kept, *edits]})
    task.expected = {change.path: diffs.fingerprint(change.before) for change in changes}
    task.stage = "inspecting"
    if author := task.latest("work"):
        author.outcome = "awaits another review"


def withdraw(company: Company, task: Task) -> None:
    """Ends its proposal, and voids every approval that it had. Needs a transaction."""
    if (run := company.store.find(task.proposal)) is None:
        return
    if run.ending or run.in_flight or run.unknown or run.tools["publish"].committed:
        message = f"the proposal of {task.id} has been decided; the next tick takes that in"
        raise WorkerError("not_pending", message)
    for approval in run.approvals:
        approval.decision = "void"
    flow.end(run, "cancelled")
    company.worker.save(run)


def batch(company: Company, change_class: str, identity: str) -> list[Waiting]:
    """The proposals that this person may approve together. Needs a transaction.

    The guard is the running build's, and is applied again here to what would be published.
    """
    rules = company.charter.classes.get(change_class)
    if rules is None or not rules.batch:
        known = ", ".join(each.id for each in company.charter.classes.values() if each.batch)
        message = f"{dumps(change_class[:64])} is not approved in batches; these are: "
        raise WorkerError("not_a_batch", message + (known or "none"))
    found: list[Waiting] = []
    for task in (tasks.load(company, name) for name in shelves.whole(company.store, "proposed")):
        run = company.store.find(task.proposal)
        if (
            run is not None
            and run.build_hash == company.worker.contract.build_hash
            and task.change_class == change_class
            and run.payload["changes"] == _as_published(task)
            and all(
                each.passed for each in guards.judge(rules.guard, task.files, task.changes or [])
            )
            and all(each.identity != identity for each in run.approvals)
        ):
            found += (Waiting(task, approval) for approval in run.pending_approvals())
    return found


def approve_in_batch(
    company: Company, task: Task, approval: Approval, identity: str, signature: str | None
) -> None:
    """Each proposal still gets a record of its own, bound to its exact change."""
    note = f"In a batch of the class `{task.change_class}`."
    decisions.decide(company.worker, approval.id, "approved", identity, note, signature)


def _as_published(task: Task) -> list[Json]:
    return [
        {
            "path": change.path,
            "diff": diffs.make(change.before, change.after),
            "before": diffs.fingerprint(change.before),
            "after": diffs.fingerprint(change.after),
        }
        for change in task.changes or []
    ]


def _close(company: Company, run: Run, note: str) -> None:
    """Nothing is left for a person to do about it."""
    if run.is_open:
        decisions.record_closure(run, "closed", "the company", note)
        company.worker.save(run)
