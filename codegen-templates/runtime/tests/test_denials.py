"""What a real process refuses on each database, with effects counted at a receiver outside it."""

import resource
import shutil
import sqlite3
from contextlib import closing, contextmanager

import psycopg
import pytest
from faults import arrived, beat, finish, held, release, traces
from harness import ending
from specs import SIGNED_OFF, checkpoint, sender

from ziac_runtime import Denied
from ziac_runtime.errors import WorkerError
from ziac_runtime.state import now

SPOILED = {
    "operation": ("approval_mismatch", lambda it: setattr(it.calls[0], "operation", "op-0")),
    "digest": ("approval_mismatch", lambda it: setattr(it.calls[0], "digest", "sha256:0")),
    "spec": ("approval_mismatch", lambda it: setattr(it, "spec_hash", "sha256:0")),
    "build": ("approval_mismatch", lambda it: setattr(it, "build_hash", "sha256:0")),
    "reviewer": ("approval_mismatch", lambda it: setattr(it, "identity", "director@example.org")),
    "expiry": ("approval_expired", lambda it: setattr(it, "expires_at", now())),
    "nothing": (None, lambda it: None),
}


def test_an_approval_with_one_thing_wrong_sends_nothing(build, receiver, database):
    built = build(SIGNED_OFF)
    for name, (_, spoil) in SPOILED.items():
        with built.worker.edit(built.decide(built.run(name))) as run:
            spoil(run.approvals[0])
    beat(built)
    assert [ending(trace)[1] for trace in traces(built)] == [code for code, _ in SPOILED.values()]
    assert receiver.texts == ["nothing"]


def test_neither_another_reviewer_nor_a_model_can_record_one(build, receiver, database):
    built = build(SIGNED_OFF)
    trace = built.run()
    with pytest.raises(Denied, match="not a member"):
        built.decide(trace, identity="director@example.org")
    assert built.at_terminal("approve", types="approve", CLAUDECODE="1").returncode == 1
    assert built.command("approve", given="approve\n").returncode == 1
    assert (built.drive(trace["run_id"])["status"], receiver.sent) == ("awaiting_approval", [])


def test_an_action_gets_no_more_than_was_approved(build, receiver, database):
    tries = {
        "change": "approval_mismatch",
        "twice": "called_twice",
        "write": "resource_guarded",
        "secret": "secret_not_allowed",
    }
    built = build([checkpoint(), sender(["sign_off"], via="deliver")])
    for text in tries:
        built.decide(built.run(text))
    beat(built)
    assert [ending(trace) for trace in traces(built)] == [("failed", c) for c in tries.values()]
    assert (receiver.texts, built.resource("outbox")["text"]) == (["twice"], "twice")


@contextmanager
def locked(built, process):
    with built.worker.database.transaction():
        yield


@contextmanager
def full(built, process):
    if built.worker.database.path:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, 0))
        yield
        return
    # The server's disk is not ours to fill, so a trigger raises the error that it would.
    with psycopg.connect(built.worker.database.url, autocommit=True) as server:
        server.execute(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql"
            " AS 'BEGIN RAISE disk_full; END';"
            "CREATE TRIGGER no_room BEFORE INSERT ON ziac_runs EXECUTE FUNCTION no_room()"
        )
        yield
        server.execute("DROP FUNCTION no_room CASCADE")


@contextmanager
def gone(built, process):
    if built.worker.database.path:
        shutil.rmtree(built.state)
    else:
        address = psycopg.conninfo.conninfo_to_dict(built.worker.database.url)
        with psycopg.connect(**address | {"dbname": "postgres"}, autocommit=True) as server:
            server.execute(f"DROP DATABASE {address['dbname']} WITH (FORCE)")
    yield


@pytest.mark.parametrize("fault", [locked, full, gone])
def test_a_store_that_fails_before_the_intent_means_no_call(build, receiver, database, fault):
    built = build(SIGNED_OFF)
    run_id = built.decide(built.run())
    process = held(built, "gateway:Gateway.call", "heartbeat", PATIENCE=1)
    arrived(process)
    with fault(built, process):
        release(process)
        assert "error: the store cannot be used" in finish(process, 1)
    assert receiver.sent == []
    if fault is not gone:
        beat(built)
        assert (built.trace(run_id)["status"], receiver.texts) == ("completed", ["hello"])


def test_a_store_of_a_newer_format_is_refused(build):
    built = build(SIGNED_OFF)
    run_id = built.start()
    built.worker.close()
    with closing(sqlite3.connect(built.state / "state.db", isolation_level=None)) as other:
        other.execute("UPDATE ziac_format SET version = 99")
    with pytest.raises(WorkerError, match="format 99"):
        built.drive(run_id)
