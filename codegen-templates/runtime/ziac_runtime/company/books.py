"""The company's one ledger of money and verdicts, which is only ever added to.

Amounts are whole hundredths. Every function but `audit` needs a transaction.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from ..errors import WorkerError
from ..state import now
from ..values import Json
from . import roster, shelves, tasks
from .office import Company
from .roster import Employee
from .shelves import Filed, Place

# The accounts that are nobody's. No id can be spelled so.
OWNER, HELD, SPENT = "(owner)", "(held)", "(spent)"
LEDGER, REJECTIONS = "ledger", "rejections"
_AMOUNT = re.compile(r"([0-9]{1,15}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4})(?:\.([0-9]{1,2}))?")

Kind = Literal[
    "allocated",
    "returned",
    "reserved",
    "charged",
    "refunded",
    "refused",
    "passed",
    "rejected",
    "accepted",
    "paused",
    "changed",
]


class Entry(Filed):
    id: str = ""
    at: int = 0
    kind: Kind
    source: str
    target: str
    amount: int = 0
    """What moves from `source` to `target`. Without one, the entry only concerns them."""
    task: str | None = None
    tokens: int = 0
    note: str = ""
    employee: str | None = None
    """Whose it is, where neither account says."""


def credits(amount: int) -> str:
    return f"{'-' if amount < 0 else ''}{abs(amount) // 100:,}.{abs(amount) % 100:02}"


def hundredths(text: str) -> int | None:
    """Reads what `credits` writes. A comma only ever groups thousands, so `12,50` is no amount."""
    if not (found := _AMOUNT.fullmatch(text.strip())):
        return None
    return int(found[1].replace(",", "")) * 100 + int((found[2] or "").ljust(2, "0"))


def record(company: Company, entries: list[Entry], employees: Iterable[Employee] = ()) -> None:
    """Appends the entries and moves their money. Saves `employees`, which are all whose it is."""
    store, holders = company.store, {employee.id: employee for employee in employees}
    for account, change in _changes(entries).items():
        if account in (OWNER, HELD, SPENT):
            shelves.add(store, account, change)
        elif change:
            holders[account].balance += change
            if holders[account].balance < 0:
                raise WorkerError("overdrawn", f"`{account}` cannot pay {credits(-change)}")
    for number, entry in enumerate(entries, shelves.count(store, LEDGER) + 1):
        entry.id, entry.at = str(number), now()
    shelves.file(store, "entry", ((entry, _places(entry)) for entry in entries))
    roster.save(company, holders.values())


def note(company: Company, kind: Kind, about: str, text: str, task: str | None = None) -> None:
    record(company, [Entry(kind=kind, source=about, target=about, task=task, note=text)])


def of_employee(name: str) -> str:
    """The shelf of its entries, newest first."""
    return f"{LEDGER} {name}"


def load(company: Company, number: str) -> Entry:
    return Entry.model_validate(shelves.get(company.store, "entry", number))


def totals(company: Company) -> dict[str, int]:
    funded, held, spent = (shelves.count(company.store, name) for name in (OWNER, HELD, SPENT))
    return {"funded": -funded, "held": held, "spent": spent, "remaining": -funded - held - spent}


def audit(company: Company) -> dict[str, Json]:
    """Replays the whole ledger, and compares it with every balance and open job."""
    store, faults = company.store, list[str]()
    with company.transaction():
        entries = [Entry.model_validate(each) for each in shelves.every(store, "entry")]
        stored = {each["id"]: each.get("balance", 0) for each in shelves.every(store, "employee")}
        stored |= {name: shelves.count(store, name) for name in (OWNER, HELD, SPENT)}
        jobs = [job for task in tasks.every(company) for job in task.jobs]
        sums = totals(company)
    replayed = _changes(entries)
    faults += (
        f"`{name}` has {credits(stored.get(name, 0))}, not the ledger's {credits(replayed[name])}"
        for name in sorted(stored.keys() | replayed.keys())
        if stored.get(name, 0) != replayed[name]
    )
    if sorted(int(entry.id) for entry in entries) != list(range(1, len(entries) + 1)):
        faults.append("an entry of the ledger is missing")
    if sum(job.hold for job in jobs if job.cost is None) != replayed[HELD]:
        faults.append("what is held is not what the open jobs reserved")
    if sum(job.cost or 0 for job in jobs) != replayed[SPENT]:
        faults.append("what was spent is not what the jobs cost")
    return {"ok": not faults, "entries": len(entries), "faults": faults, **sums}


def _changes(entries: list[Entry]) -> Counter[str]:
    changes = Counter[str]()
    for entry in entries:
        changes[entry.source] -= entry.amount
        changes[entry.target] += entry.amount
    return changes


def _places(entry: Entry) -> list[Place]:
    return [Place(shelf, shelves.falling(int(entry.id))) for shelf in _shelves(entry)]


def _shelves(entry: Entry) -> Iterator[str]:
    yield LEDGER
    concerned = {entry.source, entry.target, entry.employee or OWNER}
    yield from map(of_employee, sorted(concerned - {OWNER, HELD, SPENT}))
    if entry.kind == "rejected":
        yield REJECTIONS
