"""One worker hands work to another's real service, which holds it to the grant."""

import threading
import time
from functools import partial

import pytest
from harness import ending, events
from loopback import AsgiServer
from specs import NOTE, action, agent, note, sender

from ziac_runtime import intake, tokens
from ziac_runtime.budget import Tokens
from ziac_runtime.company import fleet
from ziac_runtime.delegation import grants, receiver
from ziac_runtime.desk import Desk
from ziac_runtime.errors import Denied
from ziac_runtime.service.app import application

API = {"id": "take", "kind": "api", "input": NOTE, "dedup_key": "id", "overlap": "allow"}
OPEN = {"effect": "reversible", "approval": "none", "output": True}
TRIES_TO_SEND = {"draft": [{"call": "send", "args": note()}, {"output": note("done")}]}


def rename(built, name):
    built.deploy(built.document() | {"name": name})
    return built


@pytest.fixture
def helper(build, monkeypatch):
    """Makes the worker `helper`, and serves it."""
    servers = []

    def serve(nodes, script=TRIES_TO_SEND):
        built = build(nodes, triggers=[API], send=OPEN)
        rename(built, "helper").accepted = []

        def work(run_id):
            built.accepted.append(run_id)
            threading.Thread(target=built.drive, args=(run_id, script)).start()

        bindings = built.document()
        bindings["build"]["bindings"]["triggers"] = {"take": {"endpoint": "/take"}}
        built.deploy(bindings)
        servers.append(AsgiServer(application(built.driver(), work), log_level="error"))
        built.url = servers[-1].url
        built.caller, built.token = tokens.issue(built.worker, "boss", 60_000)
        monkeypatch.setenv("DATABASE_URL", built.token)
        return built

    yield serve
    for server in servers:
        server.close()


@pytest.fixture
def boss(build):
    def make(helper, permissions, worker="helper", listed="helper", **tool):
        binding = {"worker": worker, "url": helper.url, "secrets": ["database"]}
        delegation = [{"id": listed, "permissions": permissions}]
        nodes = [sender(max_attempts=1, timeout=tool.pop("timeout", "1m"))]
        return build(nodes, binding=binding, send=OPEN | tool, delegation=delegation)

    return make


def order(**changes):
    grant = {"permissions": [], "reads_only": False, "chain": ["boss"]}
    named = {"worker": "helper", "tool": "send", "customer": None}
    return {"format": 1, **named, "grant": grant, "input": note(), **changes}


@pytest.mark.parametrize(
    ("permissions", "effect", "sent"),
    [(["send"], "reversible", ["hello"]), (["read"], "reversible", []), (["send"], "read", [])],
)
def test_a_delegate_uses_only_what_was_granted(helper, boss, receiver, permissions, effect, sent):
    other = helper([agent(tools=["send"], writes=["outbox"])])
    trace = boss(other, permissions, effect=effect).run()
    assert (trace["status"], trace["result"]["text"], receiver.texts) == ("completed", "done", sent)
    theirs = other.trace(*other.accepted)
    assert [it["code"] for it in events(theirs, "tool_denied")] == ["not_delegated"] * (not sent)
    assert events(theirs, "delegated")[0]["by"] == "probe_worker"


def test_code_is_held_to_the_grant_too_and_so_is_a_rerun(helper, boss, receiver):
    other = helper([sender()])
    trace = boss(other, []).run()
    assert ending(trace) == ("failed", "permanent_error")
    assert "not_delegated" in trace["error"]["message"]
    again = other.drive(intake.rerun(other.worker, *other.accepted).id)
    assert (ending(again), receiver.texts) == (("failed", "not_delegated"), [])


def test_a_delegate_that_fails_after_an_effect_leaves_the_outcome_unknown(helper, boss, receiver):
    other = helper([sender(), agent(after=["send"])], {"draft": []})
    assert boss(other, ["send"]).run()["status"] == "outcome_unknown"
    assert (receiver.texts, len(other.accepted)) == (["hello"], 1)


def test_a_call_that_times_out_asks_the_delegate_and_is_not_made_again(helper, boss, receiver):
    other = helper([sender()])
    other.drive = partial(lambda drive, *more: (time.sleep(1.5), drive(*more)), other.drive)
    trace = boss(other, ["send"], timeout="1s").run()
    assert [it["code"] for it in events(trace, "tool_failed")] == ["timeout"]
    assert (trace["tools"]["send"]["committed"], receiver.texts) == (1, ["hello"])


def test_work_goes_only_to_a_listed_worker_and_only_if_it_is_that_worker(helper, boss):
    other = helper([action("a")])
    assert ending(boss(other, [], listed="another").run()) == ("failed", "not_a_delegate")
    misled = boss(other, [], "another", "another").run()
    assert "this worker is `helper`" in misled["error"]["message"]
    assert other.accepted == []


@pytest.mark.parametrize(
    "change",
    [
        {"grant": {"permissions": [], "reads_only": False, "chain": ["helper", "boss"]}},
        {"grant": {"permissions": [], "reads_only": False, "chain": ["boss"], "until": 1}},
        {"grant": None},
        {"customer": "north"},
        {"format": 2},
    ],
)
def test_an_order_that_cannot_be_held_to_starts_nothing(helper, change):
    other = helper([action("a")])
    with pytest.raises(Denied):
        receiver.take(other.worker, other.caller, order(**change))
    assert receiver.take(other.worker, other.caller, order(only_look=True))["status"] == "absent"


def test_a_key_gives_no_result_that_was_made_under_another_grant(helper):
    other = helper([action("a")])
    wide = {"permissions": ["read"], "reads_only": False, "chain": ["boss"]}
    receiver.take(other.worker, other.caller, order(grant=wide))
    with pytest.raises(Denied, match="other permissions"):
        receiver.take(other.worker, other.caller, order())


def test_a_delegate_hands_on_no_more_than_it_was_given(helper, boss):
    middle = boss(helper([action("a")]), ["read", "send"])
    run = middle.worker.load(middle.start())
    run.grant = grants.Grant(permissions=["read", "delete"], reads_only=False, chain=["first"])
    grant = grants.order(middle.contract, run, middle.contract.tools["send"], "helper")["grant"]
    assert (grant["permissions"], grant["chain"]) == (["read"], ["first", "probe_worker"])


def bill(built, trace):
    """What a company would charge for the run, were it a job."""
    outcome = fleet.outcome(built.worker, trace["run_id"])
    return outcome.tokens, outcome.has_receipt


def using(built, tokens, source="host"):
    def drive(run_id, script):
        Desk(built.worker).charge(run_id, "claude-sonnet-4-5", Tokens(output=tokens), source)
        type(built).drive(built, run_id, script)

    built.drive = drive
    return built


@pytest.mark.parametrize("source", ["host", "estimate"])
def test_a_company_pays_once_for_what_a_delegate_used(helper, boss, source):
    middle = boss(using(helper([action("a")]), 70, source), [], effect="read")
    first, repeat = middle.run(), middle.run()
    assert [bill(middle, first), bill(middle, repeat)] == [(n, source == "host") for n in (70, 0)]
    assert first["usage"]["tokens"] == 0, "the sender's own budget is for its own model"


def test_work_that_failed_is_paid_for_and_work_that_was_refused_is_free(helper, boss):
    other = using(helper([sender()]), 70)
    failing, refused = boss(other, []), boss(other, [], "another", "another")
    assert bill(failing, failing.run()) == (70, True)
    assert bill(refused, refused.run()) == (0, True)


def test_a_delegate_that_was_not_followed_to_its_end_leaves_no_receipt(helper, boss):
    other = helper([action("a")])
    other.drive = lambda run_id, script: None
    middle = boss(other, [], effect="read", timeout="1s")
    assert bill(middle, middle.run()) == (0, False)
