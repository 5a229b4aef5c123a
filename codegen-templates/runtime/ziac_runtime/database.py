"""One serialized transaction at a time, on SQLite or PostgreSQL, and who is alive to use it."""

import fcntl
import hashlib
import os
import sqlite3
import threading
import time
import uuid
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .errors import Stale, WorkerError

_BUSY_SECONDS = 15
_TABLES = (
    "ziac_runs (worker TEXT, id TEXT, source TEXT, status TEXT, build TEXT, wake_at BIGINT,"
    " created_at BIGINT, locks TEXT, document TEXT, customer TEXT, PRIMARY KEY (worker, id))",
    "ziac_events (run TEXT, seq INTEGER, document TEXT, PRIMARY KEY (run, seq))",
    "ziac_records (worker TEXT, kind TEXT, name TEXT, document TEXT,"
    " PRIMARY KEY (worker, kind, name))",
    "ziac_resources (part TEXT, scope TEXT, document TEXT, PRIMARY KEY (part, scope))",
)
# Each is partial. Until it has statistics, PostgreSQL would else search one of them for a run's id.
_INDEXES = (
    "ziac_runs_due ON ziac_runs (worker, wake_at) WHERE wake_at IS NOT NULL",
    "ziac_runs_status ON ziac_runs (worker, status, build) WHERE status IS NOT NULL",
    "ziac_runs_locking ON ziac_runs (worker) WHERE locks <> '{}'",
)
_MIGRATIONS = (
    (
        *(f"CREATE TABLE {table}" for table in _TABLES),
        *(f"CREATE INDEX {index}" for index in _INDEXES),
    ),
    (
        "ALTER TABLE ziac_runs ADD COLUMN alarm TEXT",
        "CREATE INDEX ziac_runs_without_alarm ON ziac_runs (worker, wake_at, created_at)"
        " WHERE wake_at IS NOT NULL AND alarm IS NULL",
    ),
    ("CREATE TABLE ziac_nodes (run TEXT, page INTEGER, document TEXT, PRIMARY KEY (run, page))",),
)
"""What makes each format from the one before."""
FORMAT = len(_MIGRATIONS)
_POSTGRES_SETUP = (
    "CREATE OR REPLACE FUNCTION ziac_expect(holds boolean) RETURNS void LANGUAGE plpgsql"
    " AS 'BEGIN IF holds IS NOT TRUE THEN RAISE assert_failure; END IF; END'",
    # Compressing a run each time that it is saved would cost more than all else.
    "ALTER TABLE ziac_runs SET (toast_tuple_target = 8160)",
)


class Database:
    """A connection that threads share. Transactions exclude each other across processes."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.process = uuid.uuid4().hex
        """Names this process for as long as it lives."""
        self.known: dict[object, Any] = {}
        """What the open transaction has read ahead, to spare it a round trip."""
        self._lock = threading.RLock()
        self._connection: Any = None
        self._file: Any = None
        self._errors: tuple[type[Exception], ...] = (sqlite3.Error, OSError)
        self._presence: Any = None
        self.path = Path(url.removeprefix("sqlite:///")) if url.startswith("sqlite:///") else None
        if self.path is None and not url.startswith(("postgresql://", "postgres://")):
            raise WorkerError("bad_store", "a store's URL must start postgresql:// or sqlite:///")

    @contextmanager
    def transaction(self) -> Generator[None]:
        with self._begun():
            if self.path is None:
                self._connection.flush()
            yield

    @contextmanager
    def reading(self, query: str, *values: object) -> Generator[list[tuple[Any, ...]]]:
        """A transaction that begins with a query, in one round trip."""
        with self._begun():
            yield self.execute(query, *values)

    @contextmanager
    def expecting(self, condition: str, *values: object) -> Generator[None]:
        """A transaction that rests on a condition, and takes one round trip if it only writes.

        If the condition is false, any statement in it, or its end, may raise `Stale`.
        """
        with self._begun():
            if self.path is None:
                self.write(f"SELECT ziac_expect({condition})", *values)
            elif not self.execute(f"SELECT {condition}", *values)[0][0]:
                raise Stale
            yield

    def execute(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        """Runs one statement of the open transaction."""
        if self.path:
            return self._connection.execute(statement, values).fetchall()
        return self._connection.send(statement, values)

    def write(self, statement: str, *values: object) -> None:
        """As `execute`, for a statement that gives no rows. It may go with the next that does."""
        if self.path:
            self._connection.execute(statement, values)
        else:
            self._connection.hold(statement, values)

    def commit_lazily(self) -> None:
        """Lets the open transaction end before it is on the disk, where the next one puts it."""
        if self.path is None:
            self.write("SET LOCAL synchronous_commit = off")

    def announce(self) -> str:
        """Takes the lock that shows this process to be alive. Its death frees the lock."""
        if self._presence is None:
            if self.path:
                marker = self._marker(self.process)
                marker.parent.mkdir(exist_ok=True)
                self._forget_the_dead(marker.parent)
                self._presence = marker.open("w")
                fcntl.flock(self._presence, fcntl.LOCK_EX)
            else:
                self._presence = self.execute("SELECT pg_advisory_lock(?)", _key(self.process))
        return self.process

    def is_alive(self, process: str) -> bool:
        if process == self.process:
            return True
        if not self.path:
            return not self.execute("SELECT pg_try_advisory_xact_lock(?)", _key(process))[0][0]
        try:
            with self._marker(process).open() as marker:
                fcntl.flock(marker, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            return False
        self._marker(process).unlink(missing_ok=True)
        return False

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None
            if self.path and self._presence is not None:
                self._marker(self.process).unlink(missing_ok=True)
                self._presence.close()
            self._presence = None

    @contextmanager
    def _begun(self) -> Generator[None]:
        """On PostgreSQL, it has its turn only once a statement has been sent."""
        with self._lock:
            try:
                if self._connection is None:
                    self._connect()
                with self._exclusive():
                    yield
            except self._errors as error:
                # A driver's message can quote the URL, and so its password.
                why = str(error) if self.path else type(error).__name__
                raise WorkerError("store_unavailable", f"the store cannot be used: {why}") from None

    @contextmanager
    def _exclusive(self) -> Generator[None]:
        try:
            self.write("BEGIN IMMEDIATE" if self.path else "BEGIN")
            if not self.path:
                self.write("SELECT pg_advisory_xact_lock(?)", _TURN)
            yield
            # SQLite would go on writing to a file that has been deleted.
            if self.path and not os.path.samestat(self._file, self.path.stat()):
                raise OSError("its file was replaced; start the worker again")
            self._connection.commit()
        except BaseException:
            with suppress(*self._errors):
                self._connection.rollback()
            if not self.path and self._connection.closed:
                self._connection = None
            raise
        finally:
            self.known.clear()

    def _connect(self) -> None:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            connection: Any = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            # Two first connections may both try to switch; the mode is only for speed.
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            self._file = self.path.stat()
        else:
            import psycopg

            from .postgres import Link

            self._errors = (psycopg.Error, OSError)
            connection = Link(self.url, _BUSY_SECONDS)
            if self._presence is not None:
                connection.send("SELECT pg_advisory_lock(?)", (_key(self.process),))
        self._connection = connection
        try:
            with self._exclusive():
                self._migrate()
        except BaseException:
            connection.close()
            self._connection = None
            raise

    def _migrate(self) -> None:
        self.execute("CREATE TABLE IF NOT EXISTS ziac_format (version INTEGER NOT NULL)")
        ((found,),) = self.execute("SELECT coalesce(max(version), 0) FROM ziac_format")
        if found > FORMAT:
            message = f"the store has format {found}, and this worker reads up to {FORMAT}"
            raise WorkerError("newer_store", f"{message}; build it with a newer ziac")
        if found < FORMAT:
            for statements in (*_MIGRATIONS[found:], () if self.path else _POSTGRES_SETUP):
                for statement in statements:
                    self.execute(statement)
            self.execute("DELETE FROM ziac_format")
            self.execute("INSERT INTO ziac_format VALUES (?)", FORMAT)

    def _forget_the_dead(self, markers: Path) -> None:
        for marker in markers.iterdir():
            # A new marker may not be locked yet. Asking about a dead process removes its marker.
            with suppress(FileNotFoundError):
                if marker.stat().st_mtime < time.time() - 3600:
                    self.is_alive(marker.name)

    def _marker(self, process: str) -> Path:
        return Path(f"{self.path}.processes") / process


def _key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big", signed=True)


_TURN = _key("ziac")
