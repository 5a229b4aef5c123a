"""The org view and its forms, in headless Chromium. SCREENSHOTS names a folder for pictures."""

import os
from functools import partial

import pytest
from browsing import PHONE, follow, press, section
from companies import FACT, OWNER, PAGE, STAFF, described, honest, leaf, seat
from specs import LEAD

from ziac_runtime.company import acts, tasks


def facts(page):
    labels, values = (page.locator(f".figures {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(labels, (value.strip() for value in values), strict=True))


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}-{page.viewport_size['width']}.png", full_page=True)


@pytest.mark.parametrize(
    ("database", "screen"), [("sqlite", {}), ("postgresql", PHONE)], indirect=["database"]
)
def test_r10_a_newcomer_finds_what_anyone_did_last_its_verdict_and_its_cost(
    found, serve, new_page, database, screen
):
    firm = found(employees=[*STAFF, seat("ann"), seat("bo")], projects=[leaf(each=["docs/*.md"])])
    firm.model.works = lambda brief: honest(
        brief, *["It flies <b>fast</b>."] * (brief["employee"] == "bo")
    )
    firm.tick()
    page = serve(firm).sign_in(new_page(**screen))
    for link in ("Company", "Product", "docs"):
        follow(page, link)
        look(page, link)
    follow(page, "bo")
    assert facts(page)["How that went"].startswith(
        "Rejected by the reviewer: “It flies <b>fast</b>.”"
    )
    page.go_back()
    follow(page, "ann")
    look(page, "employee")
    assert facts(page).items() >= {
        ("Role", "writer"),
        ("Manager", "chief"),
        ("State", "Idle"),
        ("Budget remaining", "94.00 credits"),
        ("Did last", "Work on t1: Describe the pages"),
        ("How that went", "Passed review"),
        ("What that cost", "6.00 credits, for 300 tokens"),
    }
    follow(page, "Work on t1")
    look(page, "task")
    assert FACT in section(page, "Evidence: claims") and "Supported" in section(
        page, "Evidence: claims"
    )
    assert "+  blurb: Reads YAML." in section(page, "The change")
    follow(page, "0 of 1 approvals")
    look(page, "proposal")
    press(page, "Approve")
    firm.publish()
    assert firm.page() == described(PAGE.format("a"))


def test_people_post_accept_submit_review_comment_modify_and_approve(found, serve, new_page):
    firm = found(employees=[*STAFF, seat("ann")], projects=[])
    acts.change_seat(firm.company, firm.owner, "checker", "human")
    site = serve(firm)
    page, other = (
        site.sign_in(new_page(), OWNER, "org/employee/ann"),
        site.sign_in(new_page(), LEAD),
    )

    def fill(button, on=page, **fields):
        for label, value in fields.items():
            on.get_by_label(label.replace("_", " ")).fill(value)
        press(on, button)

    def review():
        firm.tick()
        page.goto(site.url + "org/task/t1")
        press(page, "Accept it")
        assert "nobody reviews their own work" in page.get_by_role("alert").inner_text()
        other.goto(site.url + "org/tasks/board")
        follow(other, "t1")
        press(other, "Accept it")
        other.get_by_label("support claim 1").select_option("yes")
        look(other, "review")
        fill("Submit the review", other, Reason_for_verdict_1="It says so.")

    press(page, "Fill it with a person")
    follow(page, "Company")
    page.get_by_label("Role").select_option("writer")
    fill("Post it", Title="Describe a", Brief="Add a blurb.", Files_that="src/a.py")
    assert "outside the class" in page.get_by_role("alert").inner_text()
    fill("Post it", Files_that="docs/a.md")
    firm.tick()
    page.reload()
    press(page, "Accept it")
    page.get_by_label("File 1", exact=True).fill("docs/a.md")
    look(page, "submit")
    claim = {
        "What_claim_1": "It reads YAML.",
        "Source_of_claim_1": "README.md",
        "Passage_for_claim_1": FACT,
    }
    fill("Submit it", Summary="Done.", Whole_text_of_file_1=described(PAGE.format("a")), **claim)
    review()
    page.goto(site.url + "org/task/t1")
    fill("Comment", Your_comment="Could be sharper.")
    assert "Could be sharper." in section(page, "Comments")
    page.get_by_text("Modify the proposal").click()
    fill("Modify it", Whole_text_of_file_1=(better := described(PAGE.format("a"), "Parses YAML.")))
    review()
    other.goto(site.url + "org/batch/notes")
    look(other, "batch")
    press(other, "Approve all 1")
    firm.publish()
    assert (firm.page(), firm.model.briefs()) == (better, [])


def test_a_form_drops_neither_an_emptied_file_nor_a_text_without_a_name(found, serve):
    firm = found()
    firm.tick()
    client, revision = serve(firm).client(), firm.task()["revision"]
    modify = partial(client.act, "org/task/t1", act="modify", revision=revision)
    assert "1 has a text but no name" in modify(path0="", content0="Typed with care.").text
    assert modify(path0="docs/a.md", content0="", path1="", content1="").status_code == 303
    with firm.company.transaction():
        edit = tasks.load(firm.company, "t1").submission.edits[-1]
    assert (edit.path, edit.text) == ("docs/a.md", "")


def test_the_pages_refuse_strangers_and_what_a_batch_does_not_cover(found, serve):
    firm = found(
        employees=[*STAFF, seat("w", count=2)],
        projects=[leaf(), leaf("wide", change_class="code", each=["docs/b.md"])],
    )
    firm.tick()
    site = serve(firm)
    assert site.client(None).get("org/employee/w-1").headers["location"].startswith("../../sign-in")
    client = site.client()
    missing = ["org/nothing", "org/employee/%00", "org/task/t9", "org/team", "org/batch/code"]
    assert {client.get(path).status_code for path in missing} == {404}
    assert {
        client.get(path).status_code
        for path in ("org/ledger?after=x", "org/usage", "org/project/wide")
    } == {200}
    assert "for the company&#39;s owner" in client.act("org/employee/w-1", act="human").text
    requests = {f"request{n}": firm.task(f"t{n + 1}")["approvals"][0]["id"] for n in range(2)}
    assert client.act("org/batch/notes", act="approve", **requests).status_code == 409
    assert (
        site.client(OWNER)
        .act("org/batch/notes", act="approve", request0=requests["request0"])
        .status_code
        == 409
    )
    assert [firm.task(name)["approvals"][0]["decision"] for name in ("t1", "t2")] == ["pending"] * 2
