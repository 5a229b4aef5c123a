"""The real process is killed, and effects are counted at a receiver outside it."""

import signal

import pytest
from harness import TESTS, ending
from specs import (
    CAREFUL,
    GATE,
    MAKER_CHECKER,
    SIGNED_OFF,
    action,
    agent,
    checkpoint,
    loop,
    note,
    says,
    schedule,
    sender,
)

from ziac_runtime import decisions

AFTER_INTENT = ("before", "gateway:Gateway._write", "1")
AFTER_THE_EFFECT = ("before", "gateway:Gateway._committed", "1")
AFTER_THE_OUTCOME = ("before", "worker:Worker.flush_writes", "1")


def killed(built, point, *arguments):
    done = built.command(built.root, *point, "heartbeat", *arguments, program=TESTS / "crashing.py")
    assert done.returncode == -signal.SIGKILL, done.stderr


def beat(built, *arguments):
    done = built.command("heartbeat", *arguments)
    assert done.returncode == 0, done.stderr


def only_run(built):
    with built.worker.database.transaction():
        (run,) = built.worker.store.runs()
    return built.trace(run.id)


@pytest.mark.parametrize(
    ("point", "binding", "status"),
    [
        (AFTER_INTENT, CAREFUL, "completed"),
        (AFTER_THE_EFFECT, CAREFUL, "completed"),
        (AFTER_THE_EFFECT, None, "outcome_unknown"),
        (AFTER_THE_OUTCOME, None, "completed"),
    ],
)
def test_killed_around_the_call(build, receiver, stores, point, binding, status):
    built = build(SIGNED_OFF, binding=binding, stores=stores, loop=loop())
    run_id = built.decide(built.run())
    killed(built, point)
    beat(built)
    assert (built.trace(run_id)["status"], receiver.texts) == (status, ["hello"])
    assert status != "completed" or built.resource("outbox") == note()


def test_cancelling_a_run_whose_call_is_in_doubt_does_not_hide_it(build):
    built = build(SIGNED_OFF)
    run_id = built.decide(built.run())
    killed(built, AFTER_THE_EFFECT)
    decisions.cancel(built.worker, run_id)
    built.driver().drive_due()
    assert built.trace(run_id)["status"] == "outcome_unknown"


def test_killed_in_a_models_call(build, receiver):
    script = {"draft": [{"call": "send", "args": note()}, *says("done")]}
    built = build([agent(tools=["send"])], {"s.json": {}}, send={"gate": GATE}, binding=CAREFUL)
    run_id = built.decide(built.run(script=script))
    killed(built, AFTER_THE_EFFECT, "--script", built.root / "s.json")
    assert (built.drive(run_id, script)["status"], receiver.texts) == ("completed", ["hello"])


@pytest.mark.parametrize(
    "point",
    [("after", "schedules:fire_due", "1"), ("after", "approvals:open_checkpoint", "1")],
)
def test_killed_after_a_claim_or_before_a_checkpoint_is_stored(build, stores, point):
    nodes = [action("count", "echo"), checkpoint(["count"])]
    built = build(nodes, triggers=[schedule(cron="0 0 1 1 *")], stores=stores, loop=loop())
    killed(built, point)
    beat(built)
    trace = only_run(built)
    assert (trace["status"], len(trace["approvals"])) == ("awaiting_approval", 1)


def test_killed_during_a_checker_retry(build):
    script = {"draft": says("bad 1", "bad 2", "bad 3", "good")}
    built = build(MAKER_CHECKER, {"s.json": {"script": script}}, loop=loop())
    run_id = built.start()
    killed(built, ("before", "bindings:run_action", "2"), "--script", built.root / "s.json")
    beat(built, "--script", built.root / "s.json")
    assert ending(built.trace(run_id)) == ("escalated", "max_iterations")


def test_processes_that_race_claim_a_period_and_resume_an_approval_once(build, receiver, stores):
    each = {"action": "pending", "reads": ["inbox"], "key": "id", "max": 9}
    nodes = [action("a", "count", writes=["counter"]), checkpoint(["a"]), sender(["sign_off"])]
    inbox = {"bound/inbox.json": [note(name, name) for name in "abcd"]}
    built = build(nodes, inbox, triggers=[schedule(each=each)], stores=stores, loop=loop())

    def race():
        for process in [built.spawn("heartbeat") for _ in range(2)]:
            _, errors = process.communicate(timeout=120)
            assert process.returncode == 0, errors

    race()
    with built.worker.database.transaction():
        runs = built.worker.store.runs("awaiting_approval")
    for run in runs:
        built.decide({"run_id": run.id})
    race()
    assert (sorted(receiver.texts), built.resource("counter")) == (list("abcd"), 4)
