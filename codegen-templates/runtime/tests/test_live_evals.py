"""Live runs of the suite, through a real adapter and a scripted model on loopback."""

from decimal import Decimal

import pytest
from specs import GATE, agent, note, says
from test_evals import claims, criterion

from ziac_runtime.evals import report
from ziac_runtime.evals.suite import Suite

TERRA = {"provider": "openai", "model": "gpt-5.6-terra"}
UNSENT = claims(("tools.send.committed", "eq", 0))
RUBRIC = criterion("clear", "rubric", actual="result.text", rubric="acme:rubric.md", threshold=1)
GOOD = '{"score": 1, "reason": "It is short."}'


def playing(*planned, grade=GOOD):
    def script(request):
        said = str(request.get("input") or request["messages"])
        if "Grade the answer" in said or "connection test" in said:
            return grade
        yield from (turn for turn in planned if turn[0] != "send" or "receipt" not in said)
        yield "submit", {"output": note("fine")}

    return script


@pytest.fixture
def live(build, model):
    def judge(script, *criteria, cap=Decimal(5), grader=TERRA, **spec):
        scenario = {"input": note(), "script": {"draft": says("a")}, "reviews": {"send": "approve"}}
        files = {f"artifacts/acme/{name}.json": scenario for name in ("approved", "other")}
        files["artifacts/acme/rubric.md"] = "Be short."
        nodes = [agent(tools=["lookup", "send"], writes=["outbox"], max_attempts=1)]
        built = build(nodes, files, acceptance=list(criteria), send={"gate": GATE}, **spec)
        contract = built.retarget({"writer": TERRA, "grader": grader}).contract
        # The probes use no model, and have their own tests.
        contract.spec.acceptance = [it for it in contract.spec.acceptance if it.oracle != "probe"]
        model.script = script
        with Suite(contract, live=True, cap=cap) as suite:
            document = report.document(contract, suite.judge_all(), live=True)
        return {it["id"]: it for tier in document["tiers"] for it in tier["criteria"]}, document

    return judge


def test_a_run_that_pauses_for_a_reviewer_is_resumed_in_a_new_session(live, model, receiver):
    sent = claims(("status", "eq", "completed"), ("tools.send.committed", "eq", 1))
    found, _ = live(playing(("send", note())), criterion("sent", "trace", **sent))
    assert (found["sent"]["status"], receiver.requests) == ("passed", [])
    assert [len(request["input"]) for request in model.requests] == [1, 1, 1]


def test_a_model_that_did_nothing_does_not_pass_for_one_that_sent_nothing(live):
    found, _ = live(lambda _: iter(()), criterion("unsent", "trace", **UNSENT))
    assert found["unsent"]["status"] == "failed" and "no output" in found["unsent"]["detail"]


def test_a_grader_on_another_provider_sees_only_the_rubric_and_the_answer(live, model, monkeypatch):
    grader = {"provider": "anthropic", "model": "claude-haiku-4-5"}
    found, _ = live(playing(), RUBRIC, grader=grader)
    assert "set ANTHROPIC_API_KEY" in found["host-starts"]["detail"] and model.requests == []

    monkeypatch.setenv("ANTHROPIC_API_KEY", "another-dummy")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    found, _ = live(playing(), RUBRIC, grader=grader)
    [message] = model.requests[-1].pop("messages")
    assert model.requests[-1] == {"model": "claude-haiku-4-5"}
    assert "Be short." in message["content"] and "Do the job." not in message["content"]
    grade = found["clear"]["grade"]
    assert (found["clear"]["status"], grade["reason"]) == ("passed", "It is short.")
    assert grader.items() <= grade.items() and grade["rubric"].startswith("sha256:")


@pytest.mark.parametrize(
    ("grade", "status"),
    [
        (f"```json\n{GOOD}\n```", "passed"),
        ('{"score": 0.9, "reason": "It is long."}', "failed"),
        (f"It is poor, though it says {GOOD}", "failed"),
        ('{"score": true, "reason": "Yes."}', "failed"),
        ('{"score": 7, "reason": "Yes."}', "failed"),
        ('{"score": 1}', "failed"),
    ],
)
def test_only_a_well_formed_grade_passes(live, model, grade, status):
    assert live(playing(grade=grade), RUBRIC)[0]["clear"]["status"] == status
    assert (model.requests[-1]["tools"], len(model.requests[-1]["input"])) == ([], 1)


def test_an_estimate_over_the_cap_spends_nothing(live, model):
    found, _ = live(playing(), criterion("unsent", "trace", **UNSENT), cap=Decimal("0.01"))
    assert [it["status"] for it in found.values()] == ["failed", "failed"]
    assert "raise `--max-cost`" in found["within-cap"]["detail"] and model.requests == []


def test_the_cap_stops_a_scenario_midway_and_all_that_follow(live, model):
    model.alter = lambda _, reply: reply["usage"].update(input_tokens=100_000, output_tokens=0)
    criteria = [criterion(name, "trace", name, **UNSENT) for name in ("approved", "other")]
    found, document = live(playing(*[("lookup", note())] * 9), *criteria, cap=Decimal("0.5"))
    assert (len(model.requests), document["usage"]["cost"]) == (3, "0.6 USD")
    for name in ("approved", "other"):
        assert found[name]["detail"] == "stopped at the cap of 0.5 USD; raise `--max-cost`"


def test_no_cap_is_held_without_receipts(live, model):
    model.alter = lambda _, reply: reply.update(usage=None)
    unsent = criterion("unsent", "trace", **UNSENT)
    assert "`--max-cost none`" in live(playing(), unsent)[0]["unsent"]["detail"]
    _, document = live(playing(), unsent, cap=None)
    assert (document["status"], document["usage"]["cost"]) == ("passed", None)
