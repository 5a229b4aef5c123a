"""A process that keeps at work takes its runs, timers and ticks from DBOS, on each database."""

import signal
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import specs
from dbos import DBOSClient
from faults import AFTER_THE_EFFECT, NOWHERE, finish, spawn
from harness import ending
from serving import DAY, serving, stored, token, until
from specs import CAREFUL, SIGNED_OFF, action, checkpoint, note, schedule, sender

from ziac_runtime import durable, schedules
from ziac_runtime.alarms import Alarms
from ziac_runtime.errors import WorkerError
from ziac_runtime.state import now, timestamp
from ziac_runtime.submissions import submit
from ziac_runtime.tokens import Caller
from ziac_runtime.upkeep import pausing
from ziac_runtime.values import dumps, loads


class Dbos:
    """What DBOS holds, seen through its own client."""

    def __init__(self, built):
        self.client = DBOSClient(system_database_url=durable.system_url(built.worker.database))
        self.close = self.client.destroy

    def delayed(self, run_id):
        return self.client.list_workflows(status="DELAYED", workflow_id_prefix=run_id)


def test_timers_and_ticks_are_held_by_dbos(with_events, database):
    wait = {"until": "ready", "every": "1s", "expiry": "1h"}
    nodes = [
        action("poll", "poll", when={"path": "trigger.text", "in": ["2"]}, wait=wait),
        action("slow", "gated", when={"path": "trigger.text", "in": ["slow"]}),
        checkpoint(["poll"]),
    ]
    rounds = schedule(cron="30 2 * * *", timezone="America/New_York")
    built = with_events(nodes, rules={"overlap": "queue_one"}, more=[rounds])
    worker, partner = built.worker, token(built)

    def fired():
        with worker.database.transaction():
            return worker.store.get("fired", "rounds")

    with serving(built) as service, closing(Dbos(built)) as dbos:
        waits = service.post(note("2"), partner).id
        until(lambda: service.status(waits, partner), "awaiting_approval")
        expiry = worker.load(waits).approvals[0].expires_at

        def expiry_timers():
            return sum(abs(e.delay_until_epoch_ms - expiry) < 9000 for e in dbos.delayed(waits))

        until(lambda: expiry_timers() > 0, True)

        first, second = (service.post(note("slow", id), partner).id for id in "ab")
        assert service.status(second, partner) == "queued"
        (built.state / "files/open").touch()
        until(lambda: {service.status(each, partner) for each in (first, second)}, {"completed"})

        # A tick that comes during a pause is kept for its end.
        until(lambda: fired() is None, False)
        period = fired()
        pausing.pause(worker)
        with worker.database.transaction():
            worker.store.delete("fired", "rounds")
        (held,) = dbos.client.list_schedules()
        dbos.client.trigger_schedule(held["schedule_name"]).get_result(polling_interval_sec=0.05)
        assert fired() is None
        pausing.resume(worker)
        until(fired, period)

        # DBOS ticks at the instant at which the runtime holds a skipped time to be due.
        night = datetime(2021, 3, 14, tzinfo=UTC)
        (tick,) = dbos.client.backfill_schedule(held["schedule_name"], night, night + timedelta(1))
        due = schedules.latest_period(
            "30 2 * * *", ZoneInfo("America/New_York"), night + timedelta(1)
        )
        assert tick.workflow_id.endswith(
            due[1].astimezone(ZoneInfo("America/New_York")).isoformat()
        )
    assert "error" not in service.log


def test_work_goes_on_after_a_death_and_after_dbos_has_lost_it(build, receiver, database):
    built = build([sender()], send={"approval": "none"}, binding=CAREFUL)
    built.start("killed")
    finish(spawn(built, AFTER_THE_EFFECT, "heartbeat", "--watch"), -signal.SIGKILL)
    lost = built.start("lost")
    with built.worker.database.transaction():
        built.worker.store.set_alarm(lost, "one that DBOS does not have")
    with serving(built):
        until(lambda: {run.status for run in stored(built)}, {"completed"})
    assert sorted(receiver.texts) == ["killed", "lost"]


def test_a_replaced_build_stops_and_ends_no_run_of_its_successor(build, database):
    old, new = build(SIGNED_OFF), build(SIGNED_OFF)
    new.state = old.state
    new.deploy(specs.contract(SIGNED_OFF) | {"build_hash": "sha256:new"})
    first = old.run()["run_id"]
    watcher = old.spawn("heartbeat", "--watch")
    assert new.driver().take_over() == [first]
    second = new.run()["run_id"]
    assert "was replaced at" in finish(watcher, 1)
    for attempt in (old.driver().take_over, old.start):
        with pytest.raises(WorkerError, match="its `deploy` command"):
            attempt()
    assert new.trace(second)["status"] == "awaiting_approval"

    assert second in old.command("deploy").stdout
    assert ending(new.trace(second)) == ("failed", "superseded")
    with pytest.raises(WorkerError, match="was replaced"):
        new.driver().take_over()


def test_a_build_comes_back_when_it_is_built_over_its_successor(build):
    built = build(SIGNED_OFF)
    runs = []
    for name in ("first", "second", "first"):
        built.deploy(specs.contract(SIGNED_OFF) | {"build_hash": f"sha256:{name}"})
        assert built.driver().take_over() == runs[-1:]
        runs.append(built.run()["run_id"])


def test_a_replaced_build_takes_no_alarm_or_call_from_its_successor(with_events, database):
    old, new = with_events(SIGNED_OFF), with_events(SIGNED_OFF)
    new.state = old.state
    new.deploy(loads(new.contract.file.read_bytes()) | {"build_hash": "sha256:new"})
    for each in (old, new):
        each.driver().take_over()
    run_id, store = new.start(), new.worker.store
    with new.worker.database.transaction():
        store.call_for("api")
    alarms = Alarms(old.worker, old.contract.customer, [])
    for attempt in (alarms.set_missing, lambda: alarms.accept(run_id, "an alarm")):
        with pytest.raises(WorkerError, match="was replaced"):
            attempt()
    with new.worker.database.transaction():
        assert (store.without_alarm(None, 9), store.take_calls(["api"])) == ([(run_id, 0)], ["api"])


def test_a_period_and_a_turn_are_found_when_dbos_has_lost_their_call(with_events, monkeypatch):
    built = with_events(rules={"overlap": "queue_one"}, more=[schedule()])
    worker, store, triggers = built.worker, built.worker.store, built.contract.triggers
    for name in ("keep_schedules", "gets_ticks", "forget_spent"):
        monkeypatch.setattr(durable, name, lambda *arguments: True)
    alarms = Alarms(worker, None, [triggers["rounds"]])
    alarms.begin()
    caller = Caller(name="partner", customer=built.contract.customer)
    first, second = (submit(worker, caller, triggers["api"], note("hi", id))[0] for id in "ab")
    built.drive(first)

    def calls():
        with worker.database.transaction():
            return store.take_calls(triggers)

    assert "api" in calls()
    assert worker.load(second).queued
    alarms.audit(set())
    assert (worker.load(second).queued, calls()) == (False, [])

    tomorrow = now() + DAY
    monkeypatch.setattr("ziac_runtime.alarms.now", lambda: tomorrow)
    for expected in (["rounds"], []):
        alarms.audit(set())
        assert calls() == expected


def test_a_start_deletes_dbos_rows_that_are_old_and_spent(with_events, database):
    built = with_events([action("a", "echo")], more=[schedule(cron="0 0 1 1 *")])
    with serving(built):
        pass

    def run(**variables):
        finish(spawn(built, NOWHERE, "run", "--input", dumps(note()), **variables))

    with closing(Dbos(built)) as dbos:
        client = dbos.client

        def held():
            return {each.workflow_id for each in client.list_workflows()}

        def waiting(name, **options):
            return client.enqueue({"workflow_name": name, "queue_name": "q", **options}).workflow_id

        run()
        (stretch,) = client.list_workflows(workflow_id_prefix=stored(built)[0].id)
        tick, visit = (waiting(name, app_version=stretch.app_version) for name in ("tick", "job"))
        kept = {visit, waiting("tick"), waiting("job", app_version="another's")}
        run()
        assert held() >= kept | {stretch.workflow_id, tick}
        run(CLOCK=timestamp(now() + DAY))
        assert held() & (kept | {stretch.workflow_id, tick}) == kept
