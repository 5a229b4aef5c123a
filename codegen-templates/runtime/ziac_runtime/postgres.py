"""A connection to PostgreSQL that sends many prepared statements in one round trip.

It drives libpq's pipeline itself, as psycopg's cursors cost more than the server's work.
"""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg import generators
from psycopg.abc import Buffer, PQGen
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from .errors import Stale

_MOST_HELD = 200
_DONE = (ExecStatus.COMMAND_OK, ExecStatus.TUPLES_OK)

_Call = tuple[bytes, Sequence[Buffer | None]]
"""A prepared statement's name, and its values."""


class Link:
    """A statement's text has a `?` for each value."""

    def __init__(self, url: str, patience_seconds: int) -> None:
        self._connection = psycopg.connect(
            url, autocommit=True, prepare_threshold=None, connect_timeout=patience_seconds
        )
        self._wire = self._connection.pgconn
        self._adapter = Transformer(self._connection)
        self._names: dict[str, bytes] = {}
        self._held: list[_Call] = []
        self.send(f"SET lock_timeout = '{patience_seconds}s'", ())
        # A server's stricter default would have a transaction read from before it had its turn.
        self.send("SET default_transaction_isolation = 'read committed'", ())

    @property
    def closed(self) -> bool:
        return self._connection.closed

    def hold(self, statement: str, values: Sequence[object]) -> None:
        """It goes with the next statement that is sent."""
        if len(self._held) >= _MOST_HELD:
            self.flush()
        name = self._names.get(statement) or self._prepare(statement)
        self._held.append(
            (name, self._adapter.dump_sequence(values, [PyFormat.TEXT] * len(values)))
        )

    def send(self, statement: str, values: Sequence[object]) -> list[tuple[Any, ...]]:
        self.hold(statement, values)
        result = self.flush()
        if not result.ntuples:
            return []
        self._adapter.set_pgresult(result)
        return self._adapter.load_rows(0, result.ntuples, tuple)

    def flush(self) -> PGresult:
        """Gives the last statement's result. The server skips all that follows one which fails."""
        batch, self._held = self._held, []
        return _checked(self._connection.wait(self._exchange(batch)))

    def commit(self) -> None:
        """One round trip is a transaction by itself, so it needs neither BEGIN nor COMMIT."""
        if self._held and self._held[0][0] == self._names["BEGIN"]:
            del self._held[0]
        else:
            self.hold("COMMIT", ())
        self.flush()

    def rollback(self) -> None:
        self._held = []
        if self._wire.pipeline_status:
            # It was cut off with answers unread, which must not pass for a later statement's.
            self.close()
        else:
            self._connection.rollback()

    def close(self) -> None:
        self._connection.close()

    def _exchange(self, batch: list[_Call]) -> PQGen[list[PGresult]]:
        wire, results = self._wire, list[PGresult]()
        wire.enter_pipeline_mode()
        for name, values in batch:
            wire.send_query_prepared(name, values)
        wire.pipeline_sync()
        yield from generators.send(wire)
        while answer := (yield from generators.fetch_many(wire)):
            if answer[0].status == ExecStatus.PIPELINE_SYNC:
                wire.exit_pipeline_mode()
                return results
            results += answer
        raise psycopg.OperationalError("the server's answer was cut off")

    def _prepare(self, statement: str) -> bytes:
        name, numbers = f"ziac_{len(self._names)}".encode(), itertools.count(1)
        self._wire.send_prepare(
            name, re.sub(r"\?", lambda _: f"${next(numbers)}", statement).encode()
        )
        _checked(self._connection.wait(generators.execute(self._wire)))
        self._names[statement] = name
        return name


def _checked(results: list[PGresult]) -> PGresult:
    for result in results:
        if result.status not in _DONE:
            error = psycopg.errors.error_from_result(result)
            raise Stale if isinstance(error, psycopg.errors.AssertFailure) else error
    return results[-1]
