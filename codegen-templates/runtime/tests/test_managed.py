"""The adapter of Claude Managed Agents, through the real SDK and against a stand-in."""

import json
import os
from decimal import Decimal

import pytest
from harness import ending, events
from managed_service import ManagedService
from serving import listening
from specs import GATE, SIGNED_OFF, agent, note

from ziac_runtime import adapters, health, tokens
from ziac_runtime.adapters.managed import deploying, sessions
from ziac_runtime.driver import Driver
from ziac_runtime.errors import WorkerError

SERVER = "http://127.0.0.1:9/mcp"
HOURLY = {"rounds": {"type": "cron", "expression": "0 * * * *", "timezone": "UTC"}}


def one_tool(name, policy):
    config = {"name": name, "enabled": True, "permission_policy": {"type": policy}}
    toolset = {"type": "mcp_toolset", "mcp_server_name": "s", "default_config": {"enabled": False}}
    server = {"type": "url", "name": "s", "url": SERVER}
    tools = {"mcp_servers": [server], "tools": [toolset | {"configs": [config]}]}
    return {"name": name, "model": "claude-haiku-4-5", **tools}


def writes(session):
    yield "submit", {"output": note("done")}


@pytest.fixture
def cloud(monkeypatch):
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        monkeypatch.delenv(name)
    with ManagedService(writes) as service:
        for name, value in (service.variables | {"NO_PROXY": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        yield service
        service.shutdown()


def on_managed(built, build_hash="sha256:aa", system="Do the job.", schedules=None, vault=None):
    role = {"name": "role", "model": "claude-sonnet-4-5", "system": system}
    agents = {"role writer": role, "role clerk": role, "relay send": one_tool("send", "always_ask")}
    plan = {
        "OWNER": "acme/probe/managed",
        "ENVIRONMENT": {
            "name": "probe",
            "config": {"type": "cloud", "networking": {"type": "limited"}},
        },
        "AGENTS": agents | {"scheduler": one_tool("heartbeat", "always_allow")},
        "SCHEDULES": schedules or {},
        "VAULTS": {"crm": vault} if vault else {},
    }
    (built.root / "deployment.py").write_text("".join(f"{k} = {v!r}\n" for k, v in plan.items()))
    document = built.document() | {"build_hash": build_hash}
    document["build"] |= {"target": "claude-managed-agents", "service_url": SERVER}
    document["profile"] = {"adapter": "managed", "drives_its_model": True}
    document["build"]["secrets"] |= {"crm": f"vault:{vault}"} if vault else {}
    built.deploy(document)
    return built


def drive(built, run_id):
    Driver(built.worker, built.executor, adapters.of(built.contract)).drive([run_id])
    return built.trace(run_id)


def run(built):
    return drive(built, built.start())


@pytest.mark.parametrize("decides_calls", [True, False])
def test_a_session_is_held_to_its_task_metered_and_deleted(build, cloud, receiver, decides_calls):
    seen = []

    def oversteps(session):
        seen.append((yield "send", note()))
        seen.append((yield "lookup", note("found")))
        yield from writes(session)

    cloud.script, cloud.decides_calls = oversteps, decides_calls
    trace = run(on_managed(build([agent(tools=["lookup"])])))
    [session] = cloud.sessions
    assert ending(trace) == ("completed", None) and receiver.sent == []
    assert json.loads(seen[0])["error"]["code"] == "tool_not_allowed"
    assert json.loads(seen[1]) == {"result": note("found")}
    assert "send" not in session.tools and session.is_deleted
    assert trace["usage"]["tokens"] == 330 and trace["usage"]["cost"] == "0.00135 USD"


def test_numbers_arrive_exact(build, cloud):
    def counts(session):
        yield "submit", {"output": "NUMBER"}

    cloud.script, cloud.spoil = (
        counts,
        lambda text: text.replace('"NUMBER"', "0.10000000000000000001"),
    )
    trace = run(on_managed(build([agent(output={"type": "number"})], result={"n": "draft"})))
    assert trace["result"]["n"] == Decimal("0.10000000000000000001")


def test_a_ceiling_stops_the_session_and_is_its_budget_too(build, cloud):
    def dawdles(session):
        while True:
            yield "lookup", note()

    cloud.script = dawdles
    budget = {"max_tokens": 200, "max_cost": "0.25 USD"}
    trace = run(on_managed(build([agent(tools=["lookup"])], budget=budget)))
    [session] = cloud.sessions
    assert ending(trace) == ("failed", "budget_exceeded") and session.turns == 2
    assert trace["tools"]["lookup"]["committed"] == 1 and session.is_deleted
    assert session.request["budget"]["max_list_cost"] == {"amount": "25", "currency": "USD"}


def test_a_gated_call_ends_the_session_and_a_new_one_goes_on(build, cloud, receiver):
    def sends(session):
        if not json.loads(session.prompt)["history"]:
            yield "send", note("paid")
        yield from writes(session)

    cloud.script = sends
    node = agent(role="clerk", tools=["send"], writes=["outbox"])
    built = on_managed(build([node], send={"gate": GATE}))
    waiting = run(built)
    assert (waiting["status"], receiver.sent) == ("awaiting_approval", [])
    assert ending(drive(built, built.decide(waiting))) == ("completed", None)
    assert receiver.texts == ["paid"] and [s.is_deleted for s in cloud.sessions] == [True, True]


@pytest.mark.parametrize(
    ("key", "said"),
    [("", "set ANTHROPIC_API_KEY"), ("wrong", "check ANTHROPIC_API_KEY"), (None, "no credit")],
)
def test_a_model_that_is_not_reached_spends_no_attempt(build, cloud, monkeypatch, key, said):
    built = on_managed(build([agent(max_attempts=1)]))
    run_id, cloud.failure = built.start(), "no credit"
    with monkeypatch.context() as broken, pytest.raises(WorkerError, match=said):
        broken.setenv("ANTHROPIC_API_KEY", os.environ["ANTHROPIC_API_KEY"] if key is None else key)
        drive(built, run_id)
    cloud.failure = None
    assert ending(drive(built, run_id)) == ("completed", None)


def test_an_output_that_was_not_metered_does_not_count(build, cloud):
    cloud.spoil = lambda text: text.replace("_tokens", "_units").replace("span.model", "span.llm")
    assert ending(run(on_managed(build([agent()])))) == ("escalated", "api_drift")


def test_a_session_that_was_left_behind_is_charged_and_deleted(build, cloud, monkeypatch):
    built = on_managed(build([agent()]))
    with monkeypatch.context() as killed:
        killed.setattr(sessions, "_close", lambda worker, session: None)
        first = run(built)
    built.worker.close()
    cloud.sessions[0].turns += 1
    run(on_managed(built))
    assert cloud.sessions[0].is_deleted and built.trace(first["run_id"])["usage"]["tokens"] == 220


@pytest.fixture
def relayed(build, cloud):
    """A worker whose `send` is an MCP tool behind a vault, and the calls that its server gets."""
    calls, vault = [], cloud.add("vaults", {})["id"]
    cloud.add_credential(vault, {"auth": {"mcp_server_url": SERVER, "token": "only in the vault"}})

    def server(url, token, tool, arguments):
        calls.append((token, tool, arguments))
        return '{"receipt": "r-1"}', False

    cloud.call_mcp = server
    binding = {"url": SERVER, "secrets": ["crm"]}
    built = build(SIGNED_OFF, send={"kind": "mcp", "auth": "oauth"}, binding=binding)
    return on_managed(built, vault=vault), calls


def test_a_vaults_tool_gets_the_approved_input_once(relayed, cloud):
    def careless(session):
        yield "send", note("something else")
        yield "send", json.loads(session.prompt)
        yield "send", json.loads(session.prompt)

    (built, calls), cloud.script = relayed, careless
    waiting = run(built)
    assert cloud.sessions == []
    trace = drive(built, built.decide(waiting))
    assert ending(trace) == ("completed", None) and events(trace, "model_usage")
    assert calls == [("only in the vault", "send", note())]
    [check] = [each for each in health.check(built.contract)["checks"] if "crm" in each["name"]]
    assert check["ok"]


def test_a_vaults_call_is_in_doubt_only_once_it_was_confirmed(relayed, cloud):
    def second_time(session):
        if len(cloud.sessions) > 1:
            yield "send", json.loads(session.prompt)

    (built, calls), cloud.script = relayed, second_time
    cloud.spoil = lambda text: text.replace("agent.mcp_tool_result", "agent.thinking")
    trace = drive(built, built.decide(run(built)))
    assert (trace["status"], len(cloud.sessions), len(calls)) == ("outcome_unknown", 2, 1)


def changes(result):
    return {step.part: step.action for step in result[1] if step.action != "unchanged"}


def test_deploying_again_writes_nothing_and_mends_what_was_edited(build, cloud):
    worker = on_managed(build([agent()]), schedules=HOURLY).worker
    planned = changes(deploying.deploy(worker, looks_only=True))
    assert cloud.writes == [] and changes(deploying.deploy(worker)) == planned
    cloud.writes.clear()
    assert changes(deploying.deploy(worker)) == {} and cloud.writes == []

    [schedule] = cloud.live("deployments")
    schedule |= {"status": "paused", "paused_reason": {"type": "error"}, "vault_ids": []}
    cloud.live("agents")[0]["version"] = 2
    cloud.live("environments")[0]["config"]["networking"] = {"type": "unrestricted"}
    tokens.revoke(worker, "managed-schedule")
    mended = {"environment": "created", "role writer": "created"}
    mended |= {"schedule token": "updated", "schedule rounds": "updated"}
    assert changes(deploying.deploy(worker, looks_only=True)) == mended and cloud.writes == []
    assert changes(deploying.deploy(worker)) == mended and schedule["status"] == "active"
    assert (
        tokens.verify(worker, cloud.token_for(SERVER, schedule["vault_ids"])).access == "scheduler"
    )
    schedule |= {"status": "paused", "paused_reason": {"type": "manual"}}
    assert changes(deploying.deploy(worker)) == {} and schedule["status"] == "paused"


def test_a_rollback_restores_the_build_before_and_a_second_one_changes_nothing(build, cloud):
    built = on_managed(build([agent()]), schedules=HOURLY)
    deploying.deploy(built.worker)
    with pytest.raises(WorkerError, match="no earlier build"):
        deploying.roll_back(built.worker, None)
    later = {"other": HOURLY["rounds"] | {"expression": "5 9 * * *"}}
    worker = on_managed(built, "sha256:bb", "Do it better.", later).worker
    assert changes(deploying.deploy(worker))["schedule rounds"] == "archived"

    assert deploying.roll_back(worker, None)[0].build_hash == "sha256:aa"
    assert [each["schedule"] for each in cloud.live("deployments")] == [HOURLY["rounds"]]
    assert changes(deploying.roll_back(worker, None)) == {}
    deploying.roll_back(worker, "bb")
    assert [each["schedule"] for each in cloud.live("deployments")] == [later["other"]]

    stranger = cloud.add("agents", {"name": "someone else's", "model": "m"})
    deploying.undeploy(worker)
    assert cloud.live("agents") == [stranger] and tokens.issued(worker) == []
    assert not any(map(cloud.live, ("deployments", "environments", "vaults")))


def test_the_schedules_token_opens_the_heartbeat_alone(with_events):
    rounds = {"id": "rounds", "kind": "schedule", "cron": "0 9 * * *", "misfire": "catch_up_once"}
    built = with_events(more=[rounds], bound={"rounds": {"scheduler": "host"}})
    bearer = tokens.issue(built.worker, "cloud", 60_000, access="scheduler")[1]
    with listening(built) as service:
        assert [service.call(bearer, "heartbeat")["started"] for _ in range(2)] == [1, 0]
        assert service.call(bearer, "next_task")["error"]["code"] == "unknown_tool"
