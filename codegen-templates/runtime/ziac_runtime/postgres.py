"""A connection to PostgreSQL that sends many statements in one round trip."""

import itertools
import re
from typing import Any

import psycopg

from .errors import Stale

Statement = tuple[str, tuple[object, ...]]
"""Its text has a `?` for each value."""

_MOST_HELD = 200


class Link:
    def __init__(self, url: str, patience_seconds: int) -> None:
        self._connection = psycopg.connect(
            url, autocommit=True, prepare_threshold=None, connect_timeout=patience_seconds
        )
        self._cursor: Any = psycopg.ClientCursor(self._connection)
        self._prepared: dict[str, str] = {}
        self._held: list[Statement] = []
        self.send(f"SET lock_timeout = '{patience_seconds}s'", ())

    @property
    def closed(self) -> bool:
        return self._connection.closed

    def hold(self, statement: str, values: tuple[object, ...]) -> None:
        """It goes with the next statement that is sent."""
        self._held.append((statement, values))
        if len(self._held) > _MOST_HELD:
            self.flush()

    def send(self, statement: str, values: tuple[object, ...]) -> list[tuple[Any, ...]]:
        self._held.append((statement, values))
        self.flush()
        cursor = self._cursor.set_result(-1)
        return [] if cursor.rownumber is None else cursor.fetchall()

    def flush(self) -> None:
        batch, self._held = self._held, []
        script = ";".join(self._call(*each) for each in batch)
        try:
            self._cursor.execute(script, [value for _, given in batch for value in given])
        except psycopg.errors.AssertFailure:
            raise Stale from None

    def rollback(self) -> None:
        self._held = []
        self._connection.rollback()

    def close(self) -> None:
        self._connection.close()

    def _call(self, statement: str, values: tuple[object, ...]) -> str:
        """A statement with values is planned once, and then called by name."""
        if not values:
            return statement.replace("%", "%%")
        if statement not in self._prepared:
            name, numbers = f"ziac_{len(self._prepared)}", itertools.count(1)
            numbered = re.sub(r"\?", lambda _: f"${next(numbers)}", statement)
            self._cursor.execute(f"PREPARE {name} AS {numbered}")
            self._prepared[statement] = f"EXECUTE {name}({','.join(['%s'] * len(values))})"
        return self._prepared[statement]
