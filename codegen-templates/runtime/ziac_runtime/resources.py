"""Where each resource's value is kept. Who may touch it is decided in `access`."""

import os
import posixpath
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from . import syncing
from .contract import Contract, ResourceBinding
from .credentials import secret
from .database import Database
from .errors import WorkerError
from .scenario import Scenario
from .selection import ABSENT
from .state import Run
from .store import Store
from .values import Json, dumps, loads, pretty


class Place(NamedTuple):
    """Resources with one place are one resource."""

    store: str
    partition: str
    scope: str


def store_of(contract: Contract, resource: str) -> tuple[str, str]:
    """The resource's store, with its path normalized, and its partition."""
    binding = contract.build.bindings.resources.get(resource, ResourceBinding(partition=resource))
    kind, _, where = binding.store.partition(":")
    return f"{kind}:{posixpath.normpath(where)}", binding.partition or ""


def database_url(contract: Contract, state_dir: Path, store: str) -> str:
    kind, _, where = store.partition(":")
    if kind == "secret":
        return secret(contract, state_dir, where)
    path = where if kind == "sqlite" else "state.db"
    return _moved_to(f"sqlite:{path}") or f"sqlite:///{state_dir / path}"


def _moved_to(store: str) -> str | None:
    """The one database that takes the place of every SQLite file in the state folder, if any."""
    kind, _, path = store.partition(":")
    is_in_folder = kind == "sqlite" and not path.startswith(("/", "../"))
    return os.environ.get("ZIAC_DATABASE_URL") if is_in_folder else None


class Resources:
    """Every method needs a transaction of the worker's own database.

    A write to any other store is first recorded there, with the outcome that it belongs to, and
    copied over before the next read. So a crash can neither lose it nor apply it without that.
    """

    def __init__(
        self,
        contract: Contract,
        state_dir: Path,
        home: Database,
        store: Store,
        scenario: Scenario | None,
    ) -> None:
        self._contract = contract
        self._state_dir = state_dir
        self._home = home
        self._store = store
        self._scenario = scenario
        self._others: dict[str, Database] = {}
        self.has_unflushed = False
        """Whether this process has recorded a write that it has not copied over."""

    def place(self, resource: str, run: Run | None, customer: str | None = None) -> Place:
        """Outside a run, it is the place of `customer`, or else of the worker's own."""
        scope = self._contract.resources[resource].scope
        owner = [run.customer if run else customer or self._contract.customer]
        if scope != "customer":
            owner.append(self._contract.name)
        if scope in ("run", "conversation"):
            if run is None:
                raise WorkerError("no_run", f"`{resource}` exists only within a {scope}")
            owner.append(run.id if scope == "run" else run.conversation)
        return Place(*store_of(self._contract, resource), "/".join(owner))

    def is_guarded(self, resource: str) -> bool:
        """Whether an approval-required tool writes it, under this name or another."""
        store, partition = store_of(self._contract, resource)
        guards = (tool for tool in self._contract.spec.tools if tool.needs_approval)
        written = (store_of(self._contract, name) for tool in guards for name in tool.writes)
        return any(s == store and (p == partition or "" in (p, partition)) for s, p in written)

    def is_shipped(self, resource: str) -> bool:
        store, _ = store_of(self._contract, resource)
        return store.startswith("file:") and not self._contract.resources[resource].mutable

    def read(self, resource: str, run: Run | None, customer: str | None = None) -> Json:
        """The value, or `ABSENT`."""
        seeds = self._scenario.resources if self._scenario else {}
        if self.is_shipped(resource):
            path = store_of(self._contract, resource)[0].removeprefix("file:")
            shipped = self._contract.root / "bound" / path
            return seeds[resource] if resource in seeds else _read_file(shipped)
        self.flush()
        place = self.place(resource, run, customer)
        if path := self._file(place):
            return _read_file(path)
        rows = self._execute(
            place,
            "SELECT document FROM ziac_resources WHERE part = ? AND scope = ?",
        )
        return loads(rows[0][0]) if rows else seeds.get(resource, ABSENT)

    def write(self, place: Place, value: Json) -> None:
        if self._file(place) is None and self._database(place) is self._home:
            self._put(place, value)
        else:
            self._store.put("write", dumps(list(place)), [list(place), value])
            self.has_unflushed = True

    def flush(self) -> None:
        for kind, name, (place, value) in self._store.records("write"):
            self._put(Place(*place), value)
            self._store.delete(kind, name)
        self.has_unflushed = False

    def values(self, places: Iterable[Place]) -> dict[Place, Json]:
        """What the places hold, with one query for each partition."""
        self.flush()
        partitions: dict[tuple[str, str], dict[str, str]] = {}
        found: dict[Place, Json] = {}
        for place in places:
            if path := self._file(place):
                found[place] = _read_file(path)
                continue
            if place[:2] not in partitions:
                query = "SELECT scope, document FROM ziac_resources WHERE part = ? AND scope >= ?"
                partitions[place[:2]] = dict(self._execute(place._replace(scope=""), query))
            if place.scope in partitions[place[:2]]:
                found[place] = loads(partitions[place[:2]][place.scope])
        return {place: value for place, value in found.items() if value is not ABSENT}

    def delete(self, place: Place) -> None:
        if path := self._file(place):
            path.unlink(missing_ok=True)
        else:
            self._execute(place, "DELETE FROM ziac_resources WHERE part = ? AND scope = ?")

    def databases(self) -> list[Database]:
        """The worker's own, and the others that it has used so far."""
        return [self._home, *self._others.values()]

    def close(self) -> None:
        for database in self._others.values():
            database.close()

    def _put(self, place: Place, value: Json) -> None:
        if path := self._file(place):
            _write_file(path, value)
            return
        self._execute(
            place,
            "INSERT INTO ziac_resources VALUES (?, ?, ?)"
            " ON CONFLICT (part, scope) DO UPDATE SET document = excluded.document",
            dumps(value),
        )

    def _execute(self, place: Place, statement: str, *more: str) -> list[tuple[Json, ...]]:
        part = place.partition
        if self._scenario or _moved_to(place.store):
            # Stores that share one database keep apart by name.
            part = f"{self._contract.name} {place.store} {part}"
        database = self._database(place)
        if database is self._home:
            return database.execute(statement, part, place.scope, *more)
        with database.transaction():
            return database.execute(statement, part, place.scope, *more)

    def _database(self, place: Place) -> Database:
        if self._scenario:
            return self._home
        url = database_url(self._contract, self._state_dir, place.store)
        if url == self._home.url:
            return self._home
        if url not in self._others:
            self._others[url] = Database(url)
        return self._others[url]

    def _file(self, place: Place) -> Path | None:
        if self._scenario or not place.store.startswith("file:"):
            return None
        path = self._state_dir / place.store.removeprefix("file:")
        customer = place.scope.partition("/")[0]
        if customer != self._contract.customer:
            path = Path(f"{path}.customers") / customer / path.name
        within = "/".join(filter(None, [place.partition, *place.scope.split("/")[2:]]))
        return Path(f"{path}.d") / f"{quote(within, safe='')}.json" if within else path


def _read_file(path: Path) -> Json:
    try:
        return loads(path.read_bytes())
    except FileNotFoundError:
        return ABSENT
    except ValueError as error:
        raise WorkerError("bad_resource", f"{path.name} is not JSON: {error}") from error


def _write_file(path: Path, value: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(pretty(value) + "\n")
        file.flush()
        os.fsync(file.fileno())
    syncing.move(Path(file.name), path)
