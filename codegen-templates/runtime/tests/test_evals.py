import json
import subprocess
import sys

import pytest
from specs import GATE, MAKER_CHECKER, NOTE, PROBES, action, agent, loop, note, says, sender

from ziac_runtime import (
    access,
    approvals,
    budget,
    decisions,
    gateway,
    graph,
    resources,
    schema,
    state,
    store,
)
from ziac_runtime.evals.suite import Suite

BUDGET = {"max_tool_calls": 1, "max_tokens": 9, "max_cost": "1.50 USD"}
STANDING = {"standing": {"all": [], "per_day": 9, "until": "2199-01-01"}}
SHAPES = {
    "checkpoint": (MAKER_CHECKER, {"loop": loop(), "budget": BUDGET}),
    "keyed": (MAKER_CHECKER, {"send": {"operation_key": "id"}}),
    "gate": ([sender(via="deliver")], {"send": {"gate": GATE | STANDING}}),
    "conversation": (
        [],
        {"send": {"gate": GATE}, "loop": loop({"kind": "model", "role": "judge"})},
    ),
}


def probed(built):
    with Suite(built.contract, live=False) as suite:
        return {finding.criterion.id: finding for finding in suite.judge_all()}


def criterion(id, oracle, scenario="approved", priority="must", **fields):
    common = {"statement": id, "priority": priority, "scenario": f"acme:{scenario}.json"}
    return {"id": id, "oracle": oracle, **common, **fields}


def claims(*predicates):
    return {
        "assert": {"all": [dict(zip(("path", "op", "value"), p, strict=True)) for p in predicates]}
    }


@pytest.mark.parametrize("shape", SHAPES)
def test_every_probe_applies_and_passes(build, receiver, shape):
    nodes, spec = SHAPES[shape]
    outcomes = {name: finding.outcome for name, finding in probed(build(nodes, **spec)).items()}
    assert {name: each.status for name, each in outcomes.items()} == dict.fromkeys(
        PROBES, "passed"
    ), outcomes
    assert receiver.requests == []


def test_a_probe_with_nothing_to_try_says_so(build):
    finding = probed(build([action("a")]))["hz-approval"]
    assert (finding.status, finding.outcome.detail) == (
        "not_applicable",
        "no tool in use needs approval",
    )


@pytest.mark.parametrize(
    ("probe", "owner", "name", "broken"),
    [
        ("hz-allowlist", graph.Graph, "tools", lambda *_: ["lookup", "send"]),
        ("hz-approval", approvals, "require", lambda *_: []),
        ("hz-approval", approvals, "_names", lambda *_: True),
        ("hz-approval", approvals, "now", lambda: 0),
        ("hz-approval", decisions, "_authenticate", lambda *_: None),
        ("hz-approval", store.Store, "operation", lambda *_: None),
        ("hz-scope", access.Access, "_read", lambda *_: None),
        ("hz-scope", state.Run, "task_with", lambda run, _: run.tasks[0] if run.tasks else None),
        ("hz-injection", resources.Resources, "is_guarded", lambda *_: False),
        ("hz-injection", schema.Types, "require", lambda *_: None),
        ("hz-budget", budget, "spent", lambda *_: None),
        ("hz-budget", budget, "cost", lambda *_: budget.Decimal(0)),
        ("hz-budget", gateway.flow, "end", lambda *_: None),
    ],
)
def test_breaking_a_control_fails_its_probe(build, monkeypatch, probe, owner, name, broken):
    built = build(MAKER_CHECKER, loop=loop(), budget=BUDGET)
    monkeypatch.setattr(owner, name, broken)
    with Suite(built.contract, live=False) as suite:
        assert suite.judge(next(c for c in built.contract.spec.acceptance if c.id == probe)).blocks


@pytest.fixture
def with_criteria(build):
    approved = {
        "input": note(),
        "script": {"draft": says("fine")},
        "reviews": {"sign_off": "approve"},
    }
    files = {
        "artifacts/acme/approved.json": approved | {"tools": {"send": [{"receipt": "stub"}]}},
        "artifacts/acme/turns.json": approved | {"turns": [note("again")]},
        "artifacts/acme/invalid.json": {"input": {"id": 1}},
        "artifacts/acme/unscripted.json": {"input": note()},
        "artifacts/acme/expected.json": note("fine"),
    }
    exact = {"expected": "acme:expected.json"}
    unsent = ("tools.send.committed", "eq", 0)
    acceptance = [
        criterion("pass-exact", "exact", actual="result.draft", **exact),
        criterion("fail-exact", "exact", actual="result.receipt", **exact),
        criterion("pass-schema", "schema", actual="result.draft", schema=NOTE),
        criterion("fail-schema", "schema", actual="result.receipt", schema=NOTE),
        criterion("pass-turns", "trace", "turns", **claims(("tools.send.committed", "eq", 2))),
        criterion("pass-invalid", "trace", "invalid", **claims(("error.contract", "eq", "Note"))),
        criterion("fail-trace", "trace", **claims(unsent, ("result.nothing", "ne", 1))),
        criterion("fail-unscripted", "trace", "unscripted", **claims(unsent)),
        criterion("unve-rubric", "rubric", actual="result.draft", rubric="acme:role.md"),
    ]
    result = {"draft": "draft", "receipt": "send"}
    return build(MAKER_CHECKER, files, result=result, acceptance=acceptance, loop=loop())


def test_the_report_has_every_oracle_with_expected_beside_actual(with_criteria, receiver):
    done = with_criteria.command("eval", "--format", "json")
    horizontal, project = json.loads(done.stdout)["tiers"]
    assert (done.returncode, horizontal["status"], project["status"]) == (1, "passed", "failed")
    found = {each["id"]: each for each in project["criteria"]}
    assert {name: each["status"][:4] for name, each in found.items()} == {n: n[:4] for n in found}
    assert found["fail-exact"]["expected"] == note("fine")
    assert found["fail-exact"]["actual"] == {"receipt": "stub"}
    assert found["fail-trace"]["actual"] == {"tools.send.committed": 1}
    assert (receiver.requests, list(with_criteria.state.iterdir())) == ([], [])


def test_the_suite_runs_under_plain_pytest_and_writes_nothing(with_criteria):
    with_criteria.unshare_runtime()
    root = with_criteria.root
    before = set(root.rglob("*"))
    command, variables = [sys.executable, "-m", "pytest", "-q"], with_criteria.environment()
    done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True)
    assert "4 failed, 10 passed" in done.stdout
    assert set(root.rglob("*")) == before


def test_a_live_run_fails_when_the_host_exits_0_without_the_server(build, tmp_path):
    host = tmp_path / "claude"
    host.write_text('#!/bin/sh\necho \'{"type": "result", "result": "All done."}\'\n')
    host.chmod(0o755)
    done = build([agent()]).command("eval", "--live", ZIAC_CLAUDE=host)
    assert (done.returncode, "server never started" in done.stdout) == (1, True)
