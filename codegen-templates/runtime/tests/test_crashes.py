"""The real process is killed, on each database, and effects are counted at a separate receiver."""

import pytest
import specs
from faults import (
    AFTER_INTENT,
    AFTER_THE_EFFECT,
    AFTER_THE_OUTCOME,
    BEFORE_DISPATCH,
    beat,
    killed,
    traces,
)
from harness import ending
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

from ziac_runtime import decisions, intake

pytestmark = pytest.mark.usefixtures("database")
EACH = {"action": "pending", "reads": ["inbox"], "key": "id", "max": 9}


def test_one_setting_moves_the_state_and_the_resources(build, database):
    built = build([action("a", "count", writes=["counter"]), *SIGNED_OFF])
    built.approve(built.run())
    assert (built.resource("counter"), built.resource("outbox")) == (1, note())
    files = {path.name for path in built.state.glob("*.db")}
    assert files == (set() if database else {"state.db", "other.db"})


@pytest.mark.parametrize(
    "points",
    [
        [("after", "schedules:fire_due", "1"), BEFORE_DISPATCH],
        [("after", "approvals:open_checkpoint", "1"), ("before", "notices:deliver", "1")],
    ],
    ids=["claimed, not dispatched", "before and after the checkpoint"],
)
def test_killed_on_the_way_to_a_checkpoint(build, receiver, points):
    nodes = [action("a", "count", writes=["counter"]), checkpoint(["a"]), sender(["sign_off"])]
    triggers = [schedule(cron="0 0 1 1 *", each=EACH)]
    built = build(nodes, {"bound/inbox.json": [note()]}, triggers=triggers)
    for point in points:
        killed(built, point)
    beat(built)
    (trace,) = traces(built)
    assert [each["decision"] for each in trace["approvals"]] == ["pending"]
    assert (built.resource("counter"), receiver.sent) == (1, [])
    assert (built.approve(trace)["status"], receiver.texts) == ("completed", ["hello"])


@pytest.mark.parametrize(
    ("point", "binding", "status", "calls"),
    [
        (AFTER_INTENT, CAREFUL, "completed", 1),
        (AFTER_INTENT, None, "outcome_unknown", 0),
        (AFTER_THE_EFFECT, CAREFUL, "completed", 1),
        (AFTER_THE_EFFECT, None, "outcome_unknown", 1),
        (AFTER_THE_OUTCOME, None, "completed", 1),
    ],
)
def test_killed_around_the_call(build, receiver, point, binding, status, calls):
    nodes = [checkpoint(), action("a", "count", ["sign_off"], writes=["counter"]), sender(["a"])]
    built = build(nodes, binding=binding)
    run_id = built.decide(built.run())
    killed(built, point)
    beat(built)
    assert (built.trace(run_id)["status"], len(receiver.sent)) == (status, calls)
    assert built.resource("counter") == 1
    if status == "outcome_unknown" and calls:
        call = decisions.in_doubt(built.worker, run_id)
        decisions.settle(built.worker, run_id, call, {"receipt": "r"})
    assert not calls or built.resource("outbox") == note()


@pytest.mark.parametrize(("binding", "status"), [(CAREFUL, "completed"), (None, "outcome_unknown")])
def test_a_timeout_or_a_malformed_result_after_the_outside_commit(build, receiver, binding, status):
    built = build([checkpoint(), sender(["sign_off"], timeout="2s")], binding=binding)
    for text in ("hang", "malformed"):
        built.decide(built.run(text))
    beat(built)
    built.driver().drive_due()
    assert [trace["status"] for trace in traces(built)] == [status] * 2
    assert sorted(receiver.texts) == ["hang", "malformed"]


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


def test_killed_during_a_checker_retry(build, receiver):
    nodes = [*MAKER_CHECKER[:3], checkpoint(["sign_off"], "second"), sender(["second"], "draft")]
    script = {"draft": says("good", "bad 2", "bad 3", "good again")}
    built = build(nodes, {"s.json": {"script": script}}, loop=loop())
    run_id = built.decide(built.approve(built.run(script=script)), "sent_back")
    killed(built, ("before", "bindings:run_action", "1"), "--script", built.root / "s.json")
    beat(built, "--script", built.root / "s.json")
    trace = built.trace(run_id)
    assert (ending(trace), trace["usage"]["iterations"]) == (("escalated", "max_iterations"), 3)
    assert [each["decision"] for each in trace["approvals"]] == ["void", "sent_back"]
    assert receiver.sent == []


def test_clock_changes_a_clock_set_back_and_a_week_of_downtime(build, receiver):
    nodes = [sender(source={"id": "trigger.period", "text": "trigger.period"})]
    trigger = schedule(cron="30 1 * * *", timezone="America/New_York")
    built = build(nodes, triggers=[trigger], send={"approval": "none"}, binding=CAREFUL)
    killed(built, AFTER_THE_EFFECT, CLOCK="2027-11-07T01:30-04:00")
    for moment in ("11-07T01:31-05:00", "11-14T12:00-05:00", "11-10T01:30-05:00"):
        beat(built, CLOCK=f"2027-{moment}")
    assert [text[5:16] for text in receiver.texts] == ["11-07T01:30", "11-14T01:30"]
    assert [trace["status"] for trace in traces(built)] == ["completed"] * 2


def test_a_new_build_strands_no_run_and_reuses_no_approval(build, receiver):
    built = build(SIGNED_OFF)
    built.decide(built.run("in doubt"))
    killed(built, AFTER_THE_EFFECT)
    built.decide(built.drive(built.start("approved")))
    built.run("waiting")
    built.deploy(specs.contract(SIGNED_OFF) | {"build_hash": "sha256:new"})
    killed(built, ("after", "flow:end", "2"))
    beat(built)
    in_doubt, *others = traces(built)
    assert in_doubt["status"] == "outcome_unknown"
    assert [ending(trace) for trace in others] == [("failed", "superseded")] * 2
    again = built.drive(intake.rerun(built.worker, others[0]["run_id"]).id)
    assert (again["status"], receiver.texts) == ("awaiting_approval", ["in doubt"])
