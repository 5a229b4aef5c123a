"""What the company remembers about a task. Every function needs a transaction."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ..values import Json
from . import shelves
from .charter import Assignment, Fill
from .office import Company, unknown
from .shelves import Filed, Place

EXECUTING, BOARD = "executing", "board"
Stage = Literal[
    "open",
    "working",
    "inspecting",
    "unreviewed",
    "reviewing",
    "proposed",
    "accepted",
    "rejected",
    "divided",
]
CONDITIONS = 2
"""Of each task: that it has passed review, and that it has been accepted."""
_MET: dict[Stage, int] = {"proposed": 1, "accepted": 2}


class Given(BaseModel):
    """What an employee hands in, which is taken exactly as typed or not at all."""

    model_config = ConfigDict(strict=True, extra="forbid")


class Edit(Given):
    path: str
    text: str | None
    """The whole new file, or `None` to delete it."""


class Claim(Given):
    text: str = Field(min_length=1)
    file: str
    passage: str


class Hire(Given):
    id: str
    role: str
    allowance: str
    team: str | None = None


class Part(Given):
    title: str = Field(min_length=1)
    files: list[str] = Field(min_length=1)
    brief: str | None = None
    team: str | None = None
    role: str | None = None


class Submission(Given):
    summary: str = Field(max_length=4000)
    edits: list[Edit] = []
    claims: list[Claim] = Field(default=[], max_length=1000)
    hires: list[Hire] = Field(default=[], max_length=100)
    parts: list[Part] = []


class Verdict(Given):
    supported: bool
    reason: str = Field(max_length=4000)


class Review(Given):
    verdicts: list[Verdict]
    objection: str | None = Field(default=None, max_length=4000)
    """What is wrong with the change, beside its claims."""


class Change(BaseModel):
    path: str
    before: str | None
    after: str | None


class Finding(BaseModel):
    check: str
    passed: bool
    detail: str


class Job(BaseModel):
    """One employee's paid turn at a task."""

    id: str
    kind: Literal["work", "review"]
    employee: str
    role: str
    fill: Fill
    brief: dict[str, Json]
    max_tokens: int
    rate: int
    build: str = ""
    """The company's, when the money was set aside."""
    person: str | None = None
    """Who took it from the work board."""
    run: str | None = None
    tokens: int = 0
    cost: int | None = None
    """`None` until it is settled."""
    used_model: bool = False
    outcome: str = "under way"

    @property
    def hold(self) -> int:
        return self.max_tokens * self.rate


class Comment(BaseModel):
    by: str
    at: int
    text: str


class Task(Filed, Assignment):
    number: int
    project: str
    files: list[str] = []
    stage: Stage = "open"
    reason: str | None = None
    """Why it stands where it does."""
    failures: int = 0
    feedback: list[str] = []
    revision: int = 0
    """Counts the attempts and modifications. Each has a copy of its own."""
    jobs: list[Job] = []
    submission: Submission | None = None
    expected: dict[str, str | None] = {}
    """The files as they were when a proposal that is being redone was first made."""
    repository: str = ""
    """The client, as it was named when the changes were made."""
    changes: list[Change] | None = None
    findings: list[Finding] = []
    contexts: list[str] = []
    """The lines around each claim's passage."""
    review: Review | None = None
    proposal: str | None = None
    """The head office's run that asks for the approvals."""
    modifiers: list[str] = []
    """The people who have modified the employee's work."""
    comments: list[Comment] = []
    counted: tuple[int, int] = (0, 0)

    @property
    def job(self) -> Job | None:
        """The open one."""
        return self.jobs[-1] if self.jobs and self.jobs[-1].cost is None else None

    @property
    def cost(self) -> int:
        return sum(job.cost or 0 for job in self.jobs)

    @property
    def conditions(self) -> tuple[int, int]:
        """How many are met, and how many it has."""
        return (0, 0) if self.stage == "divided" else (_MET.get(self.stage, 0), CONDITIONS)

    def latest(self, kind: str) -> Job | None:
        return next((job for job in reversed(self.jobs) if job.kind == kind), None)

    def start_revision(self) -> None:
        self.revision += 1
        self.changes, self.review, self.proposal, self.reason = None, None, None, None
        self.findings, self.contexts, self.expected = [], [], {}


def create(company: Company, project: str, what: Assignment, files: list[str]) -> Task:
    number = shelves.add(company.store, "posted")
    fields = what.model_dump(include=set(Assignment.model_fields))
    task = Task(id=f"t{number}", number=number, project=project, files=files, **fields)
    save(company, task)
    return task


def load(company: Company, name: str) -> Task:
    if (found := shelves.get(company.store, "task", name)) is None:
        raise unknown("task", name)
    return Task.model_validate(found)


def every(company: Company) -> list[Task]:
    return [Task.model_validate(each) for each in shelves.every(company.store, "task")]


def executing(company: Company) -> list[Task]:
    return [load(company, name) for name in shelves.whole(company.store, EXECUTING)]


def save(company: Company, task: Task) -> None:
    for name, new, old in zip(("met", "conditions"), task.conditions, task.counted, strict=True):
        if new != old:
            shelves.add(company.store, f"{name} {task.project}", new - old)
    task.counted = task.conditions
    stands = task.stage if task.job is None else BOARD if task.job.fill == "human" else EXECUTING
    names = (stands, of_project(task.project))
    places = [Place(name, shelves.rising(task.number)) for name in names]
    shelves.file(company.store, "task", [(task, places)])


def of_project(project: str) -> str:
    """The shelf of its tasks."""
    return f"project {project}"
