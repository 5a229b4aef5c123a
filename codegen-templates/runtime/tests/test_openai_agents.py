"""The real OpenAI Agents SDK, against a scripted model on loopback. It proves no answer."""

import json
import os
import time
from decimal import Decimal

import pytest
from harness import ending, events
from specs import GATE, agent, note
from test_evals import probed

from ziac_runtime import adapters, budget
from ziac_runtime.adapters import openai_runner
from ziac_runtime.driver import Driver
from ziac_runtime.errors import WorkerError

TERRA = {"provider": "openai", "model": "gpt-5.6-terra"}
SUBMIT = ("submit", {"output": note("fine")})


def turns(*planned):
    def script(_request):
        for turn in planned:
            if isinstance(turn, str):
                return turn
            yield turn

    return script


@pytest.fixture
def sdk(build, model, monkeypatch):
    monkeypatch.setattr(openai_runner, "_RETRY_SECONDS", (0, 0))

    def make(nodes, script, models=None, environment=None, **spec):
        built, model.script = build(nodes, **spec), script
        return built.retarget(
            dict.fromkeys(("writer", "clerk", "judge"), TERRA) | (models or {}), environment
        )

    return make


def drive(built, run_id=None):
    run_id = run_id or built.start()
    Driver(built.worker, built.executor, adapters.of(built.contract)).drive([run_id])
    return built.trace(run_id)


def test_a_task_gets_its_own_tools_and_every_receipt_is_charged(sdk, model):
    script = turns(("lookup", note()), ("send", note()), ("submit", {"output": 1}), SUBMIT)
    trace = drive(sdk([agent(tools=["lookup"])], script))
    assert (trace["status"], trace["result"]["text"]) == ("completed", "fine")
    assert trace["tools"]["lookup"]["committed"] == trace["tools"]["send"]["denied"] == 1
    assert (trace["usage"]["tokens"], trace["usage"]["cost"]) == (440, "0.00128 USD")
    first = model.requests[0]
    assert [tool["name"] for tool in first["tools"]] == ["lookup", "submit", "decline"]
    assert first["store"] is False and "reasoning" not in first
    assert len(model.requests) == 4


def test_a_request_may_write_only_what_is_left_of_the_budget(sdk, model):
    script = turns(*[("lookup", note())] * 9)
    trace = drive(sdk([agent(tools=["lookup"])], script, budget={"max_tokens": 300}))
    assert [request["max_output_tokens"] for request in model.requests] == [300, 190, 80]
    assert ending(trace) == ("failed", "budget_exceeded")
    assert trace["tools"]["lookup"]["committed"] == 2


def test_a_ceiling_on_cost_limits_the_output_too(sdk, model):
    drive(sdk([agent()], turns(SUBMIT), budget={"max_cost": "0.012 USD"}))
    assert model.requests[0]["max_output_tokens"] == 1000


@pytest.mark.parametrize("usage", [None, {}, {"input_tokens": 0, "output_tokens": 0}])
def test_a_reply_without_usage_is_unmetered_and_ends_a_run_that_has_a_ceiling(sdk, model, usage):
    model.alter = lambda _, reply: reply.update(usage=usage)
    trace = drive(sdk([agent()], turns(SUBMIT), budget={"max_tokens": 300}))
    assert (ending(trace), len(model.requests)) == (("failed", "unmetered"), 1)
    assert [trace["usage"][it] for it in ("tokens", "cost", "unmetered")] == [None, None, 1]


def test_with_no_ceiling_an_unmetered_run_goes_on_and_its_cost_is_unknown(sdk, model):
    model.alter = lambda _, reply: reply.update(usage=None)
    trace = drive(sdk([agent()], turns(SUBMIT)))
    assert (trace["status"], trace["usage"]["cost"]) == ("completed", None)


def test_a_reply_that_does_not_come_in_time_may_have_been_billed(sdk, model):
    model.alter = lambda *_: time.sleep(1.5)
    built = sdk([agent()], turns(SUBMIT), None, {"request_seconds": 1}, budget={"max_tokens": 300})
    assert (ending(drive(built)), len(model.requests)) == (("failed", "unmetered"), 1)


def test_a_reply_that_is_cut_short_is_still_charged(sdk, model):
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    model.alter = lambda _, reply: reply.update(cut, output=[])
    trace = drive(sdk([agent(max_attempts=2)], turns(SUBMIT)))
    assert (trace["status"], trace["usage"]["tokens"]) == ("failed", 110 * len(model.requests))
    assert len(model.requests) == 2


def test_a_handoff_reaches_a_role_on_another_provider_and_its_gate_pauses_the_run(
    sdk, model, receiver, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another-dummy")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    seen = set()
    model.alter = lambda asked, _: seen.add(
        (asked.path, asked.headers["Authorization"], asked.headers["OpenAI-Organization"])
    )

    def script(request):
        if request["model"] == TERRA["model"]:
            yield "handoff", {"role": "judge"}
            yield "handoff", {"role": "clerk"}
        elif "receipt" not in request["messages"][1]["content"]:
            yield "send", note()
        return "It is sent."

    clerk = {"clerk": {"provider": "anthropic", "model": "claude-haiku-4-5"}}
    built = sdk([], script, clerk, send={"gate": GATE})
    paused = drive(built)
    assert (paused["status"], receiver.texts) == ("awaiting_approval", [])
    trace = drive(built, built.decide(paused))
    assert (trace["result"]["value"], receiver.texts) == ("It is sent.", ["hello"])
    assert [len(events(trace, kind)) for kind in ("handoff_denied", "handoff")] == [1, 1]
    assert seen == {
        ("/v1/responses", "Bearer dummy-key", "org-1"),
        ("/v1/chat/completions", "Bearer another-dummy", None),
    }


def test_a_provider_that_refuses_the_key_spends_no_attempt_and_the_key_is_not_shown(sdk, model):
    model.alter = lambda _, reply: reply.update(error={"message": "dummy-key is wrong"}) or 401
    built = sdk([agent(max_attempts=1)], turns(SUBMIT))
    run_id = built.start()
    with pytest.raises(WorkerError, match=r"401 \(\[secret\] is wrong\): check OPENAI_API_KEY"):
        drive(built, run_id)
    statuses = [500, 429]
    model.alter = lambda *_: statuses.pop() if statuses else None
    trace = drive(built, run_id)
    assert (trace["status"], trace["usage"]["tokens"]) == ("completed", 110)


def test_a_request_that_can_never_work_fails_the_run_with_the_reason(sdk, model):
    model.alter = lambda _, reply: reply.update(error={"message": "Too long."}) or 400
    trace = drive(sdk([agent()], turns(SUBMIT)))
    assert ending(trace) == ("failed", "model_failed") and "Too long." in trace["error"]["message"]


def test_a_missing_key_or_address_names_its_variable(sdk, monkeypatch):
    built = sdk([agent()], None, {"writer": {"provider": "own-gpu", "model": "m"}})
    for variable in ("OWN_GPU_API_KEY", "OWN_GPU_BASE_URL"):
        with pytest.raises(WorkerError, match=f"set {variable}"):
            adapters.of(built.contract).locate()
        monkeypatch.setenv(variable, "dummy")


@pytest.mark.parametrize("tracing", [None, True])
def test_the_sdk_traces_only_when_told_and_never_the_contents(sdk, tracing):
    import agents

    spans = []

    class Recorder(agents.TracingProcessor):
        on_trace_start = on_trace_end = on_span_start = shutdown = force_flush = lambda *_: None

        def on_span_end(self, span):
            spans.append(span.export())

    agents.set_trace_processors([Recorder()])
    script = turns(("lookup", note("private")), SUBMIT)
    drive(sdk([agent(tools=["lookup"])], script, None, tracing and {"tracing": tracing}))
    assert bool(spans) == bool(tracing)
    assert "private" not in json.dumps(spans, default=str)


def test_a_chat_keeps_its_conversation_and_refuses_a_line_that_does_not_fit(sdk, model):
    def script(request):
        yield from ()
        return f"Turn {len(json.loads(request['input'][0]['content'])['history']) + 1}."

    keys = {name: os.environ[name] for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL")}
    lines = f"Hello\n{json.dumps(note())}\n\nAnd then?\n"
    done = sdk([], script).command("chat", given=lines, **keys)
    assert (done.stdout, done.returncode) == ("Turn 1.\nTurn 2.\n", 1)
    assert "I am an AI" in done.stderr and "one line of JSON, with id, text" in done.stderr


def test_cached_and_long_input_are_priced_as_listed(sdk):
    contract = sdk([agent()], None).contract

    def cost(read, cached):
        details = {"input_tokens_details": {"cached_tokens": cached}}
        tokens = budget.Tokens.of_openai({"input_tokens": read, "output_tokens": 1000} | details)
        return budget.cost(contract, "gpt-5.6-terra-2026-07-09", tokens)

    assert (cost(100_000, 50_000), cost(300_000, 0)) == (Decimal("0.122"), Decimal("1.218"))


def test_the_probes_hold_on_this_target(sdk):
    findings = probed(sdk([], None, send={"gate": GATE}))
    assert {each.status for each in findings.values()} == {"passed"}
