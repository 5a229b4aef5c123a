"""The API and webhooks: who gets in, what a repeat gets, and what a caller can see."""

import hmac
import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from serving import NEXT_SECRET, listening, stored, token
from specs import SIGNED_OFF, action, agent, loop, note, says

from ziac_runtime import heartbeat, intake, tokens
from ziac_runtime.state import today
from ziac_runtime.values import dumps


def test_a_repeat_is_the_same_operation_and_other_input_is_refused(with_events, stores, receiver):
    built = with_events(SIGNED_OFF, stores=stores, loop=loop())
    partner = token(built)
    with listening(built) as service:
        with ThreadPoolExecutor(6) as pool:
            replies = list(pool.map(lambda _: service.post(note(), partner), range(6)))
        assert sorted(reply.status for reply in replies) == [200] * 5 + [202]
        [operation] = {reply.id for reply in replies}
        assert service.post(b'{ "text":"hello", "id":"n\\u002d1" }', partner).id == operation
        assert service.post(note("other"), partner).refusal == (409, "key_conflict")

        pending = service.get(f"/operations/{operation}/result", partner)
        assert (pending.status, pending.body["status"]) == (202, "awaiting_approval")
        assert "hello" not in dumps(pending.body) and "lead" not in dumps(pending.body)
        built.approve(built.trace(operation))
        done = service.get(replies[0].headers["Location"] + "/result", partner)
        assert (done.status, done.body["result"]) == (
            200,
            {"receipt": receiver.sent[0]["operation"]},
        )
        assert service.post(note(), partner).body["status"] == "completed"
    assert (len(stored(built)), receiver.texts) == (1, ["hello"])


def test_bad_input_is_refused_and_leaves_its_key_free(with_events):
    built = with_events()
    partner = token(built)
    with listening(built) as service:
        for body, refusal in (
            (b"", (400, "not_json")),
            (b"\xff\xfe{", (400, "not_json")),
            (b'{"id": NaN}', (400, "not_json")),
            (b"[" * 100 + b"]" * 100, (400, "not_json")),
            (b"[" * 100_000, (400, "not_json")),
            ({"id": "n-1"}, (422, "invalid_value")),
            (note() | {"approved": True}, (422, "invalid_value")),
            (note("x" * 1024 * 1024), (413, "too_large")),
        ):
            assert service.post(body, partner).refusal == refusal
        assert stored(built) == []
        for key in ("n-1", "\0", "'; --", "x" * 100_000):
            assert service.post(note(id=key), partner).status == 202
        for name in ("%00", "%ff", "r000000000000"):
            assert service.get(f"/operations/{name}", partner).refusal == (404, "unknown_operation")


def test_numbers_stay_exact_and_a_key_is_a_value(with_events):
    built = with_events(rules={"input": {"type": "object"}})
    partner = token(built)
    with listening(built) as service:
        first = service.post(b'{"id": 1, "n": 0.10000000000000000001}', partner).id
        assert service.post(b'{"id": 1.0, "n": 0.100000000000000000010}', partner).id == first
        assert service.post(b'{"id": 1, "n": 0.1}', partner).refusal == (409, "key_conflict")
        assert service.post(b'{"id": "1", "n": 0.1}', partner).status == 202
        built.drive(first)
        result = service.get(f"/operations/{first}/result", partner).body["result"]
    assert result["n"] == Decimal("0.10000000000000000001")


def test_only_a_live_token_of_the_right_kind_gets_in(with_events, clock):
    built = with_events()
    partner, brief = token(built), token(built, "brief", lifetime=3_600_000)
    with listening(built) as service:
        for wrong in (None, "x", partner[:-1], partner.replace("partner", "brief"), "ziac_\xff."):
            reply = service.post(note(), wrong)
            assert reply.refusal == (401, "unauthenticated")
            assert reply.headers["WWW-Authenticate"] == "Bearer"
        for other in (
            token(built, "plugin", access="host"),
            token(built, "cron", access="scheduler"),
            token(built, "narrow", triggers=["mcp"]),
        ):
            assert service.post(note(), other).refusal == (403, "forbidden")
        assert service.post(note(), partner, Origin="https://example.org").status == 403
        assert service.get("/openapi.json").status == 401
        assert stored(built) == []

        operation = service.post(note(), brief).id
        assert service.get(f"/operations/{operation}").status == 401
        clock(2)
        assert "expired" in service.get(f"/operations/{operation}", brief).body["error"]["message"]
        assert service.status(operation, partner) == "running"
        tokens.revoke(built.worker, "partner")
        assert service.get(f"/operations/{operation}", partner).status == 401
    kept = b"".join(path.read_bytes() for path in built.state.glob("state.db*") if path.is_file())
    assert brief.partition(".")[2].encode() not in kept


@pytest.mark.parametrize("counter", [None, "file:counter.json"])
def test_customers_share_no_operation_key_or_resource(with_events, stores, receiver, counter):
    nodes = [action("tally", "count", writes=["counter"]), *SIGNED_OFF]
    stores = stores | ({"counter": counter} if counter else {})
    built = with_events(nodes, send={"operation_key": "id"}, stores=stores, loop=loop())
    north, south = token(built, "n", customer="north"), token(built, "s", customer="south")
    with listening(built) as service:
        ours, theirs = service.post(note("ours"), north).id, service.post(note("theirs"), south).id
        more = service.post(note(id="n-2"), south).id
        unknown = service.get("/operations/r000000000000", south)
        for path in (ours, f"{ours}/result", built.start()):
            assert service.get(f"/operations/{path}", south)[:2] == unknown[:2]
    for operation in (ours, theirs):
        assert built.approve(built.drive(operation))["status"] == "completed"
    assert built.drive(more)["customer"] == "south"
    assert receiver.texts == ["ours", "theirs"]
    with built.worker.database.transaction():
        counts = [built.worker.resources.read("counter", None, who) for who in ("north", "south")]
    assert counts == [1, 2]


def test_a_webhook_needs_a_fresh_signature_of_its_exact_body(with_events):
    built = with_events()
    with listening(built) as service:
        unsigned = service.post(note(), token(built), path="/hooks/notes")
        for reply in (
            unsigned,
            service.deliver(note(), key=b"another key"),
            service.deliver(note(), age=400),
            service.deliver(note(), age=-400),
            service.deliver(note(), sent=dumps(note("changed")).encode()),
            service.post(note(), path="/hooks/notes", **{"webhook-signature": "v1,\xff"}),
            service.post(note(), path="/hooks/notes", **{"X-Hub-Signature-256": "sha256=00"}),
        ):
            assert reply.refusal == (401, "bad_signature")
        assert stored(built) == []

        operation = service.deliver(note()).id
        assert service.deliver(note(), key=NEXT_SECRET.encode()).id == operation
        digest = hmac.digest(NEXT_SECRET.encode(), dumps(note()).encode(), "sha256")
        signed = {"X-Hub-Signature-256": f"sha256={digest.hex()}"}
        assert service.post(note(), path="/hooks/notes", **signed).id == operation

        (built.state / "signing").unlink()
        broken = service.deliver(note(id="n-2"))
        assert broken.refusal == (503, "unavailable") and "signing" not in dumps(broken.body)


def test_a_webhook_with_no_secret_needs_a_token(with_events):
    built = with_events(bound={"webhook": {"endpoint": "/hooks/notes"}})
    with listening(built) as service:
        assert service.deliver(note()).refusal == (401, "unauthenticated")
        assert service.post(note(), token(built), path="/hooks/notes").status == 202


def test_a_store_that_is_down_acknowledges_nothing_and_shows_no_url(
    with_events, monkeypatch, capsys
):
    monkeypatch.setenv("DATABASE_URL", "postgresql://tests:hidden-word@/gone?host=/nonexistent")
    built = with_events(stores={"spine": "secret:database"}, loop=loop())
    with listening(built) as service:
        replies = [service.deliver(note()), service.get("/health")]
    assert [reply.refusal for reply in replies] == [(503, "unavailable")] * 2
    log = capsys.readouterr().err
    assert "the store cannot be used" in log and "hidden-word" not in log + repr(replies)


def test_a_public_trigger_keeps_strangers_from_a_callers_keys_and_operations(with_events):
    built = with_events(rules={"public": True}, budget={"inbound": {"per_day": 9}})
    partner = token(built)
    with listening(built) as service:
        stranger, known = service.post(note("first")).id, service.post(note("second"), partner).id
        assert len(stranger) == 33 and service.status(stranger, None) == "running"
        assert service.get(f"/operations/{known}").status == 404
        assert service.post(note(), "ziac_wrong.token").status == 401
        assert service.post(note(), path="/hooks/notes").refusal == (401, "bad_signature")


def test_a_flood_is_held_with_one_notice_and_a_person_can_start_it(with_events):
    built = with_events(budget={"inbound": {"per_customer": 2, "per_day": 3}})
    north, south = token(built, "n", customer="north"), token(built, "s", customer="south")
    with listening(built) as service:
        flood = [service.post(note(id=f"n-{n}"), north) for n in range(6)]
        assert [reply.body["status"] for reply in flood] == ["running"] * 2 + ["held"] * 4
        assert {reply.status for reply in flood} == {202}
        assert "do not resend" in flood[-1].body["message"]
        assert service.post(note(id="n-0"), north).body["repeat"]
        later = [service.post(note(id=f"s-{n}"), south).body["status"] for n in range(2)]
        assert later == ["running", "held"]
        assert len(stored(built)) == 8
        assert sum(len(run.notices) for run in stored(built)) == 2

        assert service.get(f"/operations/{flood[-1].id}/result", north).status == 202
        built.drive(intake.rerun(built.worker, flood[-1].id).id)
        assert (
            service.get(f"/operations/{flood[-1].id}/result", north).body["result"]["id"] == "n-5"
        )


def test_a_conversation_past_its_limit_is_held_and_another_goes_on(build):
    built = build([action("copy")], budget={"inbound": {"per_conversation": 2}})
    first = built.run()["run_id"]
    later = [built.drive(built.start(conversation=each)) for each in (first, first, None)]
    assert [trace["nodes"]["copy"]["attempts"] for trace in later] == [1, 0, 1]
    assert "`per_conversation`" in dumps(later[1])


def test_a_burst_that_was_accepted_stops_at_the_days_cost(with_events):
    built = with_events([agent()], budget={"inbound": {"max_cost_per_day": "1.00 USD"}})
    partner, script = token(built), {"draft": says("an answer")}
    with listening(built) as service:
        first, second = (service.post(note(id=key), partner).id for key in "ab")
        built.drive(first, script)
        with built.worker.database.transaction():
            built.worker.store.add("cost", today(), Decimal(1))
        assert built.drive(second, script)["nodes"]["draft"]["attempts"] == 0
        assert [service.status(each, partner) for each in (first, second)] == ["completed", "held"]


@pytest.mark.parametrize(("overlap", "waiting"), [("forbid", 0), ("queue_one", 1)])
def test_overlap_keeps_one_run_active_for_each_customer(with_events, overlap, waiting):
    built = with_events(rules={"overlap": overlap})
    partner, other = token(built), token(built, "other", customer="north")
    with listening(built) as service:
        first = service.post(note(id="first"), partner).id
        behind = [service.post(note(id="second"), partner).id for _ in range(waiting)]
        assert [built.drive(each)["nodes"]["copy"]["attempts"] for each in behind] == [0] * waiting
        assert [service.status(each, partner) for each in behind] == ["queued"] * waiting
        busy = service.post(note(id="third"), partner)
        assert (busy.refusal, busy.headers["Retry-After"]) == ((429, "busy"), "5")
        assert service.post(note(), other).body["status"] == "running"

        heartbeat.beat(built.driver())
        assert {service.status(each, partner) for each in (first, *behind)} == {"completed"}
        assert service.post(note(id="third"), partner).status == 202


def test_the_openapi_document_is_valid_and_describes_the_real_answers(with_events):
    nested = {"type": "object", "properties": {"$ref": {"$ref": "#/$defs/Note"}, "id": True}}
    built = with_events(rules={"input": nested | {"required": ["id"]}})
    partner = token(built, triggers=["api"])
    whole = json.loads(built.command("openapi").stdout)
    validate(whole)
    assert "/hooks/notes" in whole["paths"]

    def conforms(schema, value):
        rooted = schema["content"]["application/json"]["schema"] | {
            "components": whole["components"]
        }
        return Draft202012Validator(rooted).is_valid(value)

    with listening(built) as service:
        assert "/hooks/notes" not in service.get("/openapi.json", partner).body["paths"]
        post = whole["paths"]["/notes"]["post"]
        good = {"id": 1, "$ref": note()}
        for body in (good, good, {"id": 1}, {"id": 2, "$ref": {}}):
            reply = service.post(body, partner)
            assert conforms(post["responses"][str(reply.status)], reply.body)
            assert conforms(post["requestBody"], body) == (reply.status != 422)
        operation = service.post(good, partner).id
        for path in ("/operations/{id}", "/operations/{id}/result"):
            reply = service.get(path.format(id=operation), partner)
            assert conforms(whole["paths"][path]["get"]["responses"][str(reply.status)], reply.body)
