from decimal import Decimal

import pytest
from harness import ending, events
from specs import (
    CAREFUL,
    GATE,
    SIGNED_OFF,
    action,
    agent,
    checkpoint,
    loop,
    note,
    says,
    sender,
)

from ziac_runtime import budget, decisions, intake
from ziac_runtime.budget import Tokens
from ziac_runtime.selection import ABSENT
from ziac_runtime.values import dumps

QUICK = [checkpoint(), sender(["sign_off"], timeout="1s")]


@pytest.mark.parametrize("text", ["hang", "malformed", "leak"])
def test_a_call_that_may_have_gone_through_is_reconciled_or_unknown(build, receiver, text):
    built = build(QUICK)
    trace = built.drive(built.approve(built.run(text))["run_id"])
    assert (trace["status"], trace["tools"]["send"]["committed"]) == ("outcome_unknown", 0)
    assert receiver.url not in dumps(trace)
    built = build(QUICK, binding=CAREFUL)
    assert built.approve(built.run(text))["status"] == "completed"
    assert receiver.texts == [text, text], "once for each worker"


@pytest.mark.parametrize("text", ["busy", "lost"])
def test_a_call_that_surely_failed_is_made_again(build, receiver, text):
    built = build(SIGNED_OFF, binding=CAREFUL)
    assert (built.approve(built.run(text))["status"], receiver.texts) == ("completed", [text])


def test_an_action_cannot_report_an_unknown_outcome_as_success(build):
    built = build([checkpoint(), sender(["sign_off"], via="deliver")])
    assert built.approve(built.run("swallow"))["status"] == "outcome_unknown"


@pytest.mark.parametrize(("text", "found"), [("malformed", {"receipt": "r"}), ("lost", ABSENT)])
def test_a_person_settles_an_unknown_outcome(build, receiver, text, found):
    built = build(SIGNED_OFF)
    run_id = built.approve(built.run(text))["run_id"]
    decisions.settle(built.worker, run_id, decisions.in_doubt(built.worker, run_id), found)
    assert (built.drive(run_id)["status"], receiver.texts) == ("completed", [text])
    assert built.resource("outbox") == note(text)


def test_settling_replaces_no_later_write_and_says_what_it_left_out(build):
    built = build(SIGNED_OFF)
    doubts = {"malformed": "may have changed since", "leak": "had not asked"}
    runs = [built.approve(built.run(text))["run_id"] for text in doubts]
    built.approve(built.run("later"))
    for run_id, why in zip(runs, doubts.values(), strict=True):
        done = built.at_terminal("settle", run_id, "--happened", '{"receipt":"r"}', types="settle")
        assert "`outbox` was not written" in done.stderr and why in done.stderr
    assert built.resource("outbox") == note("later")


def test_a_tool_that_was_cut_off_writes_from_the_settled_result(build, receiver):
    built = build(SIGNED_OFF, binding={"function": "work.py:recorded", "secrets": ["receiver"]})
    run_id = built.approve(built.run("leak"))["run_id"]
    call = decisions.in_doubt(built.worker, run_id)
    decisions.settle(built.worker, run_id, call, {"receipt": "found"})
    assert (built.resource("outbox"), receiver.texts) == (note("found"), ["leak"])


@pytest.mark.parametrize(("effect", "made"), [("reversible", "ABAB"), ("irreversible", "AB")])
def test_a_model_may_go_back_to_an_earlier_reversible_call(build, receiver, effect, made):
    built = build([agent(tools=["send"])], send={"effect": effect, "gate": GATE})
    script = {"draft": [*({"call": "send", "args": note(text)} for text in "ABAAB"), *says("done")]}
    trace = built.run(script=script)
    while trace["status"] == "awaiting_approval":
        trace = built.approve(trace, script)
    assert (trace["status"], "".join(receiver.texts)) == ("completed", made)
    assert len(trace["approvals"]) == len(made)


def test_only_the_poll_that_ends_a_wait_spends_a_call(build, clock):
    wait = {"until": "ready", "every": "1h", "expiry": "1d"}
    tool = {"effect": "read", "approval": "none", "output": True, "writes": []}
    binding, budget = {"function": "work.py:poll"}, {"max_tool_calls": 1}
    built = build([sender(wait=wait)], send=tool, binding=binding, budget=budget)
    run_id = built.start("3")
    for hours in (0, 2, 4):
        clock(hours)
        trace = built.drive(run_id)
    assert (trace["status"], trace["usage"]["tool_calls"]) == ("completed", 1)
    assert trace["tools"]["send"]["requested"] == 3


def test_runs_under_one_operation_key_send_once(build, receiver, stores):
    built = build(SIGNED_OFF, send={"operation_key": "id"}, stores=stores)
    same = [built.decide(built.run()) for _ in range(3)]
    built.driver().drive(same)
    assert {built.trace(run_id)["status"] for run_id in same} == {"completed"}
    revised = built.approve(built.run("other"))
    assert ending(revised) == ("failed", "operation_conflict")
    assert "a revision needs a new `id`" in revised["error"]["message"]
    assert receiver.texts == ["hello"]


def test_a_missing_secret_is_a_clear_failure_with_no_intent(build, monkeypatch):
    built = build(SIGNED_OFF)
    monkeypatch.delenv("RECEIVER_URL")
    trace = built.approve(built.run())
    assert ending(trace) == ("failed", "missing_secret")
    assert "RECEIVER_URL" in trace["error"]["message"]


@pytest.mark.parametrize(
    ("status", "expected", "sent"),
    [(429, "completed", 1), (422, "failed", 0), (500, "outcome_unknown", 1)],
)
def test_a_tool_at_a_url(build, receiver, status, expected, sent):
    receiver.statuses = [status]
    built = build(SIGNED_OFF, binding={"url": f"{receiver.url}/send", "secrets": ["receiver"]})
    trace = built.approve(built.run())
    assert (trace["status"], len(receiver.sent)) == (expected, sent)
    calls = events(trace, "tool_allowed")
    assert {headers["Idempotency-Key"] for _, headers, _ in receiver.requests} == {
        calls[0]["operation"]
    }
    assert receiver.requests[0][1]["Authorization"] == f"Bearer {receiver.url}"
    assert status != 429 or calls[1]["at"] - calls[0]["at"] >= 1000, "Retry-After"


def test_the_tool_call_budget_counts_denied_calls_and_ends_the_run(build):
    built = build([agent(tools=["lookup"])], budget={"max_tool_calls": 2})
    calls = [{"call": name, "args": note()} for name in ("gone", "lookup", "lookup")]
    trace = built.run(script={"draft": [*calls, *says("late")]})
    assert (ending(trace), trace["usage"]["tool_calls"]) == (("failed", "budget_exceeded"), 2)
    assert trace["tools"]["lookup"] == {"requested": 2, "denied": 1, "committed": 1}


def test_active_time_stops_parallel_work_and_waiting_spends_none(build, clock):
    nodes = [action("a", "hang"), action("b", "hang"), action("c", after=["a"])]
    trace = build(nodes, budget={"max_active_duration": "1s"}).run()
    assert (ending(trace), trace["nodes"]["c"]["attempts"]) == (("failed", "budget_exceeded"), 0)
    built = build(SIGNED_OFF, budget={"max_active_duration": "1m"})
    trace = built.run()
    clock(1)
    assert built.approve(trace)["status"] == "completed"


def test_cost_follows_the_dated_prices_and_an_unknown_model_is_not_free(build):
    contract = build([agent()]).contract
    usage = {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 10_000}
    tokens = Tokens.of(usage | {"cache_creation_input_tokens": 400})
    assert budget.cost(contract, "claude-sonnet-4-5-20250929", tokens) == Decimal("0.009")
    assert budget.cost(contract, "something-new", tokens) == Decimal("0.03")


def test_a_message_past_an_inbound_limit_is_kept_for_a_person(build, clock):
    built = build([action("a")], budget={"inbound": {"per_day": 1}})
    assert [ending(built.run()) for _ in range(2)][1] == ("escalated", "inbound_limit")
    clock(24)
    assert built.run()["status"] == "completed"


def test_no_process_is_shared_by_runs_with_a_checker_or_after_a_secret(build):
    nodes = [
        action("a", "inspect"),
        action("verify", "check", ["a"]),
        sender(["verify"]),
        action("b", "inspect", ["send"]),
    ]
    tool = {"approval": "none", "output": True}
    binding = {"function": "work.py:inspect", "secrets": ["receiver"]}
    result = {name: f"{name}.pid" for name in ("a", "send", "b")} | {"verify": "verify.seen"}
    built = build(nodes, send=tool, binding=binding, loop=loop(), result=result)
    first, second = (built.run("pid")["result"] for _ in range(2))
    assert first["b"] not in (first["send"], first["verify"])
    assert first["verify"] != first["a"]
    assert not {first[name] for name in result} & {second[name] for name in result}


@pytest.mark.parametrize(("retry_after", "requests"), [("1", 2), ("9" * 400, 1)], ids=["1", "huge"])
def test_retry_after_binds_a_model_that_tries_again_at_once(build, receiver, retry_after, requests):
    receiver.statuses, receiver.retry_after = [429], retry_after
    binding = {"url": f"{receiver.url}/send"}
    built = build([agent(tools=["send"])], send={"approval": "none"}, binding=binding)
    trace = built.run(script={"draft": [{"call": "send", "args": note()}] * 2 + says("done")})
    first, *later = (call["at"] for call in events(trace, "tool_allowed"))
    assert (trace["status"], len(receiver.requests)) == ("completed", requests)
    assert all(at - first >= 1000 for at in later)


def test_where_two_people_differ_it_happened_stands(build, receiver):
    built = build(SIGNED_OFF, send={"operation_key": "id"})
    first, second = (built.approve(built.run("malformed"))["run_id"] for _ in range(2))
    calls = [decisions.in_doubt(built.worker, run_id) for run_id in (first, second)]
    decisions.settle(built.worker, first, calls[0], ABSENT)
    decisions.settle(built.worker, second, calls[1], {"receipt": "r"})
    assert (built.drive(second)["status"], receiver.texts) == ("completed", ["malformed"])


def test_a_rerun_may_give_a_reversible_tool_other_input_and_repeats_none(build, receiver):
    nodes = [agent(), sender(["draft"], "draft"), action("stop", "count", ["send"])]
    nodes[-1]["writes"] = ["counter"]
    built = build(nodes, send={"effect": "reversible", "approval": "none"})
    run_id = built.run("fail", {"draft": says("one")})["run_id"]
    for text in ("two", "two", "one"):
        run_id = intake.rerun(built.worker, run_id).id
        assert built.drive(run_id, {"draft": says(text)})["error"]["contract"] == "Ledger"
    assert receiver.texts == ["one", "two"]


def test_a_failed_actions_write_is_not_kept_though_a_tool_used_its_resource(build):
    node = action("a", "tally_and_send", tools=["send"], writes=["counter", "outbox"])
    built = build([node], send={"effect": "reversible", "approval": "none", "reads": ["counter"]})
    assert (built.run()["status"], built.resource("counter")) == ("failed", ABSENT)
