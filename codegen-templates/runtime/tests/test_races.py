"""Real processes race on each database, and effects are counted at a receiver outside them."""

import os
import pty
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from faults import NOWHERE, arrived, finish, held, release, spawn, traces
from harness import ending, events
from serving import until
from specs import CAREFUL, CHAT, SIGNED_OFF, action, checkpoint, note, schedule, sender

from ziac_runtime import decisions
from ziac_runtime.budget import Tokens
from ziac_runtime.desk import Desk
from ziac_runtime.errors import Stale
from ziac_runtime.upkeep import pausing
from ziac_runtime.values import dumps

pytestmark = pytest.mark.usefixtures("database")
EACH = {"action": "pending", "reads": ["inbox"], "key": "id", "max": 9}
COUNTED = [action("a", "count", writes=["counter"]), checkpoint(["a"]), sender(["sign_off"])]


def together(*processes):
    for process in processes:
        arrived(process)
    release(*processes)
    return processes


def race(built, function):
    for process in together(*(held(built, function, "heartbeat") for _ in range(2))):
        finish(process)


def test_two_processes_claim_a_period_and_resume_an_approval_once(build, receiver):
    inbox = {"bound/inbox.json": [note(name, name) for name in "abcd"]}
    built = build(COUNTED, inbox, triggers=[schedule(cron="0 0 1 1 *", each=EACH)])
    race(built, "schedules:fire_due")
    for trace in traces(built):
        built.decide(trace)
    race(built, "driver:Driver.drive")
    assert (sorted(receiver.texts), built.resource("counter")) == (list("abcd"), 4)
    assert [trace["status"] for trace in traces(built)] == ["completed"] * 4


def test_a_chat_run_and_a_scheduled_run_take_the_same_case(build, receiver):
    triggers, tool = [CHAT, schedule(each=EACH)], {"operation_key": "id", "approval": "none"}
    nodes, files = [COUNTED[0], sender(["a"])], {"bound/inbox.json": [note()]}
    built = build(nodes, files, triggers=triggers, send=tool, binding=CAREFUL)
    chat = held(built, "driver:Driver.drive", "run", "--input", dumps(note()))
    scheduled = held(built, "schedules:fire_due", "heartbeat")
    for process in together(scheduled, chat):
        finish(process)
    assert sorted((each["trigger"], each["status"]) for each in traces(built)) == [
        ("ask", "completed"),
        ("rounds", "completed"),
    ]
    assert (receiver.texts, built.resource("outbox")) == (["hello"], note())
    assert built.resource("counter") == 2


@pytest.mark.parametrize("first", [0, 2])
def test_approve_reject_cancel_and_expiry_at_once(build, receiver, first):
    built = build(SIGNED_OFF)
    run_id = built.run()["run_id"]
    with ExitStack() as stack:

        def reviewer(command):
            keyboard, terminal = pty.openpty()
            for each in (keyboard, terminal):
                stack.callback(os.close, each)
            os.write(keyboard, f"{command}\n".encode())
            return held(built, "decisions:decide", command, stdin=terminal)

        late = (datetime.now(UTC) + timedelta(days=3)).isoformat()
        racers = [reviewer("approve"), reviewer("reject")]
        racers.append(held(built, "decisions:cancel", "cancel", run_id))
        racers.append(held(built, "driver:Driver.drive", "heartbeat", CLOCK=late))
        together(*racers[first:], *racers[:first])
        errors = [process.communicate(timeout=120)[1] for process in racers]
    trace = built.drive(run_id)
    (approval,) = trace["approvals"]
    accepted = [process.returncode == 0 for process in racers[:3]]
    assert "Traceback" not in "".join(errors)
    assert accepted == [
        approval["decision"] == "approved",
        trace["status"] == "rejected",
        trace["status"] == "cancelled",
    ]
    assert len(events(trace, "approval_decided")) == sum(accepted[:2])
    assert len(events(trace, "run_ended")) == 1
    assert len(receiver.sent) == (trace["status"] == "completed")


def test_a_pause_during_an_action_holds_back_the_next(build):
    built = build([action("a", "gated"), action("b", after=["a"])])
    run_id = built.start()
    with ThreadPoolExecutor() as pool:
        driven = pool.submit(built.drive, run_id)
        until((built.state / "files/tally").exists, True)
        pausing.pause(built.worker)
        (built.state / "files/open").touch()
    nodes = driven.result()["nodes"]
    assert (nodes["a"]["status"], nodes["b"]["attempts"]) == ("completed", 0)


def test_a_run_that_another_has_saved_is_not_saved_from_memory(build):
    built = build(SIGNED_OFF)
    with built.worker.edit(built.start()) as run:
        pass
    decisions.cancel(built.worker, run.id)
    with pytest.raises(Stale), built.worker.edit_again(run):
        run.log("lost")
    trace = built.trace(run.id)
    assert (trace["status"], events(trace, "lost")) == ("cancelled", [])


@pytest.mark.parametrize("cause", ["cancelled", "budget"])
def test_nothing_new_starts_once_parallel_work_is_stopped(build, receiver, cause):
    nodes = [action("a", "gated"), action("b", "gated"), sender(["a"]), sender(["b"], id="again")]
    built = build(nodes, send={"approval": "none"}, budget={"max_tokens": 10})
    run_id, tally = built.start(), built.state / "files/tally"
    process = spawn(built, NOWHERE, "heartbeat")
    while not (tally.exists() and tally.stat().st_size == 2):
        assert process.poll() is None
        time.sleep(0.02)
    if cause == "cancelled":
        decisions.cancel(built.worker, run_id)
    else:
        Desk(built.worker).charge(run_id, "claude-sonnet-4-5", Tokens(10), "host")
    tally.with_name("open").touch()
    finish(process)
    trace = built.trace(run_id)
    assert ending(trace) == {"budget": ("failed", "budget_exceeded")}.get(cause, (cause, None))
    assert [trace["nodes"][name]["attempts"] for name in ("send", "again")] == [0, 0]
    assert receiver.sent == []
