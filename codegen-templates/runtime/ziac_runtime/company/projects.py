"""Projects: gates of conditions, which divide until a leaf is one task."""

from typing import NamedTuple

from pydantic import BaseModel

from ..errors import WorkerError
from ..values import digest
from . import copies, front_matter, globs, hiring, roster, shelves, tasks
from .charter import Assignment, Plan
from .office import Company, unknown
from .tasks import Part, Task


class Project(BaseModel):
    id: str
    title: str
    part_of: str | None = None


class Gate(NamedTuple):
    """A project with all that is below it. It is worked out when asked for, and never stored."""

    project: Project
    parts: list["Gate"]
    met: int
    conditions: int
    is_divided: bool

    @property
    def is_closed(self) -> bool:
        return self.is_divided and self.met == self.conditions


def gates(company: Company) -> dict[str, Gate]:
    """Needs a transaction."""
    store, known = company.store, _known(company)
    waiting = {plan.id for plan in _undivided(company)}
    below: dict[str | None, list[Project]] = {}
    for project in known.values():
        below.setdefault(project.part_of, []).append(project)
    found: dict[str, Gate] = {}

    def gate(project: Project) -> Gate:
        parts = [gate(part) for part in below.get(project.id, [])]
        met, conditions = (shelves.count(store, f"{n} {project.id}") for n in ("met", "conditions"))
        met += sum(part.met for part in parts)
        conditions += sum(part.conditions for part in parts)
        is_divided = project.id not in waiting and all(part.is_divided for part in parts)
        found[project.id] = Gate(project, parts, met, conditions, is_divided)
        return found[project.id]

    for project in below.get(None, []):
        gate(project)
    return found


def divide_chartered(company: Company) -> None:
    """Makes the tasks of each leaf, once for each build. No file gets a second task from it."""
    with company.transaction():
        plans = _undivided(company)
        for plan in company.charter.spec.projects if plans else []:
            _save(company, Project(id=plan.id, title=plan.title, part_of=plan.part_of))
    for plan in plans:
        matches = _matches(company, plan)
        with company.transaction():
            taken: list[str] | None = shelves.get(company.store, "taken", plan.id)
            new = sorted(set(matches) - set(taken or []))
            if plan.each is None and taken is None:
                tasks.create(company, plan.id, plan, [])
            for first in range(0, len(new), plan.per_task):
                tasks.create(company, plan.id, plan, new[first : first + plan.per_task])
            shelves.put(company.store, "taken", plan.id, [*(taken or []), *new])
            shelves.put(company.store, "divided", plan.id, _version(company, plan))


def post(company: Company, what: Assignment, files: list[str], part_of: str | None) -> Task:
    """A new leaf, with its one task. Needs a transaction."""
    charter = company.charter
    if not (what.title.strip() and what.brief.strip()):
        raise WorkerError("bad_task", "a task needs a title and a brief")
    if part_of is not None and part_of not in _known(company):
        raise unknown("project", part_of)
    for kind, name, known in (
        ("role", what.role, charter.roles),
        ("change class", what.change_class, charter.classes),
    ):
        if name not in known:
            raise WorkerError("bad_task", unknown(kind, name, known).message)
    if why := hiring.unstaffable(company, what.team):
        raise WorkerError("bad_task", why)
    for path in files:
        if not globs.matches(
            copies.require_plain(path), charter.classes[what.change_class].guard.paths
        ):
            raise WorkerError("bad_task", f"`{path}` is outside the class `{what.change_class}`")
    # No chartered id starts with a digit.
    project = Project(
        id=str(shelves.add(company.store, "projects")), title=what.title, part_of=part_of
    )
    _save(company, project)
    return tasks.create(company, project.id, what, files)


def divide(company: Company, task: Task, by: str, parts: list[Part]) -> str | None:
    """Hands a task down in parts, or says why not. Each has fewer files, so dividing ends."""
    shared = sorted(path for part in parts for path in part.files)
    if len(parts) < 2 or shared != sorted(task.files):
        return "two parts or more must share out the task's files, each file once"
    employee = roster.load(company, by)
    for part in parts:
        why = hiring.exceeds(company, part.role or task.role, employee)
        if why := why or hiring.unstaffable(company, part.team or task.team):
            return why
    whole = Project(
        id=str(shelves.add(company.store, "projects")), title=task.title, part_of=task.project
    )
    _save(company, whole)
    for part in parts:
        own = part.model_dump(exclude={"files"}, exclude_none=True)
        tasks.create(company, whole.id, task.model_copy(update=own), part.files)
    task.stage, task.reason = "divided", f"It goes on in {len(parts)} parts, as project {whole.id}."
    return None


def _known(company: Company) -> dict[str, Project]:
    stored = map(Project.model_validate, shelves.every(company.store, "project"))
    chartered = (
        Project(**plan.model_dump(include=set(Project.model_fields)))
        for plan in company.charter.spec.projects
    )
    return {project.id: project for project in (*stored, *chartered)}


def _save(company: Company, project: Project) -> None:
    shelves.put(company.store, "project", project.id, project.model_dump())


def _undivided(company: Company) -> list[Plan]:
    plans = company.charter.spec.projects
    wholes = {plan.part_of for plan in plans}
    return [
        plan
        for plan in plans
        if plan.id not in wholes
        and shelves.get(company.store, "divided", plan.id) != _version(company, plan)
    ]


def _version(company: Company, plan: Plan) -> str:
    return digest([company.worker.contract.build_hash, plan.id])


def _matches(company: Company, plan: Plan) -> list[str]:
    if plan.each is None:
        return []
    repository = copies.client()
    return [
        path
        for path in copies.listing(company)
        if globs.matches(path, plan.each)
        and not (repository / path).is_symlink()
        and (not plan.lacking or front_matter.lacks(repository / path, plan.lacking))
    ]
