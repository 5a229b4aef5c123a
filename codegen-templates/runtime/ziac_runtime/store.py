"""One worker's runs, events and records in its database. Most methods need a transaction."""

from collections.abc import Container, Generator, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .database import Database
from .errors import WorkerError
from .node_pages import NodePages
from .state import Operation, Run, now
from .values import Json, dumps, loads

_EVENTS_AT_ONCE = 100
_OPERATOR = "FROM ziac_records WHERE kind = 'operator' AND worker ="
_PAUSE = f"{_OPERATOR} ziac_runs.worker AND name = 'paused'"
_ONE_RUN = "FROM ziac_runs WHERE worker = ? AND id = ?"
_OPEN = f"SELECT document, (SELECT document {_PAUSE}) {_ONE_RUN}"
_UNCHANGED = f"(SELECT document = ? AND NOT EXISTS (SELECT 1 {_PAUSE}) {_ONE_RUN})"

Locks = dict[str, bool]
"""The resources that are held, each with whether it is held for writing."""


class Record(NamedTuple):
    kind: str
    name: str
    value: Json


class Store:
    def __init__(self, database: Database, worker: str) -> None:
        self._database = database
        self._sql, self._write = database.execute, database.write
        self._worker = worker
        self._pages = NodePages(database)

    @contextmanager
    def begin(self) -> Generator[None]:
        """A transaction that begins with what decides whether a new run may start."""
        query = f"SELECT name, document {_OPERATOR} ?"
        with self._database.reading(query, self._worker) as rows:
            self._know(**{"paused": None, "deployment": None} | dict(rows))
            yield

    @contextmanager
    def open(self, run_id: str) -> Generator[Run]:
        """A transaction that begins with the run, and with whether the worker is paused."""
        named = run_id if run_id.isprintable() else ""
        with self._database.reading(_OPEN, self._worker, named) as rows:
            if not rows:
                raise _unknown(run_id)
            run = self._pages.read(rows[0][0])
            self._know(paused=rows[0][1])
            yield run

    @contextmanager
    def resume(self, run: Run) -> Generator[Run]:
        """As `open`, for a run that this thread has just saved, which it need not read again.

        Raises `Stale`, at the latest at its end, if the run has changed or the worker is paused.
        """
        with self._database.expecting(_UNCHANGED, run.saved_as, self._worker, run.id):
            self._know(paused=None)
            yield run

    def find(self, run_id: str | None) -> Run | None:
        """It may have been erased, or never have been."""
        query = f"SELECT document {_ONE_RUN}"
        rows = self._sql(query, self._worker, run_id) if run_id and run_id.isprintable() else []
        return self._pages.read(rows[0][0]) if rows else None

    def load(self, run_id: str) -> Run:
        if (run := self.find(run_id)) is None:
            raise _unknown(run_id)
        return run

    def save(self, run: Run, locks: Locks) -> None:
        run.saved_as = self._pages.write(run)
        self._write(
            "INSERT INTO ziac_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)"
            " ON CONFLICT (worker, id) DO UPDATE SET status = excluded.status,"
            " wake_at = excluded.wake_at, locks = excluded.locks, document = excluded.document,"
            " alarm = CASE WHEN ziac_runs.wake_at = excluded.wake_at THEN ziac_runs.alarm END",
            *(self._worker, run.id, run.trigger, run.status, run.build_hash, run.wake_at()),
            *(run.created_at, dumps(locks), run.saved_as, run.customer),
        )
        for first in range(0, len(run.new_events), _EVENTS_AT_ONCE):
            events = run.new_events[first : first + _EVENTS_AT_ONCE]
            self._write(
                f"INSERT INTO ziac_events VALUES {', '.join(['(?, ?, ?)'] * len(events))}",
                *(value for event in events for value in (run.id, event["seq"], dumps(event))),
            )
        run.new_events = []

    def delete_run(self, run_id: str) -> None:
        self._write("DELETE FROM ziac_runs WHERE worker = ? AND id = ?", self._worker, run_id)
        self._write("DELETE FROM ziac_events WHERE run = ?", run_id)
        self._pages.delete(run_id)

    def runs(
        self, status: str | None = None, limit: int = 2**31 - 1, customer: str | None = None
    ) -> list[Run]:
        """Newest first."""
        where, values = _only(status=status, customer=customer)
        rows = self._sql(
            f"SELECT document FROM ziac_runs WHERE worker = ? {where}"
            " ORDER BY created_at DESC, id LIMIT ?",
            *(self._worker, *values, limit),
        )
        return [self._pages.read(document) for (document,) in rows]

    def due(self, customer: str | None = None) -> list[str]:
        """The runs that need attention now, oldest first."""
        where, values = _only(customer=customer)
        rows = self._sql(
            f"SELECT id FROM ziac_runs WHERE worker = ? AND wake_at <= ? {where}"
            " ORDER BY created_at, id",
            *(self._worker, now(), *values),
        )
        return [run_id for (run_id,) in rows]

    def without_alarm(self, customer: str | None, limit: int) -> list[tuple[str, int]]:
        """The runs whose time DBOS has not been told, nearest first, each with that time."""
        where, values = _only(customer=customer)
        return self._sql(
            "SELECT id, wake_at FROM ziac_runs WHERE worker = ? AND wake_at IS NOT NULL"
            f" AND alarm IS NULL {where} ORDER BY wake_at, created_at LIMIT ?",
            *(self._worker, *values, limit),
        )

    def overdue_alarms(self, customer: str | None) -> dict[str, str]:
        """Each with its run."""
        where, values = _only(customer=customer)
        query = "SELECT alarm, id FROM ziac_runs WHERE worker = ? AND wake_at <= ?"
        return dict(self._sql(f"{query} AND alarm <> '' {where}", self._worker, now(), *values))

    def wake_for(self, run_id: str, alarm: str) -> int | None:
        """The run's time, if that is still its alarm."""
        query = "SELECT wake_at FROM ziac_runs WHERE worker = ? AND id = ? AND alarm = ?"
        return next((at for (at,) in self._sql(query, self._worker, run_id, alarm)), None)

    def set_alarm(self, run_id: str, alarm: str) -> None:
        statement = "UPDATE ziac_runs SET alarm = ? WHERE worker = ? AND id = ?"
        self._write(statement, alarm, self._worker, run_id)

    def clear_alarm(self, run_id: str, alarm: str) -> None:
        statement = "UPDATE ziac_runs SET alarm = NULL WHERE worker = ? AND id = ? AND alarm = ?"
        self._write(statement, self._worker, run_id, alarm)

    def call_for(self, trigger: str) -> None:
        """Notes that a trigger may have work which can now start."""
        self.put("called_for", trigger, True)

    def take_calls(self, triggers: Container[str]) -> list[str]:
        taken = [each.name for each in self.records("called_for") if each.name in triggers]
        for trigger in taken:
            self.delete("called_for", trigger)
        return taken

    def is_paused(self) -> bool:
        return self.get("operator", "paused") is not None

    def of_other_builds(self, build_hash: str) -> dict[str, str]:
        """The unfinished runs, each with its build."""
        # Two ranges of the index, as `<>` would read every waiting run of this build.
        query = (
            "SELECT id, build FROM ziac_runs WHERE worker = ? AND build {} ?"
            " AND status IN ('running', 'waiting', 'awaiting_approval')"
        )
        both = f"{query.format('<')} UNION ALL {query.format('>')}"
        return dict(self._sql(both, *(self._worker, build_hash) * 2))

    def is_busy(self, trigger: str, customer: str | None = None) -> bool:
        where, values = _only(source=trigger, customer=customer)
        query = f"SELECT 1 FROM ziac_runs WHERE worker = ? AND status = 'running' {where} LIMIT 1"
        return bool(self._sql(query, self._worker, *values))

    def locks(self) -> Iterator[tuple[str, Locks]]:
        query = "SELECT id, locks FROM ziac_runs WHERE worker = ? AND locks <> '{}'"
        return ((run_id, loads(locks)) for run_id, locks in self._sql(query, self._worker))

    def events(self, run_id: str, after: int = 0) -> list[Json]:
        query = "SELECT document FROM ziac_events WHERE run = ? AND seq > ? ORDER BY seq"
        rows = self._sql(query, run_id, after)
        return [loads(document) for (document,) in rows]

    def operation(self, operation_id: str) -> Operation | None:
        found = self.get("operation", operation_id)
        return None if found is None else Operation.model_validate(found)

    def save_operation(self, operation: Operation) -> None:
        self.put("operation", operation.call.operation, operation.model_dump())

    def get(self, kind: str, name: str) -> Json:
        if (key := (self._worker, kind, name)) in self._database.known:
            return self._database.known[key]
        query = "SELECT document FROM ziac_records WHERE worker = ? AND kind = ? AND name = ?"
        rows = self._sql(query, self._worker, kind, name)
        return loads(rows[0][0]) if rows else None

    def put(self, kind: str, name: str, value: Json) -> None:
        self.put_all([Record(kind, name, value)])

    def put_all(self, records: list[Record]) -> None:
        """As `put`, in few statements. No two may have the same kind and name."""
        for record in records:
            self._database.known.pop((self._worker, record.kind, record.name), None)
        for first in range(0, len(records), _EVENTS_AT_ONCE):
            some = records[first : first + _EVENTS_AT_ONCE]
            self._write(
                f"INSERT INTO ziac_records VALUES {', '.join(['(?, ?, ?, ?)'] * len(some))}"
                " ON CONFLICT (worker, kind, name) DO UPDATE SET document = excluded.document",
                *(each for r in some for each in (self._worker, r.kind, r.name, dumps(r.value))),
            )

    def records(self, kind: str | None = None) -> list[Record]:
        where, values = _only(kind=kind)
        query = f"SELECT kind, name, document FROM ziac_records WHERE worker = ? {where}"
        rows = self._sql(f"{query} ORDER BY kind, name", self._worker, *values)
        return [Record(kind, name, loads(document)) for kind, name, document in rows]

    def names(self, kind: str, limit: int) -> list[str]:
        query = "SELECT name FROM ziac_records WHERE worker = ? AND kind = ? LIMIT ?"
        return [name for (name,) in self._sql(query, self._worker, kind, limit)]

    def delete(self, kind: str, name: str) -> None:
        self._database.known.pop((self._worker, kind, name), None)
        query = "DELETE FROM ziac_records WHERE worker = ? AND kind = ? AND name = ?"
        self._write(query, self._worker, kind, name)

    def after(self, kind: str, name: str, limit: int) -> list[Json]:
        """The records whose names come next in order."""
        query = "SELECT document FROM ziac_records WHERE worker = ? AND kind = ? AND name > ?"
        rows = self._sql(f"{query} ORDER BY name LIMIT ?", self._worker, kind, name, limit)
        return loads(f"[{','.join(document for (document,) in rows)}]")

    def add(self, kind: str, name: str, amount: Json = 1) -> Json:
        """Adds to a counter and returns its new value."""
        total = (self.get(kind, name) or 0) + amount
        self.put(kind, name, total)
        return total

    def _know(self, **documents: str | None) -> None:
        for name, document in documents.items():
            self._database.known[self._worker, "operator", name] = document and loads(document)


def _unknown(run_id: str) -> WorkerError:
    return WorkerError("unknown_run", f"there is no run {dumps(run_id[:64])}")


def _only(**columns: str | None) -> tuple[str, list[str]]:
    """The conditions and values that hold a query to the columns which are given."""
    given = {name: value for name, value in columns.items() if value is not None}
    return " ".join(f"AND {name} = ?" for name in given), list(given.values())
