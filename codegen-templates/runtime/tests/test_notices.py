"""Who is told, by which route, and what happens when the route is down."""

import threading

import pytest
from browsing import OWNER
from specs import LEAD, MAKER_CHECKER, SIGNED_OFF, loop, says, sender

from ziac_runtime import mail, notices
from ziac_runtime.errors import WorkerError


def test_an_email_links_to_the_request_and_holds_nothing_of_it(build, mailbox):
    built = build(SIGNED_OFF, notify="mailto:a@example.org,b%2Bdesk@example.org?subject=x")
    notices.publish_address(built.worker, "https://worker.example.org")
    request = built.request(built.run("private"))
    recipients, message = mailbox.next()
    assert recipients == ["a@example.org", "b+desk@example.org"]
    assert message["Subject"] == f"probe_worker needs your decision ({request})"
    assert (
        message.get_content().split()[-1] == f"https://worker.example.org/inbox/requests/{request}"
    )
    assert "private" not in message.as_string()


def test_escalations_and_unknown_outcomes_reach_their_owner(build, mailbox, receiver):
    script = {"draft": says("bad")}
    escalating = build(MAKER_CHECKER, loop=loop(escalate_to="lead"), notify=f"{receiver.url}/hook")
    run = escalating.run("hello", script)["run_id"]
    assert f"for lead: run {run} escalated" in receiver.requests[0][2]["text"]
    build(MAKER_CHECKER, loop=loop(escalate_to="director")).run("hello", script)
    assert mailbox.next()[0] == ["director@example.org"]
    build([sender()], send={"approval": "none"}).run("malformed")
    recipients, message = mailbox.next()
    assert recipients == [OWNER] and "may have gone through" in message.get_content()


def test_an_owner_who_reviews_is_told_by_that_route_in_the_form_slack_takes(build, receiver):
    built = build([sender()], send={"approval": "none"}, notify=f"{receiver.url}/hook")
    built.contract.owner = built.contract.spec.reviewers[0].members[0].identity = "<!channel> & co"
    built.run("malformed")
    _, headers, body = receiver.requests[-1]
    assert headers["Content-Type"] == "application/json" and list(body) == ["text"]
    assert body["text"].startswith("probe_worker, for &lt;!channel&gt; &amp; co: run ")


def test_a_route_that_is_down_is_tried_less_often_and_leaks_no_password(
    build, mailbox, monkeypatch, clock, capsys
):
    monkeypatch.setenv("ZIAC_SMTP_URL", mailbox.url.format("wrong-password"))
    built = build(SIGNED_OFF, notify=f"mailto:{LEAD}")
    waits, is_decided = built.run(), built.run()
    assert len(built.driver().drive_due()) == 2 and built.driver().drive_due() == []
    said = capsys.readouterr().err
    assert said.count("could not notify") == 4 and "wrong-password" not in said
    built.decide(is_decided, "rejected")
    monkeypatch.setenv("ZIAC_SMTP_URL", mailbox.url.format("p%40ss"))
    clock(1)
    built.driver().drive_due()
    assert built.request(waits) in mailbox.next()[1]["Subject"]
    assert mailbox.messages.empty() and built.driver().drive_due() == []


def test_racing_senders_tell_once(build, receiver):
    built = build(SIGNED_OFF, notify=f"{receiver.url}/hook")
    arguments = (built.worker, built.start())
    senders = [threading.Thread(target=notices.deliver, args=arguments) for _ in range(6)]
    for act in (threading.Thread.start, threading.Thread.join):
        for each in senders:
            act(each)
    assert len(receiver.requests) == 1


def test_mail_is_never_sent_in_the_clear_beyond_loopback(mailbox, monkeypatch):
    monkeypatch.setattr(mail, "LOOPBACK", ())
    with pytest.raises(WorkerError, match="NotSupported"):
        mail.send([LEAD], "subject", "body")
    assert mailbox.messages.empty()


def test_health_says_what_mail_lacks(build):
    report = build(SIGNED_OFF, notify=f"mailto:{LEAD}").command("health").stdout
    assert "FAIL  mail: set ZIAC_SMTP_URL" in report


@pytest.mark.parametrize("route", ["mailto:", "mailto:lead", "mailto:a@b.org%0ABcc:c@d.org"])
def test_a_route_with_no_address_is_refused(route):
    with pytest.raises(WorkerError, match="addresses"):
        mail.recipients(route)
