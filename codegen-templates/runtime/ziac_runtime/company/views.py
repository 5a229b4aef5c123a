"""What the company says about itself, as JSON. Every state here is derived, and none is stored.

Amounts are whole hundredths. Every function needs a transaction.
"""

from collections import Counter
from collections.abc import Callable
from typing import get_args

from ..values import Json
from . import books, diffs, projects, roster, shelves, tasks
from .charter import Team
from .office import Company, unknown
from .projects import Gate
from .roster import Employee
from .tasks import Job, Task

PAGE_SIZE = 20
View = dict[str, Json]
SHELVES = (
    *(tasks.EXECUTING, tasks.BOARD),
    *(stage for stage in get_args(tasks.Stage) if stage not in ("working", "reviewing")),
)


def company_view(company: Company, name: str, after: str) -> View:
    active, charter = _active(company), company.charter
    teams = [_team(company, team, active) for team in charter.teams.values()]
    gates = projects.gates(company).values()
    return {
        "name": company.worker.contract.name,
        "paused": company.store.is_paused(),
        **_scale(company),
        "departments": [_department(company, each, teams) for each in charter.departments],
        "staff": _page(company, roster.of_team(None), after, _employee_named),
        "projects": [_gate(gate) for gate in gates if gate.project.part_of is None],
        "tasks": {shelf: shelves.count(company.store, shelf) for shelf in SHELVES},
    }


def department_view(company: Company, name: str, after: str) -> View:
    _require(name, company.charter.departments, "department")
    active = _active(company)
    teams = [_team(company, t, active) for t in company.charter.spec.teams if t.department == name]
    return _department(company, name, teams)


def team_view(company: Company, name: str, after: str) -> View:
    _require(name, company.charter.teams, "team")
    members = _page(company, roster.of_team(name), after, _employee_named)
    return _team(company, company.charter.teams[name], _active(company)) | {"members": members}


def employee_view(company: Company, name: str, after: str) -> View:
    employee = _employee(company, roster.load(company, name))
    return employee | {"ledger": _page(company, books.of_employee(name), after, _entry)}


def project_view(company: Company, name: str, after: str) -> View:
    _require(name, gates := projects.gates(company), "project")
    return _gate(gates[name]) | {
        "parts": [_gate(part) for part in gates[name].parts],
        "tasks": _page(company, tasks.of_project(name), after, _task_named),
    }


def tasks_view(company: Company, name: str, after: str) -> View:
    _require(name, SHELVES, "stage")
    return {"stage": name, "tasks": _page(company, name, after, _task_named)}


def task_view(company: Company, name: str, after: str) -> View:
    task = tasks.load(company, name)
    run, submission = company.store.find(task.proposal), task.submission
    author, reviewer = task.latest("work"), task.latest("review")
    claims = [claim.model_dump() for claim in submission.claims] if submission else []
    for claim, verdict in zip(claims, task.review.verdicts if task.review else [], strict=False):
        claim |= {"supported": verdict.supported, "reason": verdict.reason}
    review, team = task.review, company.charter.teams.get(task.team)
    opinion = ""
    if review and reviewer:
        counted = f"Claims supported: {sum(v.supported for v in review.verdicts)} of {len(claims)}."
        opinion = _speak(company, reviewer, f"{counted} {review.objection or ''}".strip())
    return _task(task) | {
        **task.model_dump(include={"brief", "team", "role", "change_class", "revision"}),
        **task.model_dump(include={"feedback", "findings", "comments"}),
        "jobs": [_job(task, job) for job in task.jobs],
        "open_job": task.job and task.job.model_dump(include={"kind", "fill", "person", "brief"}),
        "summary": submission and author and _speak(company, author, submission.summary),
        "claims": claims,
        "reviewer": opinion or None,
        "department": team and team.department,
        "changes": [
            {"path": each.path, "diff": diffs.make(each.before, each.after), "text": each.after}
            for each in task.changes or []
        ],
        "proposal": run and {"run": run.id, "status": run.status},
        "approvals_needed": company.charter.spec.publish.approvals,
        "approvals": [
            each.model_dump(include={"id", "decision", "identity", "note"})
            for each in (run.approvals if run else [])
        ],
    }


def ledger_view(company: Company, name: str, after: str) -> View:
    return {"ledger": _page(company, books.LEDGER, after, _entry)}


def usage_view(company: Company, name: str, after: str) -> View:
    def count(counter: str) -> int:
        return shelves.count(company.store, counter)

    return _scale(company) | {
        "tokens": {kind: count(f"{kind} tokens") for kind in ("charged", "uncharged")},
        "jobs": {kind: count(f"jobs of {kind}") for kind in ("models", "code", "people")},
        "accepted": count("accepted"),
        "rejections": _page(company, books.REJECTIONS, after, _entry),
    }


def _require(name: str, known: Json, kind: str) -> None:
    if name not in known:
        raise unknown(kind, name, known)


def _page(company: Company, shelf: str, after: str, show: Callable[[Company, str], View]) -> View:
    after = after if after.isascii() and after.isdigit() else ""
    found = list(shelves.page(company.store, shelf, PAGE_SIZE + 1, after).items())
    return {
        "total": shelves.count(company.store, shelf),
        "items": [show(company, name) for _, name in found[:PAGE_SIZE]],
        "next": found[PAGE_SIZE - 1][0] if found[PAGE_SIZE:] else None,
    }


def _active(company: Company) -> Counter[str | None]:
    """By team, the employees whose worker has a job of theirs."""
    names = {task.jobs[-1].employee for task in tasks.executing(company)}
    return Counter(roster.load(company, name).team for name in names)


def _scale(company: Company) -> View:
    money, worked = books.totals(company), shelves.count(company.store, "tasks worked on")
    return {
        "chartered": shelves.count(company.store, roster.CHARTERED),
        "active": _active(company).total(),
        "max_active": company.charter.spec.max_active,
        "money": money,
        "tasks_worked_on": worked,
        "cost_per_task": round(money["spent"] / worked) if worked else None,
    }


def _department(company: Company, name: str, teams: list[View]) -> View:
    own = [team for team in teams if team["department"] == name]
    counts = {kind: sum(team[kind] for team in own) for kind in ("chartered", "active")}
    title = company.charter.departments[name].title or name
    return {"id": name, "title": title, **counts, "teams": own}


def _team(company: Company, team: Team, active: Counter[str | None]) -> View:
    chartered = shelves.count(company.store, roster.of_team(team.id))
    lead, reviewer = roster.find(company, team.lead), roster.find(company, team.reviewer)
    if chartered <= len({each.id for each in (lead, reviewer) if each and each.team == team.id}):
        staffing, why = "needs-none", "it has nobody to supervise"
    elif lead is None or roster.hindrance(company, lead):
        staffing, why = "assemble", "it has no lead who can work"
    elif reviewer is None or _unready(company, reviewer):
        staffing, why = "assemble", "it has no reviewer who can work"
    else:
        staffing, why = "active", "its lead and reviewer are in place"
    return team.model_dump() | {
        "title": team.title or team.id,
        "staffing": staffing,
        "staffing_reason": why,
        "chartered": chartered,
        "active": active[team.id],
    }


def _unready(company: Company, employee: Employee) -> str | None:
    if why := roster.hindrance(company, employee):
        return why
    if not employee.tasks and employee.balance < (needed := roster.hold(company, employee)):
        return f"it cannot set aside the {books.credits(needed)} that a job needs"
    return None


def _employee_named(company: Company, name: str) -> View:
    return _employee(company, roster.load(company, name))


def _employee(company: Company, employee: Employee) -> View:
    held = [tasks.load(company, name) for name in employee.tasks]
    last = None
    if employee.last_task:
        task = tasks.load(company, employee.last_task)
        done = (job for job in task.jobs if job.employee == employee.id and job.cost is not None)
        last = _job(task, list(done)[-1])
    is_active = any(task.jobs[-1].fill == "ai" for task in held)
    team = company.charter.teams.get(employee.team or "")
    return employee.model_dump(include={"id", "role", "team", "manager", "fill"}) | {
        "department": team and team.department,
        "is_ai": employee.fill == "ai",
        "disclose": roster.discloses(company, employee),
        "state": "active" if is_active else "on the work board" if held else "idle",
        "not_executable": _unready(company, employee),
        "paused": employee.paused_for is not None,
        "remaining": employee.balance,
        "held": sum(task.jobs[-1].hold for task in held),
        "rate": roster.rate(company, employee),
        "current": [_job(task, task.jobs[-1]) for task in held],
        "last": last,
    }


def _gate(gate: Gate) -> View:
    state = "closed" if gate.is_closed else "open"
    return gate.project.model_dump() | {
        "state": state,
        "met": gate.met,
        "conditions": gate.conditions,
    }


def _task_named(company: Company, name: str) -> View:
    return _task(tasks.load(company, name))


def _task(task: Task) -> View:
    job = task.job or task.latest("work")
    return task.model_dump(include={"id", "title", "project", "files", "stage", "reason"}) | {
        "employee": job and job.employee,
        "person": job and job.person,
        "cost": task.cost,
    }


def _job(task: Task, job: Job) -> View:
    shown = job.model_dump(exclude={"brief", "max_tokens", "rate"})
    return shown | {"task": task.id, "title": task.title, "reserved": job.hold}


def _entry(company: Company, number: str) -> View:
    return books.load(company, number).model_dump(exclude={"places"})


def _speak(company: Company, job: Job, text: str) -> str:
    return roster.speak(company, roster.load(company, job.employee), job.fill, text)
