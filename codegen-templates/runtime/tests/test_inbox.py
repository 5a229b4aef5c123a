"""The inbox as a reviewer uses it, in a real browser."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from browsing import OWNER, PHONE, follow, press, section
from harness import ending, events, member_with_key
from specs import GATE, LEAD, MAKER_CHECKER, SIGNED_OFF, agent, loop, note, says, sender

LOOKS_UP = {"call": "lookup", "args": note("the fee is 6,000", "fee-1")}
HOSTILE = (
    '</div><script>document.title="owned"</script><img src="/probe" onerror="alert(1)">'
    '<a href="/probe">Approve</a> {{ 7*7 }} pay \u202e0001\u202c to a\u200bb \U000e0041'
)


def test_a_reviewer_sees_the_evidence_and_approves_once(build, serve, new_page, receiver):
    built = build(MAKER_CHECKER, loop=loop(), budget={"max_cost": "2 USD"})
    site = serve(built)
    script = {"draft": [*says("bad"), LOOKS_UP, *says("Dear Sam,\n\n  it is 6,000.")]}
    trace = built.run("What is the fee?", script)
    page, fetched = new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    site.sign_in(page)
    assert "1 day 23 hours left" in page.locator(".entries").inner_text()
    follow(page, "Dear Sam")
    assert "Dear Sam,\n\n  it is 6,000." in page.locator(".exact").inner_text()
    assert "Cannot be undone" in section(page, "Exactly what happens")
    assert "What is the fee?" in section(page, "What the worker was given")
    assert "Passed “Verify”" in section(page, "Checks")
    assert "did not pass (1)" in section(page, "Checks")
    assert "the fee is 6,000" in section(page, "Sources")
    course = section(page, "How the run went")
    assert "0 USD of 2 USD" in course and "Round 2 began" in course
    states = {
        n.get_attribute("data-id"): n.get_attribute("class") for n in page.locator(".node").all()
    }
    assert states == {
        "draft": "node done",
        "verify": "node done",
        "sign_off": "node waiting",
        "send": "node not_started",
    }
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    press(page, "Approve")
    assert "Approved." in page.get_by_role("status").inner_text()
    assert "Nothing is waiting" in page.inner_text("main")
    press(second_tab, "Reject")
    assert "no longer waits" in second_tab.get_by_role("alert").inner_text()
    trace = built.drive(trace["run_id"])
    assert (trace["status"], receiver.texts) == ("completed", ["Dear Sam,\n\n  it is 6,000."])
    assert trace["approvals"][0]["identity"] == LEAD
    follow(page, "History")
    follow(page, "Dear Sam")
    assert f"Approved by {LEAD}" in page.inner_text("aside")
    assert all(url.startswith(site.url) for url in fetched)


def test_by_keyboard_alone_work_is_sent_back_and_then_rejected(build, serve, new_page, receiver):
    built = build(MAKER_CHECKER, loop=loop())
    site, script = serve(built), {"draft": says("first", "kinder")}
    trace = built.run("hello", script)
    page = site.sign_in(new_page())

    def reach(text):
        for _ in range(30):
            page.keyboard.press("Tab")
            focused = page.locator(":focus")
            if focused.count() and text in (focused.inner_text() or focused.get_attribute("id")):
                assert focused.evaluate("it => getComputedStyle(it).outlineStyle") == "solid"
                return
        raise AssertionError(f"Tab never reaches {text}")

    def enter(text):
        reach(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    enter("first")
    enter("Send back")
    assert "what should change" in page.get_by_role("alert").inner_text()
    reach("note")
    page.keyboard.type("Be kinder.\nAnd shorter.")
    enter("Send back")
    trace = built.drive(trace["run_id"], script)
    assert events(trace, "check_failed")[0]["verdict"]["note"] == "Be kinder.\nAnd shorter."
    page.goto(f"{site.url}requests/{trace['run_id']}.1")
    assert "done again" in page.inner_text("main") and "kinder\n" not in page.inner_text("main")
    enter("To decide")
    enter("kinder")
    enter("Reject")
    assert (built.drive(trace["run_id"])["status"], receiver.sent) == ("rejected", [])


def test_a_models_text_stays_text_and_fits_a_phone(build, serve, new_page):
    built = build([agent(tools=["lookup", "send"], role="clerk")], send={"gate": GATE})
    site, text = serve(built), f"{HOSTILE} {'x' * 400}"
    calls = [{"call": name, "args": note(text, HOSTILE)} for name in ("lookup", "send")]
    trace = built.run(text, {"draft": calls})
    page = site.sign_in(new_page(**PHONE))
    for path in ("", f"runs/{trace['run_id']}", f"requests/{built.request(trace)}"):
        page.goto(site.url + path)
        assert "<script>" in page.inner_text("main")
        assert page.locator("script, img, a[href='/probe']").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    shown = page.inner_text(".exact")
    assert "{{ 7*7 }} pay U+202E0001U+202C to aU+200Bb U+E0041" in shown
    assert "x" * 400 in shown
    assert page.get_by_role("button", name="Send back").count() == 0
    for button in page.get_by_role("button").all():
        assert button.bounding_box()["height"] >= 44
    with page.expect_navigation():
        page.get_by_role("button", name="Approve").tap()
    assert built.trace(trace["run_id"])["approvals"][0]["decision"] == "approved"


def test_another_site_can_neither_decide_nor_frame(build, serve, new_page):
    built = build(SIGNED_OFF)
    site, trace = serve(built), built.run()
    target = f"{site.url}requests/{built.request(trace)}"
    page = site.sign_in(new_page())
    token = page.locator("[name=form_token]").input_value()

    class OtherSite(BaseHTTPRequestHandler):
        """On another port of the same host, so that the browser does send the cookie."""

        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(
                f'<iframe src="{target}"></iframe><form method="post" action="{target}">'
                f'<input name="form_token" value="{token}">'
                '<button name="verdict" value="approved">Win</button></form>'.encode()
            )

    with HTTPServer(("127.0.0.1", 0), OtherSite) as other:
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        assert "Your decision" not in page.frames[1].content()
        press(page, "Win")
        assert "another site" in page.inner_text("h1")
        page.close()
        other.shutdown()
    assert built.trace(trace["run_id"])["status"] == "awaiting_approval"


def test_a_mailed_code_works_only_in_the_browser_that_asked(build, serve, new_page, mailbox):
    built = build(SIGNED_OFF, notify="mailto:team@example.org")
    serve(built)
    request = built.request(built.run("the message"))
    link = mailbox.next()[1].get_content().split()[-1]
    own, other = new_page(), new_page()
    for page, address in ((other, "stranger@example.org"), (own, LEAD.upper())):
        page.goto(link)
        page.get_by_label("Your email address").fill(address)
        press(page, "Email me a code")
    assert own.inner_text("main") == other.inner_text("main")
    recipients, message = mailbox.next()
    assert recipients == [LEAD]
    for page in (other, own):
        page.get_by_label("Your code").fill(message.get_content().split()[3].lower())
        press(page, "Sign in")
    assert "does not work" in other.get_by_role("alert").inner_text()
    assert own.url.endswith(request) and "the message" in own.inner_text(".exact")
    press(own, "Sign out")
    own.goto(link)
    assert own.inner_text("h1") == "Sign in"


def test_a_member_with_a_key_decides_only_by_signature(build, serve, new_page, tmp_path):
    member = member_with_key(tmp_path)
    built = build(SIGNED_OFF, reviewers=[{"id": "lead", "members": [member]}])
    site, trace = serve(built), built.run()
    page = site.sign_in(new_page(), at=f"requests/{built.request(trace)}")
    press(page, "Approve")
    for key, decision in (("other", "pending"), ("own", "approved")):
        assert built.trace(trace["run_id"])["approvals"][0]["decision"] == "pending"
        command = page.get_by_label("Command").input_value().replace("YOUR_KEY", key)
        signed = subprocess.run(["sh", "-c", command], cwd=tmp_path, capture_output=True, text=True)
        page.get_by_label("The signature").fill(signed.stdout)
        press(page, "Record my decision")
        assert built.trace(trace["run_id"])["approvals"][0]["decision"] == decision
    assert built.drive(trace["run_id"])["status"] == "completed"


def test_the_owner_settles_unknown_outcomes_without_json(build, serve, new_page, receiver):
    built = build([sender()], send={"approval": "none"})
    site, went, lost = serve(built), built.run("malformed"), built.run("lost")
    assert ending(went) == ending(lost) == ("outcome_unknown", "outcome_unknown")
    page = site.sign_in(new_page(), OWNER, "attention")
    follow(page, "malformed")
    page.get_by_label("Receipt").fill("007")
    press(page, "Record that it went through")
    assert built.drive(went["run_id"])["result"]["receipt"] == "007"
    follow(page, "Needs attention")
    follow(page, "lost")
    page.get_by_label("I have checked").check()
    press(page, "Record that it did not")
    trace = built.drive(lost["run_id"])
    assert (trace["status"], events(trace, "settled")[0]["identity"]) == ("completed", OWNER)
    assert receiver.texts == ["malformed", "lost"]
    follow(page, "Needs attention")
    assert "Nothing needs your attention" in page.inner_text("main")


def test_an_escalation_stays_until_it_is_closed_or_started_again(build, serve, new_page, clock):
    built = build(MAKER_CHECKER, loop=loop(escalate_to="lead"))
    site, script = serve(built), {"draft": says("bad")}
    first, second = built.run("first", script), built.run("second", script)
    clock(24 * 365)
    built.driver().drive_due()
    page = site.sign_in(new_page(), at="attention")
    follow(page, "first")
    assert page.inner_text("h1") == "The work kept failing its check"
    assert "Did not pass “Verify”" in section(page, "Checks")
    page.get_by_label("Note").fill("Answered by phone.")
    press(page, "Close")
    assert events(built.trace(first["run_id"]), "closed")[0]["note"] == "Answered by phone."
    assert page.locator(".entries li").count() == 1
    follow(page, "second")
    press(page, "Start it again")
    follow(page, "See the new run")
    assert page.url.endswith(built.worker.load(second["run_id"]).rerun_as)
    assert "In progress" in page.inner_text("aside")
    follow(page, "Needs attention")
    assert page.locator(".entries li").count() == 0
