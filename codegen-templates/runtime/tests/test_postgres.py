"""A transaction that goes in one round trip is still all or nothing, and tells of its failure."""

from contextlib import closing

import psycopg
import pytest

from ziac_runtime.database import Database
from ziac_runtime.errors import Stale, WorkerError


@pytest.fixture
def store(postgres):
    with closing(Database(postgres())) as database:
        with database.transaction():
            database.execute("CREATE TABLE notes (text TEXT UNIQUE DEFERRABLE INITIALLY DEFERRED)")
        yield database


def write(store, *texts, holds=True):
    with store.expecting("?", holds):
        for text in texts:
            store.write("INSERT INTO notes VALUES (?)", text)


def notes(store):
    with store.reading("SELECT text FROM notes") as rows:
        return [text for (text,) in rows]


@pytest.mark.parametrize("count", [1, 500], ids=["one trip", "many trips"])
def test_a_transaction_that_fails_stores_nothing(store, count):
    texts = [f"'{number}' é %s ? $1 \\" for number in range(count)]
    with pytest.raises(Stale):
        write(store, *texts, holds=False)
    for refused in (texts[0], "cut\0short"):
        with pytest.raises(WorkerError, match="cannot be used"):
            write(store, *texts, refused)
    assert notes(store) == []
    write(store, *texts)
    assert notes(store) == texts


def test_a_lost_connection_is_reported_and_made_again(store):
    write(store, "before")
    with psycopg.connect(store.url, autocommit=True) as server:
        server.execute(
            "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    with pytest.raises(WorkerError, match="cannot be used"):
        write(store, "lost")
    write(store, "after")
    assert notes(store) == ["before", "after"]


def test_a_transaction_sees_what_came_before_its_turn_whatever_the_default(postgres, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c default_transaction_isolation=serializable")
    query = "SELECT current_setting('transaction_isolation')"
    with closing(Database(postgres())) as database, database.reading(query) as rows:
        assert rows == [("read committed",)]
