"""What people do in the company, from a terminal or a page. Each is one transaction."""

from collections.abc import Generator
from contextlib import contextmanager

from ..docket import OWNER
from ..errors import WorkerError
from ..people import Person
from ..state import now
from ..values import Json
from . import books, hiring, jobs, projects, proposals, roster, tasks
from .charter import Assignment, Fill
from .jobs import Outcome
from .office import Company
from .tasks import Comment, Job, Submission, Task

_TEXT_LENGTH = 4000


def is_owner(person: Person) -> bool:
    return OWNER in person.answers_for


def post(
    company: Company, person: Person, what: Assignment, files: list[str], part_of: str | None
) -> Task:
    _require_short(what.title, what.brief)
    with company.transaction():
        task = projects.post(company, what, list(dict.fromkeys(files)), part_of)
        task.comments.append(_comment(person, "Posted this task."))
        tasks.save(company, task)
    return task


def accept(company: Company, person: Person, name: str) -> Task:
    """Takes a job from the work board."""
    with _editing(company, name) as task:
        job, author = _on_board(task), task.latest("work")
        if job.person not in (None, person.identity):
            raise WorkerError("taken", f"{job.person} has already accepted {name}")
        if job.kind == "review" and author and person.identity in (author.person, *task.modifiers):
            raise WorkerError("own_work", "nobody reviews their own work")
        job.person = person.identity
    return task


def submit(company: Company, person: Person, name: str, result: Json) -> Task:
    with _editing(company, name) as task:
        if (job := _on_board(task)).person != person.identity:
            raise WorkerError("not_accepted", f"only whoever has accepted {name} submits it")
        # A slip is refused here, before it can cost an attempt.
        if job.kind == "work":
            jobs.parse(Submission, result)
        else:
            jobs.parse_review(task, result)
        jobs.finish(company, task, job, Outcome(result))
    return task


def comment(company: Company, person: Person, name: str, text: str) -> Task:
    if not text.strip():
        raise WorkerError("no_comment", "the comment is empty")
    _require_short(text)
    with _editing(company, name) as task:
        task.comments.append(_comment(person, text.strip()))
    return task


def modify(
    company: Company, person: Person, name: str, changed: Json, revision: int | None = None
) -> Task:
    """`changed` has some fields of a submission. Its edits go on top of the proposal's."""
    with _editing(company, name) as task:
        if task.stage != "proposed" or task.submission is None:
            raise WorkerError("not_proposed", f"{name} has no open proposal: it is {task.stage}")
        if revision not in (None, task.revision):
            raise WorkerError("moved_on", "the proposal has changed since you opened it")
        kept = task.submission.model_dump(include={"summary", "claims"})
        submission = jobs.parse(Submission, kept | changed)
        if submission.hires or submission.parts:
            raise WorkerError(
                "bad_result", "a modification has only `edits`, `claims` and `summary`"
            )
        proposals.withdraw(company, task)
        proposals.redo(task, submission.edits, submission)
        task.modifiers.append(person.identity)
        task.comments.append(_comment(person, "Modified the proposal, which voided its approvals."))
    return task


def reopen(company: Company, person: Person, name: str) -> Task:
    _require_owner(person)
    with _editing(company, name) as task:
        if task.stage != "rejected":
            raise WorkerError("not_rejected", f"{name} is {task.stage}, not rejected")
        task.stage, task.failures, task.reason = "open", 0, None
        task.comments.append(_comment(person, "Reopened this task."))
    return task


def drop(company: Company, person: Person, name: str) -> Task:
    _require_owner(person)
    with _editing(company, name) as task:
        if task.stage in ("accepted", "rejected", "divided"):
            raise WorkerError("already_ended", f"{name} is already {task.stage}")
        if task.job and task.job.fill == "ai":
            raise WorkerError("executing", f"{name} is executing; drop it once that job has ended")
        if task.job:
            _release(company, task, task.job)
        if task.stage == "proposed":
            proposals.withdraw(company, task)
        task.stage, task.reason = "rejected", f"{person.identity} dropped it."
    return task


def hire(
    company: Company,
    person: Person,
    by: str,
    name: str,
    role: str,
    allowance: str,
    team: str | None,
) -> None:
    _require_owner(person)
    with company.transaction():
        why = hiring.hire(company, by, name, role, allowance, team)
    # Outside the transaction, so that the ledger keeps the refusal.
    if why:
        raise WorkerError("hire_refused", f"the hire is refused: {why}")


def change_seat(
    company: Company,
    person: Person,
    name: str,
    fill: Fill | None = None,
    disclose: bool | None = None,
    resume: bool = False,
) -> None:
    _require_owner(person)
    with company.transaction():
        employee, said = roster.load(company, name), list[str]()
        if disclose is False and company.charter.role(employee.role).outward:
            raise WorkerError("outward", f"`{employee.role}` faces outward, so it always discloses")
        if resume and not employee.paused_for:
            raise WorkerError("not_paused", f"`{name}` is not paused")
        for task in [tasks.load(company, each) for each in employee.tasks if fill == "ai"]:
            if task.job and task.job.fill == "human" and not task.job.person:
                _release(company, task, task.job)
                tasks.save(company, task)
        employee = roster.load(company, name)
        if fill is not None:
            employee.fill = fill
            said.append(f"set `fill` to {fill}")
        if disclose is not None:
            employee.disclose = disclose
            said.append(f"turned `disclose` {'on' if disclose else 'off'}")
        if resume:
            employee.paused_for = None
            said.append("resumed it")
        if not said:
            raise WorkerError("no_change", "say what is to change")
        roster.save(company, [employee])
        books.note(company, "changed", name, f"{person.identity} {' and '.join(said)}.")


@contextmanager
def _editing(company: Company, name: str) -> Generator[Task]:
    with company.transaction():
        task = tasks.load(company, name)
        yield task
        tasks.save(company, task)


def _on_board(task: Task) -> Job:
    if task.job is None or task.job.fill != "human":
        raise WorkerError("not_on_board", f"{task.id} is not on the work board: it is {task.stage}")
    return task.job


def _release(company: Company, task: Task, job: Job) -> None:
    jobs.settle(company, task, job, Outcome())
    job.outcome, task.stage = "withdrawn", "open" if job.kind == "work" else "unreviewed"


def _comment(person: Person, text: str) -> Comment:
    return Comment(by=person.identity, at=now(), text=text)


def _require_owner(person: Person) -> None:
    if not is_owner(person):
        raise WorkerError("not_owner", "this is for the company's owner to do")


def _require_short(*texts: str) -> None:
    if any(len(text) > _TEXT_LENGTH for text in texts):
        raise WorkerError("too_long", f"a text may have {_TEXT_LENGTH:,} characters at most")
