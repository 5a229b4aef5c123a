"""The end of a job: its money is settled, and its result taken or rejected.

Every function needs a transaction, and leaves the task to its caller to save.
"""

from typing import NamedTuple, TypeVar

from pydantic import ValidationError

from ..errors import WorkerError
from ..values import Json, first_fault
from . import books, hiring, projects, proposals, roster, shelves
from .books import Entry
from .office import Company
from .tasks import Given, Job, Review, Stage, Submission, Task

MAX_FAILURES = 3
_G = TypeVar("_G", bound=Given)


class Outcome(NamedTuple):
    result: Json = None
    trouble: str | None = None
    """Why there is no result."""
    tokens: int = 0
    used_model: bool = False
    has_receipt: bool = True


def parse(shape: type[_G], value: Json) -> _G:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        place, why = first_fault(error)
        message = f"`{place[:100] or 'the result'}` does not fit: {why}"
        raise WorkerError("bad_result", message) from None


def parse_review(task: Task, value: Json) -> Review:
    review, claims = parse(Review, value), task.submission.claims if task.submission else []
    if len(review.verdicts) != len(claims):
        message = f"it has {len(review.verdicts)} verdicts for {len(claims)} claims"
        raise WorkerError("bad_result", message)
    return review


def finish(company: Company, task: Task, job: Job, outcome: Outcome) -> None:
    trouble = settle(company, task, job, outcome) or outcome.trouble
    if trouble is None:
        try:
            if job.kind == "work":
                trouble = _take_work(company, task, job, parse(Submission, outcome.result))
            else:
                _take_review(company, task, job, parse_review(task, outcome.result))
        except WorkerError as error:
            if error.code != "bad_result":
                raise
            trouble = error.message
    if trouble and job.kind == "work":
        reject(company, task, None, trouble)
    elif trouble:
        job.outcome = f"gave no verdict: {trouble}"
        books.note(
            company, "rejected", job.employee, f"Its review did not count: {trouble}", task.id
        )
        _fail(task, "unreviewed", trouble)


def settle(company: Company, task: Task, job: Job, outcome: Outcome) -> str | None:
    """Charges what the receipt shows and refunds the rest. Says what is wrong with a bad one."""
    fault = None
    if not outcome.has_receipt:
        fault = "the provider gave no receipt"
    elif outcome.tokens > job.max_tokens:
        fault = f"its receipt shows {outcome.tokens:,} tokens, over the cap of {job.max_tokens:,}"
    job.tokens, job.used_model = outcome.tokens, outcome.used_model
    job.cost = 0 if fault else job.tokens * job.rate
    employee, store = roster.load(company, job.employee), company.store
    employee.tasks.remove(task.id)
    employee.last_task = task.id
    charge = Entry(kind="charged", source=books.HELD, target=books.SPENT, amount=job.cost)
    charge.tokens, charge.note = job.tokens, f"Nothing was charged, as {fault}." if fault else ""
    refund = Entry(
        kind="refunded", source=books.HELD, target=employee.id, amount=job.hold - job.cost
    )
    entries = [charge, refund]
    if fault:
        # Else the refund would pay for the same work again, without end.
        employee.paused_for = fault
        entries.append(Entry(kind="paused", source=employee.id, target=employee.id, note=fault))
    for entry in entries:
        entry.task, entry.employee = task.id, employee.id
    books.record(company, entries, [employee])
    if job.build != company.worker.contract.build_hash:
        hiring.follow_again(company)
    shelves.add(store, "uncharged tokens" if fault else "charged tokens", job.tokens)
    doers = "people" if job.fill == "human" else "models" if job.used_model else "code"
    shelves.add(store, f"jobs of {doers}")
    if len(task.jobs) == 1:
        shelves.add(store, "tasks worked on")
    return fault


def reject(company: Company, task: Task, reviewer: str | None, reason: str) -> None:
    """Of the work. It is tried again with the reason as feedback, a few times."""
    reason += f" (as {task.modifiers[-1]} had modified it)" if task.modifiers else ""
    if author := task.latest("work"):
        author.outcome = f"rejected by {'the reviewer' if reviewer else 'the checks'}: {reason}"
        entry = Entry(kind="rejected", source=reviewer or author.employee, target=author.employee)
        entry.task = task.id
        entry.note = f"By {f'`{reviewer}`' if reviewer else 'the checks'}: {reason}"
        books.record(company, [entry])
    task.feedback.append(reason)
    _fail(task, "open", reason)


def _fail(task: Task, back_to: Stage, reason: str) -> None:
    task.failures += 1
    if task.failures >= MAX_FAILURES:
        task.stage, task.reason = "rejected", f"It failed {task.failures} times. {reason}"
    else:
        task.stage, task.reason = back_to, f"It is to be tried again. {reason}"


def _take_work(company: Company, task: Task, job: Job, submission: Submission) -> str | None:
    for each in submission.hires:
        hiring.hire(company, job.employee, each.id, each.role, each.allowance, each.team)
    if submission.parts:
        job.outcome = "divided it"
        return projects.divide(company, task, job.employee, submission.parts)
    task.stage, task.submission, job.outcome = "inspecting", submission, "awaits review"
    return None


def _take_review(company: Company, task: Task, job: Job, review: Review) -> None:
    claims = task.submission.claims if task.submission else []
    faults = [
        f"“{claim.text}” is not supported: {verdict.reason}"
        for claim, verdict in zip(claims, review.verdicts, strict=True)
        if not verdict.supported
    ]
    faults += [review.objection] if review.objection else []
    if job.fill == "ai" and roster.denies_being_ai(
        " ".join([*faults, *(v.reason for v in review.verdicts)])
    ):
        raise WorkerError("bad_result", "it denies being an AI")
    task.review = review
    job.outcome = f"reviewed it, and {'rejected' if faults else 'passed'} it"
    if faults:
        reject(company, task, job.employee, "; ".join(faults))
    elif author := task.latest("work"):
        author.outcome = "passed review"
        note = f"By `{job.employee}`. Claims checked: {len(claims)}."
        entry = Entry(kind="passed", source=job.employee, target=author.employee, note=note)
        entry.task = task.id
        books.record(company, [entry])
        proposals.open_for(company, task, author)
