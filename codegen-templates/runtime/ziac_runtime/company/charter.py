"""`company.json` as typed records. The compiler has checked it, so this only reads.

Every amount is a whole number of hundredths.
"""

from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from ..contract import by_id
from ..values import Json

FORMAT = 1
Fill = Literal["ai", "human"]


class Role(BaseModel):
    id: str
    capacity: int = 1
    outward: bool = False


class Department(BaseModel):
    id: str
    title: str | None = None


class Team(Department):
    department: str
    lead: str | None = None
    reviewer: str | None = None


class Seat(BaseModel):
    id: str
    role: str
    team: str | None = None
    manager: str | None = None
    allowance: int = 0
    count: int | None = None
    rate: int | None = None
    fill: Fill = "ai"
    disclose: bool = True

    def names(self) -> list[str]:
        if self.count is None:
            return [self.id]
        return [f"{self.id}-{number + 1}" for number in range(self.count)]


class Guard(BaseModel):
    paths: list[str]
    front_matter: list[str] | None = None
    adds_only: bool = False
    max_lines: int | None = None
    tests: list[str] = []


class ChangeClass(BaseModel):
    id: str
    guard: Guard
    checks: list[str] = []
    batch: bool = False


class Assignment(BaseModel):
    """Who is to do what, and under which guard."""

    title: str
    team: str = ""
    role: str = ""
    change_class: str = ""
    brief: str = ""


class Plan(Assignment):
    id: str
    part_of: str | None = None
    each: list[str] | None = None
    lacking: list[str] = []
    per_task: int = 1


class Policy(BaseModel):
    reviewer: str
    approvals: int
    expiry: str


class Spec(BaseModel):
    allowance: int
    rate: int
    max_active: int
    heartbeat: dict[str, str]
    reviewers: list[Json]
    publish: Policy
    roles: list[Role]
    departments: list[Department] = []
    teams: list[Team] = []
    employees: list[Seat]
    change_classes: list[ChangeClass] = []
    projects: list[Plan] = []


class BuiltRole(BaseModel):
    root: str
    max_tokens: int
    permissions: list[str] = []


class Charter(BaseModel):
    spec: Spec
    build: dict[str, Json]
    roles: dict[str, BuiltRole]

    @cached_property
    def teams(self) -> dict[str, Team]:
        return by_id(self.spec.teams)

    @cached_property
    def departments(self) -> dict[str, Department]:
        return by_id(self.spec.departments)

    @cached_property
    def classes(self) -> dict[str, ChangeClass]:
        return by_id(self.spec.change_classes)

    def role(self, name: str) -> Role:
        """A role that the charter has dropped has no capacity."""
        return next((r for r in self.spec.roles if r.id == name), Role(id=name, capacity=0))

    def options(self, role: str) -> dict[str, Json]:
        return self.build.get("roles", {}).get(role, {}).get("options") or {}
