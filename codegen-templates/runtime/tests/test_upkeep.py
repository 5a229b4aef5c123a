"""Pausing, backing up, restoring and erasing, on both databases."""

import json
import os
import stat
import zipfile

import pytest
from harness import ending
from serving import listening, stored, token
from specs import CAREFUL, GATE, SIGNED_OFF, action, agent, checkpoint, loop, note, schedule, sender

from ziac_runtime import decisions, heartbeat, submissions, tokens
from ziac_runtime.attendant import Attendant
from ziac_runtime.desk import Desk
from ziac_runtime.errors import WorkerError
from ziac_runtime.queues import Queues
from ziac_runtime.selection import ABSENT
from ziac_runtime.tokens import Caller
from ziac_runtime.upkeep import backup, erasure, pausing
from ziac_runtime.values import dumps

WORK = [
    action("tally", "count", writes=["counter"]),
    action("mark", "flaky", ["tally"], {"text": {"value": "0"}}),
    checkpoint(["mark"]),
    sender(["sign_off"]),
]


@pytest.fixture
def on(with_events, request, monkeypatch):
    """Builds the same worker, with a new state, on the kind of database that is named."""

    def make(kind, nodes=WORK, **options):
        stores = {"counter": "file:counter.json"}
        if kind == "postgresql":
            monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres")())
            stores = dict.fromkeys(["spine", "counter", "outbox"], "secret:database")
        return with_events(nodes, stores=stores, loop=loop(), **options)

    return make


def submit(built, customer, text, key=None):
    caller, trigger = Caller(name="test", customer=customer), built.contract.triggers["api"]
    return submissions.submit(built.worker, caller, trigger, note(text, key or text)).operation


def fill(built, customer):
    """A finished run, a waiting one, a message, a token and a value of a run's own."""
    worker = built.worker
    done = built.approve(built.drive(submit(built, customer, f"{customer}-sent")))["run_id"]
    waiting = built.drive(submit(built, customer, f"{customer}-waits"))["run_id"]
    Queues(worker).put(
        built.contract.triggers["queue"], customer, dumps(note(f"{customer}-queued"))
    )
    with worker.database.transaction():
        place = worker.resources.place("spine", worker.store.load(waiting))
        worker.resources.write(place, f"{customer}-spine")
    (worker.files(customer) / "letter.txt").write_text(f"{customer}-letter")
    return done, waiting, token(built, customer, customer=customer)


def read(built, resource, customer, run_id=None):
    with built.worker.database.transaction():
        run = run_id and built.worker.store.load(run_id)
        return built.worker.resources.read(resource, run, customer)


def refusal(act, *arguments, **options):
    with pytest.raises(WorkerError) as raised:
        act(*arguments, **options)
    return raised.value.code


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_pause_starts_nothing_and_loses_nothing(on, kind, receiver):
    built = on(kind, SIGNED_OFF, more=[schedule()])
    partner, approved = token(built), built.decide(built.run())
    assert built.command("pause", CLAUDECODE="1").returncode == 0
    with listening(built) as service:
        assert service.get("/health").body == {"status": "paused"}
        assert service.post(note(), partner).status == 202
    assert built.drive(approved)["status"] == "running"
    assert Attendant(built.worker).serve("next_task", {})["paused"]
    assert heartbeat.beat(built.driver()) == ([], [])
    assert refusal(heartbeat.beat, built.driver(), "rounds") == "paused"
    assert "under an AI host" in built.command("resume", CLAUDECODE="1").stderr
    assert (len(stored(built)), receiver.sent) == (2, [])

    assert built.command("resume").returncode == 0
    heartbeat.beat(built.driver())
    assert (len(stored(built)), receiver.texts) == (3, ["hello"])


def test_a_pause_stops_the_call_of_a_task_that_is_under_way(build, receiver):
    built = build([agent(role="clerk", tools=["send"])], send={"approval": "none"})
    desk, run_id = Desk(built.worker), built.start()
    lease = desk.claim(run_id)
    assert pausing.pause(built.worker) == 1
    assert refusal(desk.call, lease, "send", note()) == "paused"
    assert (desk.claim(run_id), receiver.sent) == (None, [])
    pausing.resume(built.worker)
    trace = built.drive(run_id, {"draft": [{"output": note()}]})
    assert (trace["status"], trace["nodes"]["draft"]["attempts"]) == ("completed", 1)
    assert receiver.texts == ["hello"]


@pytest.mark.parametrize("kinds", [("sqlite", "postgresql"), ("postgresql", "sqlite")])
def test_a_backup_restores_to_either_database(on, kinds, receiver, tmp_path):
    old, file = on(kinds[0], binding=CAREFUL), tmp_path / "worker.zip"
    done, waiting, bearer = fill(old, "north")
    own = fill(old, "acme")[1]
    traces = [old.trace(each) for each in (done, waiting, own)]
    made = json.loads(old.command("backup", file, "--format", "json").stdout)
    assert [made[name] for name in ("runs", "resources", "messages", "files")] == [4, 6, 2, 4]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert refusal(backup.back_up, old.worker, file) == "exists"
    assert refusal(backup.restore, old.worker, file) == "not_empty"
    old.approve(traces[1])

    new = on(kinds[1], binding=CAREFUL)
    assert "paused" in new.command("restore", file).stdout
    assert [new.trace(each) for each in (done, waiting, own)] == traces
    assert (read(new, "counter", "north"), read(new, "outbox", "acme")["text"]) == (2, "acme-sent")
    assert read(new, "spine", "north", waiting) == "north-spine"
    assert (new.worker.files("north") / "letter.txt").read_text() == "north-letter"
    assert refusal(tokens.verify, new.worker, bearer) == "unauthenticated"
    assert submit(new, "north", "north-sent") == done

    pausing.resume(new.worker)
    assert [new.approve(trace)["status"] for trace in traces[1:]] == ["completed"] * 2
    assert receiver.texts == ["north-sent", "acme-sent", "north-waits", "acme-waits"]
    heartbeat.beat(new.driver())
    assert len(stored(new, status="awaiting_approval")) == 2


def test_a_restored_run_asks_a_person_before_a_call_that_it_cannot_look_up(on, receiver, tmp_path):
    old, new = (on("sqlite", [sender()], send={"gate": GATE}) for _ in range(2))
    waiting = old.run()
    backup.back_up(old.worker, tmp_path / "worker.zip")
    old.approve(waiting)
    backup.restore(new.worker, tmp_path / "worker.zip")
    pausing.resume(new.worker)
    assert ending(new.approve(waiting)) == ("outcome_unknown", "outcome_unknown")
    assert receiver.texts == ["hello"]
    assert refusal(erasure.erase, new.worker, "acme", for_real=True) == "not_at_rest"


def test_a_bad_backup_changes_nothing(on, tmp_path):
    old, new, good = on("sqlite"), on("sqlite"), tmp_path / "good.zip"
    fill(old, "north")
    made = backup.back_up(old.worker, good)

    def variant(name, content):
        path = tmp_path / f"{len(os.listdir(tmp_path))}.zip"
        with zipfile.ZipFile(good) as source, zipfile.ZipFile(path, "w") as target:
            kept = {each: source.read(each) for each in source.namelist()}
            for each, data in (kept | {name: content}).items():
                target.writestr(each, data)
        return path

    (tmp_path / "cut.zip").write_bytes(good.read_bytes()[:-40])
    for path in (
        tmp_path / "cut.zip",
        variant("manifest.json", dumps(made | {"worker": "acme/another"})),
        variant("manifest.json", dumps(made | {"format": 2})),
        variant("runs.jsonl", "[{}, []]"),
        variant("resources.jsonl", '["dropped", "north", null, 1]'),
        variant("files/north/../../outside", "x"),
    ):
        assert refusal(backup.restore, new.worker, path) == "bad_backup"
    assert (stored(new), new.worker.files("north").exists()) == ([], False)

    new.worker.files("north").mkdir(parents=True)
    (new.worker.files("north") / "letter.txt").write_text("a newer letter")
    assert refusal(backup.restore, new.worker, good) == "not_empty"


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
@pytest.mark.parametrize(("gone", "kept"), [("north", "acme"), ("acme", "north")])
def test_erasing_leaves_nothing_of_one_customer_and_all_of_another(on, kind, gone, kept, receiver):
    built = on(kind)
    worker, (_, _, bearer) = built.worker, fill(built, gone)
    done, waiting, others = fill(built, kept)
    before = built.trace(done)

    def everything():
        files = [path.read_bytes() for path in built.state.rglob("*") if path.is_file()]
        with worker.database.transaction():
            sql, tables = worker.database.execute, []
            if kind == "postgresql":
                schemas = "schemaname IN ('public', 'dbos')"
                tables = sql(
                    f"SELECT schemaname || '.' || tablename FROM pg_tables WHERE {schemas}"
                )
            return repr([files, [sql(f"SELECT * FROM {name}") for (name,) in tables]])

    def found(customer):
        held = everything()
        marks = ("sent", "waits", "queued", "spine", "letter")
        return sum(f"{customer}-{mark}" in held for mark in marks)

    counted = erasure.erase(worker, gone, for_real=False)
    assert (counted["runs"], counted["tokens"], found(gone)) == (2, 1, 5)
    assert built.command("erase", gone, "--yes").returncode == 0
    assert (found(gone), found(kept)) == (0, 5)
    assert read(built, "counter", gone) is ABSENT
    assert refusal(tokens.verify, worker, bearer) == "unauthenticated"
    assert refusal(submit, built, gone, f"{gone}-sent") == "erased"

    assert (built.trace(done), tokens.verify(worker, others).customer) == (before, kept)
    assert built.approve(built.trace(waiting))["status"] == "completed"


def test_erasing_waits_for_work_that_is_under_way(build):
    built = build([agent()])
    run_id = built.start()
    Desk(built.worker).claim(run_id)
    assert refusal(erasure.erase, built.worker, "acme", for_real=True) == "not_at_rest"
    assert refusal(erasure.erase, built.worker, "..", for_real=True) == "unknown_customer"
    decisions.cancel(built.worker, run_id)
    asked = built.command("erase", "acme")
    assert (asked.returncode, len(stored(built))) == (1, 1) and "--yes" in asked.stdout


def test_tokens_are_issued_listed_and_refused_clearly(with_events):
    built = with_events()
    scope = ["--customer", "north", "--trigger", "api", "--format", "json"]
    issued = json.loads(built.command("issue-token", "partner", *scope).stdout)
    listed = json.loads(built.command("tokens", "--format", "json").stdout)
    assert listed == {"tokens": [{k: v for k, v in issued.items() if k != "token"}]}
    assert built.command("issue-token", "model", CLAUDECODE="1").returncode == 1
    assert built.command("issue-token", "x", "--expires", "soon").returncode == 2
    for name, options, code in (
        ("partner", {}, "token_exists"),
        ("a.b", {}, "bad_name"),
        ("new", {"customer": "../north"}, "bad_name"),
        ("new", {"lifetime": 0}, "bad_expiry"),
        ("new", {"triggers": ["ask"]}, "bad_scope"),
        ("new", {"access": "scheduler", "customer": "north"}, "bad_scope"),
    ):
        assert refusal(token, built, name, **options) == code
    assert refusal(tokens.revoke, built.worker, "new") == "unknown_token"
