"""The `serve` command and queues, as real processes."""

import json
import ssl
import subprocess

import psycopg
import pytest
from harness import TESTS
from serving import NEXT_SECRET, SECRET, listening, serving, stored, token, until
from specs import SIGNED_OFF, action, agent, loop, note, schedule, sender

from ziac_runtime import heartbeat
from ziac_runtime.queues import Queues
from ziac_runtime.values import dumps

SEND_AT_ONCE = {"nodes": [sender()], "send": {"approval": "none"}}


def killed(built, when, function):
    """What makes a command die at the function's first call."""
    return (built.root, when, function, "1"), {"program": TESTS / "crashing.py"}


def test_a_submission_outlives_the_process_that_stored_it(with_events, stores, receiver):
    built = with_events(**SEND_AT_ONCE, stores=stores, loop=loop())
    partner = token(built)
    before, options = killed(built, "after", "submissions:submit")
    with serving(built, *before, **options) as doomed, pytest.raises(ConnectionError):
        doomed.post(note(), partner)
    [run] = stored(built)
    assert receiver.sent == []

    with serving(built) as one, serving(built) as other:
        until(lambda: one.status(run.id, partner), "completed")
        assert other.post(note(), partner).id == run.id
        keys = [f"k-{n}" for n in range(6)]
        for key in keys:
            assert len({each.post(note(id=key), partner).id for each in (one, other)}) == 1
        until(lambda: {each.status for each in stored(built)}, {"completed"})
    assert sorted(each["id"] for each in receiver.sent) == [*keys, "n-1"]
    assert (one.process.returncode, other.process.returncode) == (0, 0)


@pytest.mark.parametrize(("when", "is_repeat"), [("before", False), ("after", True)])
def test_a_call_over_mcp_that_dies_in_dispatch_is_sent_again_and_done_once(
    with_events, receiver, when, is_repeat
):
    built = with_events(**SEND_AT_ONCE, loop=loop())
    partner = token(built)
    before, options = killed(built, when, "submissions:submit")
    with serving(built, *before, **options) as doomed, pytest.raises(ExceptionGroup):
        doomed.call(partner, "start_note", input=note())
    assert (doomed.process.returncode, receiver.sent) == (-9, [])

    with serving(built) as service:
        again = service.call(partner, "start_note", input=note())
        assert again["repeat"] == is_repeat
        ask = {"operation_id": again["operation_id"]}
        until(lambda: service.call(partner, "get_status", **ask)["status"], "completed")
    assert (len(stored(built)), receiver.texts) == (1, ["hello"])


def test_the_service_does_all_the_work_and_logs_no_secret(with_events, receiver):
    rounds, outside = schedule(cron="0 0 1 1 *"), schedule(id="outside", cron="0 0 1 1 *")
    bound = {"rounds": {"scheduler": "builtin"}, "outside": {"scheduler": "github-actions"}}
    built = with_events(SIGNED_OFF, more=[rounds, outside], bound=bound)
    partner = built.command("issue-token", "partner", "--expires", "1h").stdout.strip()
    cron = token(built, "cron", access="scheduler")

    def triggers():
        return sorted(run.trigger for run in stored(built))

    with serving(built) as service:
        assert service.url.startswith("http://127.0.0.1:")
        until(triggers, ["rounds"])
        for bearer, status in ((None, 401), (partner, 403), (cron, 200), (cron, 200)):
            assert service.post(b"", bearer, path="/mcp/heartbeat").status == status
        assert triggers() == ["outside", "rounds"]

        assert built.command("enqueue", "queue", given=dumps(note("private"))).returncode == 0
        until(triggers, ["outside", "queue", "rounds"])
        operation = service.deliver(note("private")).id
        built.decide(built.trace(operation))
        until(lambda: service.status(operation, partner), "completed")

        assert service.post(note("private"), partner + "x").status == 401
        assert service.get(f"/operations/{partner}?token={partner}", cron).status == 404
        assert built.command("revoke-token", "partner").returncode == 0
        assert service.post(note(), partner).status == 401

        document = built.document()
        (built.root / "new.json").write_text(dumps(document | {"build_hash": "sha256:new"}))
        (built.root / "new.json").replace(built.root / "contract.json")
        assert service.process.wait(60) == 1
    assert receiver.texts == ["private"]
    assert operation in service.log and "401 unauthenticated" in service.log
    assert "built again" in service.log and "Traceback" not in service.log
    hidden = (partner.partition(".")[2], cron, SECRET, NEXT_SECRET, receiver.url, "private")
    assert [text for text in hidden if text in service.log] == []


def test_a_run_that_cannot_go_on_holds_up_no_other(with_events, tmp_path):
    def only(text):
        return {"when": {"path": "trigger.text", "in": [text]}}

    slow = action("slow", "meet", **only("meet"))
    built = with_events([slow, agent(**only("needs a host")), action("copy", **only("hello"))])
    partner, pem = token(built), tmp_path / "tls.pem"
    make = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    files = ["-keyout", tmp_path / "key", "-out", tmp_path / "certificate"]
    subprocess.run([*make.split(), *files], check=True, capture_output=True)
    pem.write_text((tmp_path / "key").read_text() + (tmp_path / "certificate").read_text())

    with serving(built, flags=["--certificate", pem]) as service:
        service.trust = ssl.create_default_context(cafile=pem)
        texts = ("meet", "needs a host", "hello")
        waits, stuck, quick = (service.post(note(text, id=text), partner).id for text in texts)
        until(lambda: service.status(quick, partner), "completed")
        assert {service.status(each, partner) for each in (waits, stuck)} == {"running"}
        service.post(note("meet"), partner)
        until(lambda: service.status(waits, partner), "completed")
    assert service.url.startswith("https://") and service.log.count("`claude` was not found") == 1


def test_serve_refuses_to_start_half_ready(with_events):
    built = with_events()
    with listening(built) as taken:
        port = taken.url.rpartition(":")[2]
        assert "cannot listen" in built.command("serve", "--port", port).stderr
    (built.state / "next").write_text("short")
    done = built.command("serve", "--port", "0")
    assert (done.returncode, done.stdout) == (1, "") and "16 bytes" in done.stderr


def test_a_message_becomes_one_run_though_its_taker_dies(with_events, stores, receiver):
    built = with_events(**SEND_AT_ONCE, stores=stores, loop=loop())
    lines = [dumps(note(id=key)) for key in "aba"]
    refused = built.command("enqueue", "queue", given="\n".join([*lines, "{}"]))
    assert refused.returncode == 1 and "line 4" in refused.stderr
    built.command("enqueue", "queue", "--customer", "north", given="\n".join(lines))

    before, options = killed(built, "after", "submissions:submit")
    assert built.command(*before, "heartbeat", **options).returncode == -9
    assert len(stored(built)) == 1
    heartbeat.beat(built.driver())
    assert sorted(each["id"] for each in receiver.sent) == ["a", "b"]
    assert len(stored(built, customer="north")) == len(stored(built)) == 2
    assert list(Queues(built.worker).waiting()) == []


def test_a_queue_without_overlap_is_worked_in_order(with_events, receiver):
    built = with_events(**SEND_AT_ONCE, rules={"overlap": "forbid"})
    queues, trigger = Queues(built.worker), built.contract.triggers["queue"]
    for key in "cabd":
        queues.put(trigger, "acme", dumps(note(id=key)))
    queues.put(trigger, "north", dumps(note(id="theirs")))
    assert (len(queues.drain()), queues.drain()) == (2, [])
    heartbeat.beat(built.driver())
    assert [each["id"] for each in receiver.sent if each["id"] != "theirs"] == list("cabd")


def test_sql_can_enqueue_and_a_bad_message_is_kept(with_events, postgres, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", url := postgres())
    built = with_events(stores={"spine": "secret:database"}, loop=loop())
    heartbeat.beat(built.driver())
    good = dumps(note())
    with psycopg.connect(url) as producer:
        for arguments in (
            [good],
            [dumps(note("other"))],
            ["{"],
            [note()],
            [good, "../north"],
            [],
        ):
            statement = (
                "SELECT dbos.enqueue_workflow('queue', 'acme/probe_worker/notes', %s::json[])"
            )
            producer.execute(statement, ([json.dumps(each) for each in arguments],))
            producer.commit()
    heartbeat.beat(built.driver())
    outcomes = sorted(run.error.code if run.error else run.status for run in stored(built))
    assert outcomes == ["bad_name", "completed", "key_conflict", *["not_json"] * 3]
