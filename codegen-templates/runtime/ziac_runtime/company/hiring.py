"""How employees come to be, and get their money: from the charter, or from whoever hires them."""

import re
from collections.abc import Iterator
from graphlib import TopologicalSorter

from .. import deployments
from ..contract import by_id
from ..errors import WorkerError
from ..values import Json, digest
from . import books, roster, shelves
from .books import Entry
from .charter import Seat
from .office import Company
from .roster import Employee

FORMAT = 1
ID = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_AT_ONCE = 1000
_OF_THE_SEAT = {"role", "team", "manager", "rate", "fill", "disclose"}


def hire(
    company: Company, by: str, name: str, role: str, amount: str, team: str | None = None
) -> str | None:
    """Why it was refused, which the ledger then says too. Needs a transaction."""
    manager = roster.load(company, by)
    team, allowance = team or manager.team, books.hundredths(amount) or 0
    if why := _objection(company, manager, name, role, allowance, team):
        books.note(company, "refused", by, f"It could not hire `{name[:64]}`: {why}.")
        return why
    number = shelves.add(company.store, "hired")
    recruit = Employee(id=name, number=number, role=role, team=team, manager=by, rate=manager.rate)
    books.record(company, [_grant(by, recruit, allowance)], [manager, recruit])
    return None


def exceeds(company: Company, role: str, manager: Employee) -> str | None:
    """Why a manager may not give work to that role, if they may not."""
    roles = company.charter.roles
    if role not in roles:
        return f"the charter has no role `{role[:64]}`"
    own = roles[manager.role].permissions if manager.role in roles else []
    if more := sorted(set(roles[role].permissions) - set(own)):
        return f"`{role}` has the permission `{more[0]}`, which `{manager.id}` lacks"
    return None


def unstaffable(company: Company, team: str) -> str | None:
    if team not in company.charter.teams:
        return f"the charter has no team `{team[:64]}`"
    return None if company.charter.teams[team].reviewer else f"the team `{team}` has no reviewer"


def follow_charter(company: Company) -> None:
    """Brings the staff in line with this build. Each step can be repeated, after a kill too."""
    spec, store = company.charter.spec, company.store
    seats = _top_down(spec.employees)
    wanted = spec.model_dump(include={"employees", "allowance", "rate", "roles"})
    with company.transaction():
        known: dict[str, Json] = shelves.get(store, "charter", "staff") or {"format": FORMAT}
        if known["format"] > FORMAT:
            message = "the company's records are of a newer format; build it with a newer ziac"
            raise WorkerError("newer_store", message)
        if known.get("followed") == digest(wanted):
            return
        deployments.require_not_replaced(company.worker)
        earlier = [Seat.model_validate(each) for each in known.get("seats", [])]
        # Written first, so that the next build also knows of seats that a kill left half filled.
        either = [seat.model_dump() for seat in (*earlier, *(s for s in seats if s not in earlier))]
        shelves.put(store, "charter", "staff", {"format": FORMAT, "seats": either})
        head = roster.find(company, seats[0].id) or _recruit(company, seats[0].id, seats[0])
        _reseat(head, seats[0])
        roster.save(company, [head])
    # Money comes back up the tree before any goes down it.
    allowances = {name: seat.allowance for seat in seats[1:] for name in seat.names()}
    for seat in reversed(earlier):
        for names in _batches(seat):
            with company.transaction():
                for name in names:
                    _take_back(company, name, allowances.get(name), head.id)
    with company.transaction():
        _fund(company, roster.load(company, head.id))
    for seat in seats[1:]:
        for names in _batches(seat):
            with company.transaction():
                _fill(company, seat, names)
    with company.transaction():
        # One who has left may yet get a refund, so its seat is remembered while money is held.
        kept = either if books.totals(company)["held"] else [seat.model_dump() for seat in seats]
        followed = {"format": FORMAT, "seats": kept, "followed": digest(wanted)}
        shelves.put(store, "charter", "staff", followed)


def follow_again(company: Company) -> None:
    """After a refund that the charter could not yet take back. Needs a transaction."""
    known = shelves.get(company.store, "charter", "staff")
    shelves.put(company.store, "charter", "staff", known | {"followed": None})


def _objection(
    company: Company,
    manager: Employee,
    name: str,
    role: str,
    allowance: int,
    team: str | None,
) -> str | None:
    if not ID.fullmatch(name):
        return "an id is a lower-case letter, then up to 63 of those, digits, `-` or `_`"
    if roster.find(company, name):
        return "that id is taken"
    if why := roster.hindrance(company, manager) or exceeds(company, role, manager):
        return why
    if team and (why := unstaffable(company, team)):
        return why
    if not allowance:
        return "an allowance must be above zero, and written as in 250 or 1,000.50"
    return _shortfall(manager, allowance)


def _shortfall(manager: Employee, needed: int) -> str | None:
    if needed <= manager.balance:
        return None
    has = books.credits(manager.balance)
    return f"that takes {books.credits(needed)}, and `{manager.id}` has {has}"


def _grant(source: str, employee: Employee, amount: int) -> Entry:
    employee.granted += amount
    return Entry(kind="allocated", source=source, target=employee.id, amount=amount)


def _top_down(seats: list[Seat]) -> list[Seat]:
    known = by_id(seats)
    order = TopologicalSorter({seat.id: [seat.manager] if seat.manager else [] for seat in seats})
    return [known[name] for name in order.static_order()]


def _batches(seat: Seat) -> Iterator[list[str]]:
    """Short transactions, as other processes wait for each."""
    names = seat.names()
    return (names[first : first + _AT_ONCE] for first in range(0, len(names), _AT_ONCE))


def _recruit(company: Company, name: str, seat: Seat) -> Employee:
    return Employee(id=name, number=shelves.add(company.store, "hired"), role=seat.role)


def _reseat(employee: Employee, seat: Seat) -> None:
    said = seat.model_dump(include=_OF_THE_SEAT)
    for field, value in said.items():
        if field not in employee.seat or employee.seat[field] != value:
            setattr(employee, field, value)
    employee.seat, employee.is_retired = said, False


def _take_back(company: Company, name: str, allowance: int | None, head: str) -> None:
    """From one who has left the charter, or whose allowance it has lowered."""
    employee = roster.find(company, name) if name != head else None
    if employee is None or (allowance is not None and employee.granted <= allowance):
        return
    employee.is_retired = allowance is None
    amount = employee.balance
    if allowance is not None:
        amount = min(amount, employee.granted - allowance)
    manager = roster.find(company, employee.manager)
    manager = manager if manager and not manager.is_retired else roster.load(company, head)
    employee.granted -= amount
    entry = Entry(kind="returned", source=name, target=manager.id, amount=amount)
    books.record(company, [entry] if amount else [], [employee, manager])


def _fund(company: Company, head: Employee) -> None:
    change = company.charter.spec.allowance - books.totals(company)["funded"]
    if change > 0:
        books.record(company, [_grant(books.OWNER, head, change)], [head])
    elif amount := min(-change, head.balance):
        entry = Entry(kind="returned", source=head.id, target=books.OWNER, amount=amount)
        books.record(company, [entry], [head])


def _fill(company: Company, seat: Seat, names: list[str]) -> None:
    if (manager := roster.find(company, seat.manager)) is None:
        return
    known = [roster.find(company, name) for name in names]
    first = shelves.add(company.store, "hired", len(names)) - len(names) + 1
    staff = [
        employee or Employee(id=name, number=number, role=seat.role)
        for number, (name, employee) in enumerate(zip(names, known, strict=True), first)
    ]
    for employee in staff:
        _reseat(employee, seat)
    owed = [
        (each, seat.allowance - each.granted) for each in staff if each.granted < seat.allowance
    ]
    if why := _shortfall(manager, sum(amount for _, amount in owed)):
        books.note(company, "refused", manager.id, f"It could not fund `{seat.id}`: {why}.")
        owed = []
    books.record(company, [_grant(manager.id, *each) for each in owed], [manager, *staff])
