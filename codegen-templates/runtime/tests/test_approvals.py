import pytest
import specs
from harness import ending, member_with_key
from specs import GATE, LEAD, MAKER_CHECKER, SIGNED_OFF, agent, checkpoint, loop, note, says, sender

from ziac_runtime import Denied, decisions, intake
from ziac_runtime.errors import WorkerError


def test_nothing_is_sent_until_approval_and_then_once(build, receiver, stores):
    built = build(MAKER_CHECKER, loop=loop(), stores=stores)
    waiting = built.run(script={"draft": [{"call": "send", "args": note("early")}, *says("fine")]})
    assert (waiting["status"], receiver.sent) == ("awaiting_approval", [])
    trace = built.drive(built.approve(waiting)["run_id"])
    assert (trace["status"], receiver.texts) == ("completed", ["fine"])
    assert trace["tools"]["send"] == {"requested": 2, "denied": 1, "committed": 1}
    assert built.resource("outbox") == note("fine")


def test_a_call_that_nothing_covers_is_denied(build, receiver):
    assert (ending(build([sender()]).run()), receiver.sent) == (("failed", "approval_required"), [])


def test_every_checkpoint_and_gate_must_approve(build, receiver):
    built = build(SIGNED_OFF, send={"gate": GATE | {"reviewer": "director"}})
    trace = built.approve(built.run())
    with pytest.raises(Denied, match="not a member"):
        built.decide(trace)
    assert receiver.sent == []
    built.drive(built.decide(trace, identity="director@example.org"))
    assert receiver.texts == ["hello"]


@pytest.mark.parametrize("approved_first", [False, True])
def test_an_expired_request_or_approval_sends_nothing(build, receiver, clock, approved_first):
    built = build(SIGNED_OFF)
    trace = built.run()
    if approved_first:
        built.decide(trace)
    clock(48)
    if not approved_first:
        with pytest.raises(Denied, match="expired"):
            built.decide(trace)
    assert ending(built.drive(trace["run_id"])) == ("escalated", "approval_expired")
    assert receiver.sent == []


def test_sending_back_redoes_the_work_and_voids_earlier_approvals(build, receiver):
    second = checkpoint(["sign_off"], "second", "director")
    built = build([*MAKER_CHECKER[:3], second, sender(["second"], "draft")], loop=loop())
    script, director = {"draft": says("first", "second")}, "director@example.org"
    trace = built.approve(built.run(script=script))
    trace = built.drive(built.decide(trace, "sent_back", director, "Shorter."), script)
    assert [each["decision"] for each in trace["approvals"]] == ["void", "sent_back", "pending"]
    built.drive(built.decide(built.approve(trace), identity=director))
    assert receiver.texts == ["second"]


def test_a_rejected_call_ends_a_deterministic_run_but_a_role_goes_on(build, receiver):
    built = build([sender(via="deliver")], send={"gate": GATE})
    assert built.trace(built.decide(built.run(), "rejected"))["status"] == "rejected"
    built = build([agent(tools=["send"])], send={"gate": GATE})
    call = {"call": "send", "args": note()}
    script = {"draft": [call, call, *says("I could not send it.")]}
    trace = built.drive(built.decide(built.run(script=script), "rejected"), script)
    assert (trace["status"], trace["tools"]["send"]["denied"], receiver.sent) == (
        "completed",
        2,
        [],
    )


def test_each_gated_read_needs_its_own_approval(build):
    lookup = {"function": "work.py:echo"}
    tool = {"gate": GATE, "effect": "read", "output": True, "writes": []}
    built = build([agent(tools=["send"])], send=tool, binding=lookup)
    script = {"draft": [{"call": "send", "args": note()}] * 2}
    trace = built.approve(built.run(script=script), script)
    assert (trace["status"], trace["tools"]["send"]["committed"]) == ("awaiting_approval", 1)


def test_a_standing_approval_holds_within_its_rule_quota_and_date(build, clock):
    rule = {"all": [{"path": "text", "op": "lt", "value": "100.00"}], "per_day": 2}
    built = build([sender()], send={"gate": GATE | {"standing": rule | {"until": "2199-01-01"}}})

    def goes(text):
        return built.run(text)["status"] == "completed"

    assert [goes(text) for text in ("100", "lots", "99.99", "5", "5")] == [0, 0, 1, 1, 0]
    clock(24)
    assert goes("5")
    clock(24 * 365 * 200)
    assert not goes("5")


def test_a_new_build_fails_waiting_runs_and_reuses_no_approval(build, receiver):
    built = build(SIGNED_OFF)
    run_id = built.decide(built.run())
    built.deploy(specs.contract(SIGNED_OFF) | {"build_hash": "sha256:new"})
    assert built.driver().take_over() == [run_id]
    assert ending(built.drive(run_id)) == ("failed", "superseded")
    again = built.drive(intake.rerun(built.worker, run_id).id)
    assert (again["status"], receiver.sent) == ("awaiting_approval", [])
    with pytest.raises(WorkerError, match="already rerun"):
        intake.rerun(built.worker, run_id)


def test_a_member_with_a_key_decides_only_by_signature(build, tmp_path):
    member = member_with_key(tmp_path)
    built = build(SIGNED_OFF, reviewers=[{"id": "lead", "members": [member]}])
    approval = built.worker.load(built.run()["run_id"]).approvals[0]

    def approve(key, signed):
        signature = key and decisions.sign(approval, signed, LEAD, tmp_path / key)
        return decisions.decide(built.worker, approval.id, "approved", LEAD, None, signature)

    for key, signed in ((None, "approved"), ("other", "approved"), ("own", "rejected")):
        with pytest.raises(Denied, match="signature"):
            approve(key, signed)
    assert approve("own", "approved").approvals[0].decision == "approved"


def test_a_reviewer_is_notified_until_it_works_and_not_of_the_contents(build, receiver):
    receiver.statuses = [500]
    built = build(SIGNED_OFF, notify=f"{receiver.url}/notify")
    trace = built.run("private")
    built.driver().drive_due()
    assert built.driver().drive_due() == []
    (_, _, first), (_, _, second) = receiver.requests
    assert first == second
    assert built.request(trace) in first["text"]
    assert "private" not in first["text"]
