"""Employees, and who is free for a job. Every function needs a transaction."""

import re
from collections.abc import Iterable

from ..values import Json
from . import shelves
from .charter import Fill
from .office import Company, unknown
from .shelves import Filed, Place

CHARTERED = "chartered"
_DENIAL = re.compile(
    r"\bI(?:'m|’m| am) (?:not (?:an? )?(?:AI|bot|robot|machine)"
    r"|(?:a )?(?:real )?(?:human|person))\b",
    re.IGNORECASE,
)


class Employee(Filed):
    number: int
    role: str
    team: str | None = None
    manager: str | None = None
    fill: Fill = "ai"
    disclose: bool = True
    rate: int | None = None
    balance: int = 0
    """The sum of its entries in the ledger. Only `books` changes it."""
    granted: int = 0
    """What it was given, less what it gave back."""
    tasks: list[str] = []
    """Those in which it has an open job."""
    last_task: str | None = None
    paused_for: str | None = None
    is_retired: bool = False
    seat: dict[str, Json] = {}
    """What the charter last said, so that a new build undoes no change that it does not repeat."""


def find(company: Company, name: str | None) -> Employee | None:
    found = shelves.get(company.store, "employee", name) if name else None
    return None if found is None else Employee.model_validate(found)


def load(company: Company, name: str) -> Employee:
    if (employee := find(company, name)) is None:
        raise unknown("employee", name)
    return employee


def save(company: Company, employees: Iterable[Employee]) -> None:
    shelves.file(company.store, "employee", ((each, _places(company, each)) for each in employees))


def of_team(team: str | None) -> str:
    """The shelf of its members."""
    return f"team {team or ''}"


def best_free(
    company: Company, team: str, role: str, fills: Iterable[Fill], but: str | None
) -> Employee | None:
    """Of those with room for a job, the one who can pay for the most tokens."""
    found: dict[str, str] = {}
    for fill in fills:
        found |= shelves.page(company.store, _free(team, role, fill), 2)
    return next((load(company, found[at]) for at in sorted(found) if found[at] != but), None)


def has_room(company: Company, employee: Employee) -> bool:
    return len(employee.tasks) < company.charter.role(employee.role).capacity


def rate(company: Company, employee: Employee) -> int:
    return employee.rate or company.charter.spec.rate


def hold(company: Company, employee: Employee) -> int:
    """What it must set aside before a job."""
    return company.charter.roles[employee.role].max_tokens * rate(company, employee)


def hindrance(company: Company, employee: Employee) -> str | None:
    """Why its seat can take no job, money and room aside."""
    if employee.is_retired:
        return "it is no longer in the charter"
    if employee.paused_for:
        return f"it is paused until a person resumes it, as {employee.paused_for}"
    if (built := company.charter.roles.get(employee.role)) is None:
        return f"the charter has no role `{employee.role}`"
    contract = company.worker.contract.root / built.root / "contract.json"
    return None if employee.fill == "human" or contract.exists() else "its worker is not built"


def discloses(company: Company, employee: Employee) -> bool:
    return employee.disclose or company.charter.role(employee.role).outward


def speak(company: Company, employee: Employee, fill: Fill, text: str) -> str:
    """Its words as a person gets them."""
    if fill == "ai" and discloses(company, employee):
        return f"I am {employee.id}, an AI employee. {text}"
    return text


def denies_being_ai(text: str) -> bool:
    return _DENIAL.search(text) is not None


def _places(company: Company, employee: Employee) -> list[Place]:
    if employee.is_retired:
        return []
    order = shelves.rising(employee.number)
    places = [Place(CHARTERED, order), Place(of_team(employee.team), order)]
    if employee.team and not employee.paused_for and has_room(company, employee):
        means = shelves.falling(employee.balance // rate(company, employee))
        places.append(Place(_free(employee.team, employee.role, employee.fill), means + order))
    return places


def _free(team: str, role: str, fill: Fill) -> str:
    return f"free {team} {role} {fill}"
