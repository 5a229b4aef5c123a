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

from .errors import WorkerError

_BUSY_SECONDS = 15
_TABLES = (
    "ziac_runs (worker TEXT, id TEXT, source TEXT, status TEXT, build TEXT, wake_at BIGINT,"
    " created_at BIGINT, locks TEXT, document TEXT, customer TEXT, PRIMARY KEY (worker, id))",
    "ziac_events (run TEXT, seq INTEGER, document TEXT, PRIMARY KEY (run, seq))",
    "ziac_records (worker TEXT, kind TEXT, name TEXT, document TEXT,"
    " PRIMARY KEY (worker, kind, name))",
    "ziac_resources (part TEXT, scope TEXT, document TEXT, PRIMARY KEY (part, scope))",
)
_INDEXES = (
    "ziac_runs_due ON ziac_runs (worker, wake_at)",
    "ziac_runs_status ON ziac_runs (worker, status, build)",
    "ziac_runs_locking ON ziac_runs (worker) WHERE locks <> '{}'",
)
_MIGRATIONS = (
    (
        *(f"CREATE TABLE {table}" for table in _TABLES),
        *(f"CREATE INDEX {index}" for index in _INDEXES),
    ),
    (
        "ALTER TABLE ziac_runs ADD COLUMN alarm TEXT",
        "CREATE INDEX ziac_runs_without_alarm ON ziac_runs (worker, created_at)"
        " WHERE wake_at IS NOT NULL AND alarm IS NULL",
    ),
)
"""What makes each format from the one before."""
FORMAT = len(_MIGRATIONS)


class Database:
    """A connection that threads share. Transactions exclude each other across processes."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.process = uuid.uuid4().hex
        """Names this process for as long as it lives."""
        self._lock = threading.RLock()
        self._connection: Any = None
        self._cursor: Any = None
        self._file: Any = None
        self._errors: tuple[type[Exception], ...] = (sqlite3.Error, OSError)
        self._presence: Any = None
        self.path = Path(url.removeprefix("sqlite:///")) if url.startswith("sqlite:///") else None
        if self.path is None and not url.startswith(("postgresql://", "postgres://")):
            raise WorkerError("bad_store", "a store's URL must start postgresql:// or sqlite:///")

    @contextmanager
    def transaction(self) -> Generator[None]:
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

    def execute(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        """Runs one statement of the open transaction."""
        statement = statement if self.path else statement.replace("?", "%s")
        cursor = self._cursor.execute(statement, values)
        return cursor.fetchall() if self.path or cursor.rownumber is not None else []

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
    def _exclusive(self) -> Generator[None]:
        try:
            self._cursor.execute("BEGIN IMMEDIATE" if self.path else _BEGIN_IN_TURN)
            yield
            # SQLite would go on writing to a file that has been deleted.
            if self.path and not os.path.samestat(self._file, self.path.stat()):
                raise OSError("its file was replaced; start the worker again")
            self.execute("COMMIT")
        except BaseException:
            with suppress(*self._errors):
                self.execute("ROLLBACK")
            if not self.path and self._connection.closed:
                self._connection = None
            raise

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

            self._errors = (psycopg.Error, OSError)
            connection = psycopg.connect(self.url, autocommit=True, connect_timeout=_BUSY_SECONDS)
            connection.execute(f"SET lock_timeout = '{_BUSY_SECONDS}s'")
            if self._presence is not None:
                connection.execute("SELECT pg_advisory_lock(%s)", (_key(self.process),))
        self._connection, self._cursor = connection, connection.cursor()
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
            for statements in _MIGRATIONS[found:]:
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


_BEGIN_IN_TURN = f"BEGIN; SELECT pg_advisory_xact_lock({_key('ziac')})"
