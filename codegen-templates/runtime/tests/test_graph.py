import os

import pytest
from harness import ending, events
from specs import GATE, MAKER_CHECKER, action, agent, loop, note, says

from ziac_runtime import decisions
from ziac_runtime.desk import Desk
from ziac_runtime.scenario import Rehearsal, Scenario


def statuses(trace):
    return {name: node["status"] for name, node in trace["nodes"].items()}


def test_values_flow_by_selectors_literals_and_models(build):
    mapping = {"said": "first.text", "tone": "settings.tone", "n": {"value": 5}, "no": "first.x"}
    trace = build([action("first", "typed"), action("last", "awaited", ["first"], mapping)]).run()
    assert trace["result"] == {"said": "Note hello", "tone": "plain", "n": 5, "accepted": True}


def test_parallel_nodes_run_at_the_same_time(build):
    nodes = [action(name, "meet", timeout="20s", max_attempts=1) for name in ("left", "right")]
    assert build(nodes).run()["status"] == "completed"


def test_a_branch_skips_what_is_below_it_and_a_join_needs_one_side(build):
    def on(text):
        return {"path": "trigger.text", "in": [text]}

    nodes = [
        action("yes", when=on("yes")),
        action("no", when=on("no")),
        action("both", after=["yes", "no"]),
        action("either", after=["yes", "no"], join="any"),
    ]
    built = build(nodes)
    ran = {name for name, status in statuses(built.run("yes")).items() if status == "completed"}
    assert ran == {"yes", "either"}
    assert set(statuses(built.run("maybe")).values()) == {"skipped"}


@pytest.mark.parametrize("items", [[], list(range(20)), list(range(21))])
def test_fan_out_keeps_order_and_its_limit(build, items):
    fan = action("fan", source="item", for_each={"in": "trigger.items", "as": "item", "max": 20})
    built = build([fan], result={"all": "fan"}, triggers=[{"id": "ask", "kind": "chat"}])
    trace = built.run(payload={"items": items})
    if len(items) <= 20:
        assert trace["result"] == {"all": items, "accepted": True}
    else:
        assert ending(trace) == ("failed", "too_many_elements")


def test_a_wait_polls_at_its_interval_spends_no_time_and_expires(build, clock):
    built = build([action("wait", "poll", wait={"until": "ready", "every": "6h", "expiry": "1d"})])
    patient, doomed = built.run("3"), built.run("99")
    assert built.drive(patient["run_id"])["nodes"]["wait"] == {"status": "pending", "attempts": 1}
    clock(7)
    assert built.drive(patient["run_id"])["status"] == "completed"
    clock(25)
    assert ending(built.drive(doomed["run_id"])) == ("escalated", "wait_expired")


@pytest.mark.parametrize(("polls", "end"), [(26, "completed"), (27, "escalated")])
def test_a_rehearsed_wait_polls_26_times_at_most(build, polls, end):
    built = build([action("wait", "poll", wait={"until": "ready", "every": "1m", "expiry": "30d"})])
    built.worker.rehearsal = Rehearsal(scenario=Scenario(input=note()), live=False, funds=None)
    assert built.run(str(polls))["status"] == end


def test_transient_errors_are_retried_up_to_the_limit_and_permanent_ones_never(build):
    assert build([action("a", "flaky")]).run("2")["nodes"]["a"]["attempts"] == 3
    assert ending(build([action("a", "flaky", max_attempts=2)]).run("2"))[0] == "failed"
    built = build([action("a", "count", writes=["counter"])])
    trace = built.run("fail")
    assert (trace["error"]["contract"], trace["nodes"]["a"]["attempts"]) == ("Ledger", 1)
    built.run()
    assert built.resource("counter") == 1, "the failed attempt's write is dropped"


def test_a_timeout_ends_the_attempt(build):
    trace = build([action("a", "hang", timeout="1s", max_attempts=1)]).run()
    assert ending(trace) == ("failed", "timeout")


def test_an_output_or_a_resource_of_the_wrong_type_fails_the_run(build):
    wrong = [{"id": "inspect", "input": True, "output": {"$ref": "#/$defs/Note"}}]
    assert build([action("a", "inspect")], actions=wrong).run()["error"]["contract"] == "Note"
    trace = build([action("a", "pending", reads=["inbox"])], {"bound/inbox.json": [1]}).run()
    assert ending(trace) == ("failed", "invalid_value")


def test_bound_code_is_handed_no_credential_and_a_place_of_its_own(build):
    built = build([action("a", "inspect")])
    first, second = built.run()["result"], built.run()["result"]
    assert "RECEIVER_URL" not in first["environment"]
    assert len({first["pid"], second["pid"], os.getpid()}) == 3
    assert first["folder"] != second["folder"]


@pytest.mark.parametrize("store", ["sqlite:state.db", "sqlite:apart.db", "file:counter.json"])
def test_runs_that_share_a_resource_lose_no_write(build, store):
    built = build([action("a", "count", writes=["counter"])], stores={"counter": store})
    built.driver().drive([built.start() for _ in range(5)])
    assert built.resource("counter") == 5


def test_a_failed_check_sends_its_verdict_back_to_the_maker(build):
    built = build(MAKER_CHECKER, loop=loop())
    run_id, desk = built.start(), Desk(built.worker)
    desk.submit(desk.claim(run_id), note("bad"))
    built.drive(run_id)
    token = desk.claim(run_id)
    assert desk.brief(token)["feedback"][0]["verdict"] == {"passed": False, "seen": "bad"}
    desk.submit(token, note("good"))
    trace = built.drive(run_id)
    assert (trace["status"], trace["usage"]["iterations"]) == ("awaiting_approval", 2)


@pytest.mark.parametrize(
    ("spec", "drafts", "expected", "iterations"),
    [
        ({"loop": loop()}, ["bad 1", "bad 2", "bad 3", "good"], ("escalated", "max_iterations"), 3),
        ({"loop": loop(no_progress_after=1)}, ["bad"], ("escalated", "no_progress"), 2),
        ({"loop": loop(on_failure="fail")}, ["bad"], ("failed", "max_iterations"), 3),
        (
            {"loop": loop(), "budget": {"max_iterations": 2}},
            ["bad"],
            ("failed", "budget_exceeded"),
            2,
        ),
    ],
)
def test_stop_rules(build, spec, drafts, expected, iterations):
    trace = build(MAKER_CHECKER, **spec).run(script={"draft": says(*drafts)})
    assert (ending(trace), trace["usage"]["iterations"]) == (expected, iterations)
    assert not events(trace, "approval_requested")


def test_a_model_checker_is_never_given_to_the_host_that_made_the_work(build):
    nodes = [agent(), agent("verify", ["draft"], "judge", "draft", output=True)]
    built = build(nodes, loop=loop({"kind": "model", "role": "judge"}))
    run_id, desk = built.start(), Desk(built.worker)
    desk.submit(desk.claim(run_id), note())
    assert desk.claim(run_id) is None
    assert built.drive(run_id, {"judge": [{"output": {"passed": True}}]})["status"] == "completed"


def test_a_conversation_hands_off_and_each_role_keeps_to_its_permissions(build, receiver):
    built = build([], send={"gate": GATE})
    call = {"call": "send", "args": note()}
    script = {
        "writer": [call, {"handoff": "judge"}, {"handoff": "clerk"}],
        "clerk": [call, {"output": "Sent."}, {"output": "You are welcome."}],
    }
    trace = built.approve(built.run(script=script), script)
    assert trace["tools"]["send"] == {"requested": 2, "denied": 1, "committed": 1}
    assert (trace["result"]["value"], receiver.texts) == ("Sent.", ["hello"])
    desk = Desk(built.worker)
    task = desk.brief(desk.claim(built.start(payload="Thanks", conversation=trace["run_id"])))
    assert (task["role"], task["history"]) == ("clerk", [{"input": note(), "output": "Sent."}])


def test_a_conversations_checker_sees_the_final_answer(build):
    trace = build([], loop=loop()).run(script={"writer": says("bad", "good")})
    assert (trace["result"]["text"], trace["usage"]["iterations"]) == ("good", 2)


def test_a_cancelled_run_starts_nothing_more(build):
    built = build([agent(), action("after", after=["draft"])])
    run_id = built.start()
    decisions.cancel(built.worker, run_id)
    trace = built.drive(run_id, {"draft": says("late")})
    assert (trace["status"], events(trace, "attempt_started")) == ("cancelled", [])
