"""Tasks that a trigger API starts elsewhere. The APIs are stand-ins; the service is real."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from harness import ending
from managed_service import call_mcp
from serving import listening, stored, token, until
from specs import agent, checkpoint, note, schedule, sender
from trigger_service import TriggerService

from ziac_runtime import schedules, tokens
from ziac_runtime.bridge import dispatches, routines, summoner, trigger
from ziac_runtime.bridge.workspace_agent import WorkspaceAgent
from ziac_runtime.driver import Driver
from ziac_runtime.errors import WorkerError

BOTH = pytest.mark.parametrize("kind", ["workspace", "routine"])
DRAFT = [agent()]
CAPACITY = {"runs_per_day": 3, "shared_demand": 2, "overage": "skip"}


class Rig:
    def __init__(self, built, service, api, model):
        self.built, self.service, self.api, self.model = built, service, api, model
        self.host, self.caller = token(built, "agent", access="host"), token(built)

    def call(self, tool, bearer=None, **arguments):
        text, _ = call_mcp(f"{self.service.url}/mcp", bearer or self.host, tool, arguments)
        return json.loads(text)

    def answer(self, message):
        self.call("open_task", token=message["task"])
        self.call("submit", token=message["task"], output=note("drafted"))

    def submit(self):
        return self.service.post(note(), self.caller).id

    def drive(self, *run_ids):
        Driver(self.built.worker, self.built.executor, self.model).drive(run_ids)
        return self.built.trace(run_ids[0])

    def result(self, operation):
        return self.service.get(f"/operations/{operation}/result", self.caller)

    def statuses(self):
        return [each["status"] for each in dispatches.listed(self.built.worker)]

    def fire(self, days_on=0):
        moment = datetime.now(UTC).replace(hour=9, minute=0) + timedelta(days=days_on)
        rounds = self.built.contract.triggers["rounds"]
        return [run.id for run in schedules.fire_due(self.built.worker, rounds, moment)]


@pytest.fixture
def rig(with_events, monkeypatch):
    with ExitStack() as stack:

        def make(kind, nodes=DRAFT, **options):
            built, api = with_events(nodes, **options), stack.enter_context(TriggerService(kind))
            stack.callback(api.shutdown)
            stack.callback(api.released.set)
            for name, value in (api.variables | {"NO_PROXY": "127.0.0.1"}).items():
                monkeypatch.setenv(name, value)
            is_routine = kind == "routine"
            model = (
                routines.model(built.contract) if is_routine else summoner.Summoner(WorkspaceAgent)
            )
            return Rig(built, stack.enter_context(listening(built)), api, model)

        yield make


@BOTH
def test_accepted_is_not_completed_and_a_replay_has_no_second_effect(rig, receiver, kind):
    nodes = [agent(), checkpoint(["draft"]), sender(["sign_off"], "draft")]
    it = rig(kind, nodes, result={"sent": "send"})
    operation = it.submit()
    with ThreadPoolExecutor() as pool:
        driving = pool.submit(it.drive, operation)
        until(it.statuses, ["accepted"])
        assert it.submit() == operation
        assert (it.result(operation).status, it.result(operation).body["result"]) == (202, None)
        [task] = [message["task"] for message in it.api.started.values()]
        assert it.call("open_task", token=task)["task"]["input"] == note()
        assert it.statuses() == ["running"]
        it.call("submit", token=task, output=note("first"))
        waiting = driving.result()
    assert it.statuses() == ["awaiting_approval"] and it.result(operation).status == 202
    assert it.call("submit", token=task, output=note("replayed"))["error"]["code"] == "task_closed"

    trace = it.drive(it.built.decide(waiting))
    assert it.call("open_task", token=task)["task"] is None and it.submit() == operation
    assert (it.result(operation).status, it.statuses()) == (200, ["completed"])
    assert receiver.texts == ["first"] and len(it.api.requests) == 1
    assert trace["usage"]["tokens"] is None


def test_only_the_right_caller_with_the_right_task_is_heard(rig):
    it = rig("workspace")
    operation, revoked = it.submit(), token(it.built, "revoked", access="host")
    tokens.revoke(it.built.worker, "revoked")
    with ThreadPoolExecutor() as pool:
        driving = pool.submit(it.drive, operation)
        until(it.statuses, ["accepted"])
        [task] = [message["task"] for message in it.api.started.values()]
        for bearer in ("ziac_agent.wrong", revoked):
            with pytest.raises(OSError, match="401"):
                it.call("submit", bearer, token=task, output=note())
        for bearer, name, code in (
            (it.caller, task, "unknown_tool"),
            (token(it.built, "north", access="host", customer="north"), task, "task_closed"),
            (it.host, f"{operation}.guessed", "task_closed"),
            (it.host, task.replace(operation, it.built.start()), "task_closed"),
        ):
            assert it.call("submit", bearer, token=name, output=note())["error"]["code"] == code
            assert it.call("open_task", bearer, token=name)["error"]["code"] == code
        assert it.statuses() == ["accepted"]
        assert it.call("submit", token=task, output={})["error"]["code"] == "invalid_value"
        it.answer({"task": task})
        assert ending(driving.result()) == ("completed", None)


@BOTH
def test_a_missing_callback_is_unresolved_and_a_late_one_is_refused(rig, kind):
    it = rig(kind, [agent(timeout="2s")])
    operation = it.submit()
    assert ending(it.drive(operation)) == ("escalated", "no_callback")
    [task] = [message["task"] for message in it.api.started.values()]
    assert it.call("submit", token=task, output=note())["error"]["code"] == "task_closed"
    assert (it.result(operation).status, it.statuses()) == (409, ["outcome_unknown"])


def test_the_hosts_own_completed_is_no_callback(rig, monkeypatch):
    monkeypatch.setattr(summoner, "ASK_EVERY_MS", 0)
    it = rig("workspace")
    it.api.run_status = "completed"
    assert ending(it.drive(it.submit())) == ("escalated", "no_callback")


@pytest.mark.parametrize(("kind", "requests"), [("workspace", 2), ("routine", 1)])
def test_a_timeout_starts_no_second_session(rig, monkeypatch, kind, requests):
    monkeypatch.setattr(trigger, "SECONDS", 1)
    it = rig(kind)
    it.api.faults, it.api.session = ["silence"], it.answer
    assert ending(it.drive(it.submit())) == ("completed", None)
    assert (len(it.api.requests), len(it.api.started)) == (requests, 1)


def test_a_refused_token_says_what_to_renew_and_is_tried_only_so_often(rig, clock):
    it = rig("workspace")
    operation, it.api.faults = it.submit(), [401] * 11
    for hours in range(10):
        clock(2 * hours)
        with pytest.raises(WorkerError, match="renew ZIAC_TRIGGER_TOKEN"):
            it.drive(operation)
    assert ending(it.drive(operation)) == ("escalated", "trigger_refused")
    assert it.statuses() == ["failed"] * 10


def test_an_event_waits_out_a_429(rig, clock):
    it = rig("routine")
    it.api.faults, it.api.session, operation = [429], it.answer, it.submit()
    assert [it.drive(operation)["status"] for _ in range(2)] == ["waiting"] * 2
    assert len(it.api.requests) == 1
    clock(1)
    assert ending(it.drive(operation)) == ("completed", None)


def test_under_skip_a_429_drops_the_period_and_its_case_is_listed_again(rig):
    each = {"action": "pending", "reads": ["inbox"], "key": "id", "max": 5}
    more, files = [schedule(misfire="skip", each=each)], {"bound/inbox.json": [note()]}
    it = rig("routine", more=more, files=files)
    it.api.faults, it.api.session = [429], it.answer
    assert ending(it.drive(*it.fire())) == ("cancelled", "missed")
    assert ending(it.drive(*it.fire(days_on=1))) == ("completed", None)


def test_under_catch_up_once_a_spent_quota_keeps_only_the_latest_period(rig, clock):
    bound = {"rounds": {"scheduler": "claude-code-routines", "capacity": CAPACITY}}
    it = rig("routine", more=[schedule()], bound=bound)
    it.api.session = it.answer
    runs = [it.drive(*it.fire(days_on))["run_id"] for days_on in range(3)]
    assert len(it.api.requests) == 1
    clock(24)
    it.host = token(it.built, "tomorrow", access="host")
    it.drive(*runs)
    endings = [ending(it.built.trace(run_id)) for run_id in runs]
    assert endings == [("completed", None), ("cancelled", "missed"), ("completed", None)]
    assert len(it.api.requests) == 2 and len(stored(it.built)) == 3


def test_a_routine_gets_no_task_under_a_ceiling_that_it_cannot_meter(rig):
    assert rig("routine", budget={"max_tokens": 1000}).model is None


@pytest.mark.parametrize(
    "url", ["", "http://worker.invalid/trigger", "https://[/trigger", "https://a.invalid"]
)
def test_a_trigger_needs_a_private_address(monkeypatch, url):
    monkeypatch.setenv("ZIAC_TRIGGER_URL", url)
    monkeypatch.setenv("ZIAC_TRIGGER_TOKEN", "dummy")
    with pytest.raises(WorkerError, match="ZIAC_TRIGGER_URL"):
        WorkspaceAgent()
