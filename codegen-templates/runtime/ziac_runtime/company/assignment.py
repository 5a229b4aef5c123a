"""Gives a task to exactly one employee, and sets its money aside. Needs a transaction."""

import secrets
from typing import Literal

from ..values import Json
from . import books, copies, diffs, hiring, roster, shelves, tasks
from .books import Entry
from .charter import Fill
from .office import Company
from .roster import Employee
from .tasks import Job, Task


def assign(company: Company, task: Task) -> bool:
    """Whether it now has a job. If not, it says why."""
    found = _worker(company, task) if task.stage == "open" else _reviewer(company, task)
    if isinstance(found, Employee):
        if (needed := roster.hold(company, found)) <= found.balance:
            _open_job(company, task, found)
            return True
        reason = (
            f"`{found.id}` must set aside {books.credits(needed)},"
            f" and has {books.credits(found.balance)}"
        )
        if task.reason != _waits(reason):
            books.note(company, "refused", found.id, f"It was not dispatched: {reason}.", task.id)
        found = reason
    if task.reason != _waits(found):
        task.reason = _waits(found)
        tasks.save(company, task)
    return False


def _waits(reason: str) -> str:
    return f"It waits, as {reason}."


def _fills(company: Company) -> list[Fill]:
    has_slot = shelves.count(company.store, tasks.EXECUTING) < company.charter.spec.max_active
    return ["ai", "human"] if has_slot else ["human"]


def _at_cap(company: Company) -> str:
    return f"the cap of {company.charter.spec.max_active} active is reached"


def _worker(company: Company, task: Task) -> Employee | str:
    if why := hiring.unstaffable(company, task.team):
        return why
    if task.change_class not in company.charter.classes:
        return f"the charter has no class `{task.change_class}`"
    fills, reviewer = _fills(company), company.charter.teams[task.team].reviewer
    while employee := roster.best_free(company, task.team, task.role, fills, reviewer):
        if roster.has_room(company, employee):
            why = roster.hindrance(company, employee)
            return f"`{employee.id}` cannot work: {why}" if why else employee
        # A new charter has lowered its capacity.
        roster.save(company, [employee])
    if "ai" not in fills:
        return _at_cap(company)
    return f"no `{task.role}` of the team `{task.team}` is free"


def _reviewer(company: Company, task: Task) -> Employee | str:
    if why := hiring.unstaffable(company, task.team):
        return why
    employee = roster.load(company, company.charter.teams[task.team].reviewer or "")
    if (author := task.latest("work")) and author.employee == employee.id:
        return f"`{employee.id}` cannot review its own work"
    if why := roster.hindrance(company, employee):
        return f"`{employee.id}` cannot review: {why}"
    if not roster.has_room(company, employee):
        return f"the reviewer `{employee.id}` is busy"
    return employee if employee.fill in _fills(company) else _at_cap(company)


def _open_job(company: Company, task: Task, employee: Employee) -> None:
    kind: Literal["work", "review"] = "work" if task.stage == "open" else "review"
    if kind == "work":
        task.start_revision()
        task.submission, task.modifiers = None, []
    # The role's worker knows a job by this id, also after the company is restored from a backup.
    name = f"{task.id}-{secrets.token_hex(6)}"
    job = Job(
        id=name,
        kind=kind,
        employee=employee.id,
        role=employee.role,
        fill=employee.fill,
        brief={"id": name, "kind": kind, **_brief(company, task, employee)},
        max_tokens=company.charter.roles[employee.role].max_tokens,
        rate=roster.rate(company, employee),
        build=company.worker.contract.build_hash,
    )
    task.jobs.append(job)
    task.stage, task.reason = "working" if kind == "work" else "reviewing", None
    employee.tasks.append(task.id)
    entry = Entry(kind="reserved", source=employee.id, target=books.HELD, amount=job.hold)
    entry.task, entry.tokens = task.id, job.max_tokens
    books.record(company, [entry], [employee])
    tasks.save(company, task)


def _brief(company: Company, task: Task, employee: Employee) -> dict[str, Json]:
    """The same for a person as for a worker."""
    brief: dict[str, Json] = {
        "task": task.id,
        "title": task.title,
        "instructions": task.brief,
        "files": task.files,
        "employee": employee.id,
        "disclose": roster.discloses(company, employee),
        "options": company.charter.options(employee.role),
    }
    if task.submission is None:
        said = [f"{each.by}: {each.text}" for each in task.comments]
        return brief | {
            "copy": str(copies.Copy(company, task).tree),
            "feedback": [*task.feedback, *said],
        }
    claims = zip(task.submission.claims, task.contexts, strict=True)
    return brief | {
        "summary": task.submission.summary,
        "changes": [
            {"path": c.path, "diff": diffs.make(c.before, c.after)} for c in task.changes or []
        ],
        "claims": [claim.model_dump() | {"context": context} for claim, context in claims],
    }
