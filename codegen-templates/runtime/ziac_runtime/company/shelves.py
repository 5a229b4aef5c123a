"""Ordered lists of the company's records, kept as each is saved. Needs a transaction.

A page of a shelf costs the same however much stands on it.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel

from ..store import Record, Store
from ..values import Json

_LAST = 10**18 - 1


class Place(NamedTuple):
    shelf: str
    position: str


class Filed(BaseModel):
    id: str
    places: list[Place] = []


def rising(number: int) -> str:
    """Digits sort alike under every collation of a database."""
    return f"{number:018}"


def falling(number: int) -> str:
    return rising(_LAST - min(number, _LAST))


def get(store: Store, kind: str, name: str) -> Json:
    return store.get(_own(kind), name) if name.isprintable() else None


def put(store: Store, kind: str, name: str, value: Json) -> None:
    store.put(_own(kind), name, value)


def add(store: Store, counter: str, amount: int = 1) -> int:
    return store.add(_own("count"), counter, amount)


def count(store: Store, counter: str) -> int:
    """A counter, or how much stands on the shelf of that name."""
    return get(store, "count", counter) or 0


def every(store: Store, kind: str) -> list[Json]:
    return [record.value for record in store.records(_own(kind))]


def file(store: Store, kind: str, items: Iterable[tuple[Filed, list[Place]]]) -> None:
    """Saves each item, and moves it to exactly these places."""
    records: list[Record] = []
    sizes = Counter[str]()
    for item, places in items:
        for shelf, position in set(item.places) - set(places):
            store.delete(_shelf(shelf), position)
            sizes[shelf] -= 1
        for shelf, position in set(places) - set(item.places):
            records.append(Record(_shelf(shelf), position, [position, item.id]))
            sizes[shelf] += 1
        item.places = places
        records.append(Record(_own(kind), item.id, item.model_dump(exclude_defaults=True)))
    store.put_all(records)
    for shelf, change in sizes.items():
        if change:
            add(store, shelf, change)


def page(store: Store, shelf: str, size: int, after: str = "") -> dict[str, str]:
    """Ids by position, in order."""
    return dict(store.after(_shelf(shelf), after, size))


def whole(store: Store, shelf: str) -> list[str]:
    return list(page(store, shelf, count(store, shelf)).values())


def sweep(store: Store, shelf: str, size: int) -> list[str]:
    """Its first ids. Of a longer shelf each call gives the next ones, so that none starves."""
    if count(store, shelf) <= size:
        return whole(store, shelf)
    found = page(store, shelf, size, get(store, "sweep", shelf) or "") or page(store, shelf, size)
    put(store, "sweep", shelf, max(found))
    return list(found.values())


def _own(kind: str) -> str:
    return f"company {kind}"


def _shelf(name: str) -> str:
    return _own(f"shelf {name}")
