"""What the inbox refuses, and what its lists hold."""

import copy
import html
import os
import pty
import re
import subprocess
import sys
from decimal import Decimal

import pytest
from browsing import DIRECTOR, OWNER
from specs import (
    GATE,
    LEAD,
    SIGNED_OFF,
    action,
    agent,
    checkpoint,
    contract,
    loop,
    note,
    says,
    sender,
)

from ziac_runtime import decisions, docket, people
from ziac_runtime.errors import WorkerError
from ziac_runtime.inbox import picture, receipt
from ziac_runtime.schema import Types


def listed(page):
    return re.findall(r'href="(?:requests|runs)/([\w.]+)"', page.text)


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.text)).split())


@pytest.fixture
def waiting(build, serve):
    built = build(SIGNED_OFF)
    trace = built.run("private")
    site = serve(built)
    site.run, site.request = trace["run_id"], f"requests/{built.request(trace)}"
    site.decision = lambda: built.trace(site.run)["approvals"][0]["decision"]
    return site


def test_nothing_shows_or_changes_without_a_session(waiting):
    stranger = waiting.client(None)
    for path in ("", "attention", "history", waiting.request, f"runs/{waiting.run}", "a/b/c"):
        page = stranger.get(path, follow_redirects=True)
        assert page.url.path == "/inbox/sign-in" and "private" not in page.text
    assert stranger.post(waiting.request, data={"verdict": "approved"}).status_code == 401
    name, token = next(iter(waiting.client().cookies.items()))
    forged = {"Cookie": f"{name}={token[:-4]}AAAA"}
    assert stranger.get(waiting.request, headers=forged).status_code == 303
    assert waiting.decision() == "pending"


def test_a_decision_needs_its_own_origin_form_and_reviewer(waiting):
    lead, second_session = waiting.client(), waiting.client()
    form = {"verdict": "approved", "form_token": lead.token}
    elsewhere = (
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1"},
        {"Sec-Fetch-Site": "same-site"},
    )
    for headers in elsewhere:
        assert lead.post(waiting.request, data=form, headers=headers).status_code == 403
    for token in ("", "é", second_session.token):
        assert lead.act(waiting.request, verdict="approved", form_token=token).status_code == 403
    assert lead.get(waiting.request, params=form).status_code == 200
    assert lead.act(waiting.request, verdict="void").status_code == 400
    assert lead.act(waiting.request, verdict="approved", note="x" * 4001).status_code == 409
    assert lead.act(waiting.request, verdict="approved", note="x" * 300_000).status_code == 413
    director, owner = waiting.client(DIRECTOR), waiting.client(OWNER)
    assert listed(director.get("")) == listed(owner.get("")) == []
    assert director.get(waiting.request).status_code == 404
    assert director.act(waiting.request, verdict="approved").status_code == 404
    assert "Your decision" not in owner.get(waiting.request).text
    assert owner.act(waiting.request, verdict="approved", identity=LEAD).status_code == 409
    assert "Approved" not in lead.get("", params={"done": f"{waiting.run}.1"}).text
    assert waiting.decision() == "pending"
    assert lead.post(waiting.request, data=form).status_code == 303
    assert waiting.decision() == "approved"


def test_odd_addresses_get_a_page_and_lead_nowhere_else(waiting):
    lead = waiting.client()
    for path in ("runs/%00", "requests/..%2F", "requests/x.1", f"{waiting.request}0", "runs/{id}"):
        assert lead.get(path).status_code == 404
    assert lead.get("?after=%00%ff&done=%00").status_code == 200
    for wanted in ("//example.org", "https://example.org", "runs/..", "../api"):
        code = people.issue_code(waiting.built.worker, LEAD)
        assert lead.post("sign-in", data={"code": code, "next": wanted}).headers["Location"] == "./"


def test_codes_work_once_and_codes_and_sessions_end(waiting, clock):
    worker, client = waiting.built.worker, waiting.client(None)
    used, late = people.issue_code(worker, LEAD), people.issue_code(worker, LEAD)
    assert [client.post("sign-in", data={"code": used}).status_code for _ in "12"] == [303, 401]
    with worker.database.transaction():
        stored = str(worker.store.get("sign_in", LEAD))
    (token,) = client.cookies.values()
    assert late not in stored and late.replace("-", "") not in stored and token[-20:] not in stored
    assert [people.issue_code(worker, LEAD, "browser") is None for _ in range(6)].index(True) == 5
    clock(1)
    assert client.post("sign-in", data={"code": late}).status_code == 401
    assert people.holder(worker, token).identity == LEAD
    clock(13)
    assert people.holder(worker, token) is None


def test_signing_out_or_leaving_the_spec_ends_every_session(waiting):
    phone, laptop, director = waiting.client(), waiting.client(), waiting.client(DIRECTOR)
    laptop.act("sign-out")
    assert (phone.get("").status_code, director.get("").status_code) == (303, 200)
    (token,) = director.cookies.values()
    waiting.built.deploy(contract(SIGNED_OFF, reviewers=[]))
    assert people.holder(waiting.built.worker, token) is None


def test_a_code_is_shown_only_to_a_person_at_a_terminal(waiting):
    built = waiting.built
    asking = ("sign-in", "--as", LEAD)
    assert "terminal" in built.command(*asking, given="sign-in\n").stderr
    assert "only on a terminal" in built.at_terminal(*asking, types="sign-in").stderr
    assert "AI host" in built.at_terminal(*asking, types="sign-in", CLAUDECODE="1").stderr
    with built.worker.database.transaction():
        assert built.worker.store.get("sign_in", LEAD) is None
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"sign-in\n")
    command = [sys.executable, built.root / "main.py", *asking]
    subprocess.run(command, stdin=terminal, stdout=terminal, env=built.environment(), check=True)
    shown = ""
    while "minutes" not in shown:
        shown += os.read(keyboard, 4096).decode()
    os.close(keyboard)
    os.close(terminal)
    client = waiting.client(None)
    client.post("sign-in", data={"code": re.search(r"\w{4}-\w{4}-\w{4}", shown)[0]})
    assert waiting.url in shown and "private" in client.get("").text


def test_an_expired_request_cannot_be_approved_and_goes_to_the_owner(build, serve, clock, receiver):
    built = build(SIGNED_OFF)
    site, trace = serve(built), built.run()
    request, run = f"requests/{built.request(trace)}", trace["run_id"]
    clock(49)
    lead, owner = site.client(), site.client(OWNER)
    assert "Your decision" not in lead.get(request).text
    assert lead.act(request, verdict="approved").status_code == 409
    assert (built.drive(run)["status"], receiver.sent) == ("escalated", [])
    assert (listed(lead.get("attention")), listed(owner.get("attention"))) == ([], [run])
    assert lead.act(f"runs/{run}", act="close").status_code == 403
    assert built.at_terminal("close", run, types="close").returncode == 0
    assert listed(owner.get("attention")) == []
    assert f"Closed by {OWNER}" in words(owner.get(f"runs/{run}"))


def test_an_unknown_outcome_cannot_be_closed_or_settled_blindly(build, serve):
    built = build([sender()], send={"approval": "none"})
    run = built.run("malformed")["run_id"]
    owner, operation = serve(built).client(OWNER), decisions.in_doubt(built.worker, run).operation
    for form in (
        {"act": "close"},
        {"act": "rerun"},
        {"act": "happened", "operation": operation},
        {"act": "did_not_happen", "operation": operation},
        {"act": "did_not_happen", "operation": "another", "checked": "on"},
    ):
        assert owner.act(f"runs/{run}", **form).status_code == 409
    assert listed(owner.get("attention")) == [run]


def test_pages_list_every_request_once_soonest_first(build, serve, stores):
    nodes = [checkpoint(), checkpoint(id="second", reviewer="director") | {"expiry": "1d"}]
    reviewers = [{"id": each, "members": [{"identity": LEAD}]} for each in ("lead", "director")]
    built = build(nodes, stores=stores, reviewers=reviewers)
    runs = [built.start() for _ in range(23)]
    decisions.cancel(built.worker, runs.pop())
    lead, seen, query = serve(built).client(), [], [""]
    while query:
        page = lead.get(query[0])
        seen += listed(page)
        query = re.findall(r'href="(\?after=\w+)"', page.text)
    assert sorted(seen[:22]) == sorted(f"{run}.2" for run in runs)
    assert sorted(seen[22:]) == sorted(f"{run}.1" for run in runs)
    assert "To decide 44" in words(page) and len(listed(lead.get("history"))) == 2
    with built.worker.database.transaction():
        docket.withdraw(built.worker.store, built.worker.store.load(runs[0]))
    assert "To decide 42" in words(lead.get(""))


def test_a_run_of_a_build_with_another_graph_can_be_read_and_closed(build, serve):
    built = build([action("gone"), sender(["gone"], id="also_gone")], send={"gate": GATE})
    trace = built.run()
    request = built.request(trace)
    newer = copy.deepcopy(contract([action("other")], triggers=[])) | {"build_hash": "sha256:new"}
    newer["spec"]["tools"] = []
    built.deploy(newer)
    site = serve(built)
    assert "updated" in site.client().act(f"requests/{request}", verdict="approved").text
    built.driver().take_over()
    owner = site.client(OWNER)
    assert "withdrawn" in owner.get(f"requests/{request}").text
    assert "was updated" in owner.get(f"runs/{trace['run_id']}").text
    assert owner.act(f"runs/{trace['run_id']}", act="close").status_code == 303


def test_a_conversations_reviewer_sees_the_answer(build, serve):
    built = build([], loop=loop({"kind": "human", "reviewer": "lead"}))
    trace = built.run("question", {"writer": says("the answer")})
    page = words(serve(built).client().get(f"requests/{built.request(trace)}"))
    assert re.search("What you are reviewing .* the answer .* No automatic check", page)


def test_a_payment_keeps_every_digit_and_every_field(build, serve):
    built = build(SIGNED_OFF, send={"input": True}, triggers=[{"id": "ask", "kind": "chat"}])
    lines = [{"item": "fee", "sum": Decimal("0.10")}, {"item": "tax", "sum": 10**30}]
    payment = {"amount": "1250.50", "currency": "PKR", "lines": lines, "urgent": False, "memo": 0}
    trace = built.run(payload=payment | {"payee": {"to_iban": "A", "to-iban": "B"}})
    page = words(serve(built).client().get(f"requests/{built.request(trace)}"))
    table = f"Item Sum Item fee Sum 0.10 Item tax Sum {10**30}"
    shown = f"Amount 1250.50 PKR Urgent No Memo 0 Lines {table}"
    assert f"{shown} Payee to_iban A to-iban B Show it as data" in page


def test_sums_say_how_they_were_rounded_once_where_they_agree(build, serve):
    def shown(*rules):
        sums = [{"amount": Decimal("1.50"), "currency": "USD", "rounding": rule} for rule in rules]
        request = built.request(built.run(payload=[{"net": each} for each in sums]))
        return words(lead.get(f"requests/{request}"))

    built = build(SIGNED_OFF, send={"input": True}, triggers=[{"id": "ask", "kind": "chat"}])
    lead = serve(built).client()
    assert "Net 1.50 USD Net 1.50 USD Every sum has rounding up." in shown("up", "up")
    assert "1.50 USD rounding up Net 1.50 USD rounding down Show it" in shown("up", "down")


def test_a_long_source_is_cut_and_what_is_approved_never_is(build, serve):
    rows = [note(id=f"row-{number}") for number in range(201)]
    nodes = [action("fetch", "pending", reads=["inbox"]), checkpoint(["fetch"])]
    nodes.append(sender(["sign_off"], "fetch"))
    built = build(nodes, {"bound/inbox.json": rows}, send={"input": True})
    page = words(serve(built).client().get(f"requests/{built.request(built.run())}"))
    approved, _, sources = page.partition("Show it as data")
    assert "row-200" in approved and "199 Text hello These are the first 200 of 201" in sources


def test_a_result_is_read_by_its_type():
    parts = {
        "id": {"type": "string"},
        "count": {"type": "integer"},
        "ok": {"type": "boolean"},
        "state": {"enum": ["true", "paid"]},
        "tags": {"type": "array"},
    }
    types, schema = Types({}), {"properties": parts, "required": ["id"]}
    form = {"id": "12", "count": "12", "ok": "false", "state": '"true"', "tags": ""}
    form = {f"result.{name}": text for name, text in form.items()}
    expected = {"id": "12", "count": 12, "ok": False, "state": "true"}
    assert receipt.read(types, schema, form) == expected
    with pytest.raises(WorkerError, match="“Count” does not fit"):
        receipt.read(types, schema, form | {"result.count": "many"})
    assert receipt.read(types, {"type": "array"}, {"result": "[1]"}) == [1]


def test_an_edge_that_skips_a_row_passes_beside_its_boxes(build):
    built = build([action("a"), agent("b", ["a"]), action("c", after=["a", "b"])])
    drawn = picture.draw(built.worker.graph, built.worker.load(built.start()))
    middle = drawn.boxes[1]
    (passing,) = (edge for edge in drawn.edges if edge.endswith(f"v{picture.BOX_HEIGHT}"))
    x = float(passing.split()[-2])
    assert 0 < x < drawn.width and not middle.x <= x <= middle.x + picture.BOX_WIDTH
