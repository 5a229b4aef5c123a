"""What judging one criterion found."""

from dataclasses import dataclass, field
from typing import Literal

from ..contract import Criterion
from ..state import Usage
from ..values import Json

Status = Literal["passed", "failed", "unverified", "not_applicable"]


@dataclass
class Outcome:
    status: Status
    detail: str = ""
    expected: Json = None
    actual: Json = None
    grade: Json = None
    """For a rubric: who graded, against what, and why."""


@dataclass
class Finding:
    criterion: Criterion
    outcome: Outcome
    duration_ms: int
    usage: Usage = field(default_factory=Usage)

    @property
    def status(self) -> Status:
        return self.outcome.status

    @property
    def blocks(self) -> bool:
        return self.status == "failed" and self.criterion.priority == "must"
