"""From a project to a published change. A test named for a requirement is its acceptance."""

import json
import sys
from pathlib import Path

import pytest
from companies import NOTES, PAGE, SECOND, STAFF, charter, described, honest, leaf, seat
from specs import LEAD

from ziac_runtime import intake
from ziac_runtime.company import acts, copies, cycle, proposals, tasks
from ziac_runtime.errors import WorkerError

pytestmark = pytest.mark.usefixtures("database")
TWICE = {"reviewer": "people", "approvals": 2, "expiry": "2d"}


def checked(script):
    return [{"id": "notes", "guard": NOTES, "checks": [f'{sys.executable} -S -c "{script}"']}]


def batch(firm, name="notes", identity=LEAD):
    with firm.company.transaction():
        return [each.task.id for each in proposals.batch(firm.company, name, identity)]


def test_r5_a_task_reaches_one_employee_or_stays_visibly_open(found):
    firm = found(
        employees=[*STAFF, seat("ann", fill="human"), seat("bo", fill="human", allowance=9000)],
        projects=[],
    )
    for page in "abc":
        firm.post(f"docs/{page}.md")
    firm.post(role="checker")
    firm.tick()
    firm.tick()
    holding = {
        e["id"]: [job["task"] for job in e["current"]]
        for e in firm.view("team", "docs")["members"]["items"]
    }
    assert holding == {"lead": [], "checker": [], "ann": ["t1"], "bo": ["t2"]}
    assert [(t["id"], t["reason"]) for t in firm.view("tasks", "open")["tasks"]["items"]] == [
        ("t3", "It waits, as no `writer` of the team `docs` is free."),
        ("t4", "It waits, as no `checker` of the team `docs` is free."),
    ]


def test_a_tick_looks_at_200_tasks_of_a_stage_and_the_next_at_the_rest(found):
    firm = found(employees=STAFF, projects=[])
    names = [firm.post(role="checker") for _ in range(201)]

    def explained_after_a_tick():
        cycle.tick(firm.company, firm.perform)
        with firm.company.transaction():
            return sum("is free" in (tasks.load(firm.company, it).reason or "") for it in names)

    assert [explained_after_a_tick(), explained_after_a_tick()] == [200, 201]


def test_r6_a_project_divides_down_the_org_and_closes_with_its_leaves(found):
    whole = {"id": "site", "title": "The site"}
    firm = found(
        employees=[*STAFF, seat("w", count=2, manager="lead")],
        projects=[whole, leaf(part_of="site", role="manager", each=["docs/*.md"], per_task=3)],
    )

    def work(brief):
        if brief["employee"] != "lead":
            return honest(brief)
        parts = [
            {"title": "A part", "files": f, "role": "writer"}
            for f in (brief["files"][:2], brief["files"][2:])
        ]
        return {"summary": "Too much for one.", "parts": parts}

    def gates():
        return [
            (g["state"], g["met"], g["conditions"])
            for g in (firm.view("project", n) for n in ("site", "pages", "1"))
        ]

    firm.model.works = work
    firm.tick()
    firm.tick()
    assert sorted(brief["employee"] for brief in firm.model.briefs()) == ["lead", "w-1", "w-2"]
    assert gates() == [("open", 2, 4)] * 3
    firm.decide("t2")
    firm.publish()
    assert gates() == [("open", 3, 4)] * 3
    firm.decide("t3")
    firm.publish()
    assert gates() == [("closed", 4, 4)] * 3


def test_a_division_that_would_not_end_is_rejected(found):
    firm = found()
    firm.model.works = lambda brief: {
        "summary": "",
        "parts": [{"title": "All", "files": brief["files"]}],
    }
    firm.tick()
    assert "must share out the task's files" in firm.task()["reason"]


def test_r7_a_task_yields_a_proposal_and_the_live_tree_waits_for_acceptance(found):
    script = "open('made-by-a-check', 'w'); assert 'manifest' in open('docs/a.md').read()"
    firm = found(change_classes=checked(script))
    before = firm.files()
    firm.tick()
    firm.publish()
    task = firm.task()
    assert (task["stage"], task["proposal"]["status"]) == ("proposed", "awaiting_approval")
    assert [each["passed"] for each in task["findings"]] == [True] * 6
    assert firm.files() == before
    assert list(copies.home(firm.company).iterdir()) == []
    firm.decide()
    firm.publish()
    assert firm.files() == before | {"docs/a.md": described(PAGE.format("a")).encode()}
    assert (firm.task()["stage"], firm.ledger()[-1]["kind"]) == ("accepted", "accepted")


def writes_beside(brief):
    Path(brief["copy"], "docs/b.md").write_text(described(PAGE.format("b")))
    return honest(brief)


def editing(path, text):
    return lambda brief: honest(brief) | {"edits": [{"path": path, "text": text}]}


def test_r7_the_guards_and_the_clients_checks_come_before_review(found):
    classes = [
        *checked("raise SystemExit('2 tests failed')"),
        {"id": "code", "guard": {"paths": ["**"]}},
    ]
    firm = found(change_classes=classes, projects=[], allowance=10**6)
    before = firm.files()
    for work, change_class, why in [
        (writes_beside, "notes", "`docs/b.md` is not one of the task's files"),
        (editing("docs/a.md", PAGE.format("a")), "notes", "no file differs"),
        (editing("../client/README.md", "Mine."), "notes", "no plain path"),
        (editing("tests/test_it.py", "def test_it():\n    pass\n"), "code", "weakens no test: no"),
        (lambda brief: {"summary": 5}, "code", "`summary` does not fit"),
        (honest, "notes", "exited with 1: 2 tests failed"),
    ]:
        firm.model.works = work
        name = firm.post(*["docs/a.md"] * (change_class == "notes"), change_class=change_class)
        firm.tick()
        assert why in firm.task(name)["reason"] and why in firm.ledger()[-1]["note"]
        acts.drop(firm.company, firm.owner, name)
    assert (firm.model.briefs("review"), firm.files()) == ([], before)


def test_r8_an_unsupported_claim_is_rejected_into_the_ledger(found, record_property):
    firm = found()
    firm.model.works = lambda brief: honest(brief, "It also reads TOML.")
    firm.tick()
    why = "“It also reads TOML.” is not supported: The passage does not mention that."
    assert [(e["kind"], e["note"]) for e in firm.ledger()][-1] == (
        "rejected",
        f"By `checker`: {why}",
    )
    assert (firm.task()["stage"], firm.task()["proposal"]) == ("open", None)
    firm.model.works = honest
    firm.tick()
    assert firm.model.briefs()[-1]["feedback"] == [why]
    assert firm.task()["stage"] == "proposed"
    record_property("usage", json.dumps(firm.view("usage")))


def test_r8_code_verifies_each_passage_and_no_change_is_its_own_source(found):
    firm = found()
    own = {"text": "It reads YAML.", "file": "docs/a.md", "passage": "Reads YAML."}
    for work in (
        lambda brief: honest(brief, passage="The parser reads TOML."),
        lambda brief: honest(brief) | {"claims": [own]},
        lambda brief: honest(brief, passage=" "),
    ):
        firm.model.works = work
        firm.tick()
        assert "Each cited passage is in its file: no" in firm.task()["reason"]
    firm.tick()
    assert (firm.task()["stage"], len(firm.model.briefs()), firm.model.briefs("review")) == (
        "rejected",
        3,
        [],
    )


def test_a_review_that_skips_a_claim_counts_for_nothing(found):
    firm = found()
    firm.model.reviews = lambda brief: {"verdicts": []}
    firm.tick()
    assert (firm.task()["stage"], firm.task()["proposal"]) == ("unreviewed", None)


def test_r9_publishing_needs_its_approvals_from_different_people(found):
    firm = found(publish=TWICE)
    firm.tick()
    with pytest.raises(WorkerError, match="not a member"):
        firm.decide(identity=firm.owner.identity)
    firm.decide()
    with pytest.raises(WorkerError, match="another must too"):
        firm.decide()
    firm.publish()
    assert (firm.page(), firm.task()["stage"]) == (PAGE.format("a"), "proposed")
    firm.decide(identity=SECOND)
    firm.publish()
    assert firm.page() == described(PAGE.format("a"))


def test_r9_a_modification_voids_earlier_approvals(found):
    firm = found(publish=TWICE)
    firm.tick()
    firm.decide()
    earlier, better = firm.task()["proposal"]["run"], described(PAGE.format("a"), "Parses YAML.")
    acts.modify(firm.company, firm.owner, "t1", {"edits": [{"path": "docs/a.md", "text": better}]})
    assert [each.decision for each in firm.worker.load(earlier).approvals] == ["void", "void"]
    with pytest.raises(WorkerError, match="no trigger"):
        intake.rerun(firm.worker, earlier)
    firm.tick()
    assert len(firm.model.briefs("review")) == 2
    firm.decide(identity=SECOND)
    firm.publish()
    assert firm.page() == PAGE.format("a")
    firm.decide()
    firm.publish()
    assert firm.page() == better


def test_r9_a_batch_covers_only_its_class_and_cannot_be_widened(found):
    firm = found(
        employees=[*STAFF, seat("w", count=3)], projects=[leaf(each=["docs/a.md", "docs/b.md"])]
    )
    firm.tick()
    firm.post("docs/c.md", change_class="code")
    firm.tick()
    assert (firm.task("t3")["stage"], batch(firm)) == ("proposed", ["t1", "t2"])
    with pytest.raises(WorkerError, match="not approved in batches"):
        batch(firm, "code")
    wider = described(PAGE.format("b")) + "A new paragraph.\n"
    acts.modify(firm.company, firm.owner, "t2", {"edits": [{"path": "docs/b.md", "text": wider}]})
    firm.tick()
    assert "changes outside `manifest`" in firm.task("t2")["feedback"][0]
    acts.drop(firm.company, firm.owner, "t2")
    assert "confirmation typed" in firm.command("approve-batch", "notes", "--as", LEAD).stderr
    done = firm.at_terminal("approve-batch", "notes", "--as", LEAD, types="approve-batch")
    assert "+  blurb: Reads YAML." in done.stdout and done.stdout.endswith("Approved t1.\n"), (
        done.stderr
    )
    firm.publish()
    assert ["manifest" in firm.page(name) for name in "abc"] == [True, False, False]


def test_r9_an_edited_guard_is_another_build_which_no_approval_reaches(found):
    firm = found()
    firm.tick()
    firm.decide()
    firm.deploy(
        charter(change_classes=[{"id": "notes", "batch": True, "guard": {"paths": ["docs/**"]}}])
    )
    firm.publish()
    assert firm.page() == PAGE.format("a")
    assert [each["decision"] for each in firm.task()["approvals"]] == ["pending"]
    assert len(firm.model.briefs()) == 1


def test_a_persons_edit_is_never_overwritten(found):
    firm = found()
    firm.tick()
    firm.decide()
    (firm.client / "docs/a.md").write_text(theirs := PAGE.format("a") + "Their line.\n")
    firm.publish()
    assert (firm.page(), len(firm.model.briefs())) == (theirs, 2)
    firm.decide()
    firm.publish()
    assert firm.page() == described(theirs)


def test_a_proposal_is_sent_back_rejected_or_left_to_expire(found, clock):
    firm = found()
    firm.tick()
    firm.decide(verdict="sent_back", note="Say more.")
    firm.publish()
    assert firm.model.briefs()[-1]["feedback"] == [f"It was sent back by {LEAD}: Say more."]
    firm.decide(verdict="rejected")
    firm.publish()
    assert (firm.task()["stage"], len(firm.model.briefs())) == ("rejected", 2)
    acts.reopen(firm.company, firm.owner, "t1")
    firm.tick()
    clock(49)
    firm.publish()
    assert "did not decide" in firm.task()["reason"]
    assert (firm.task()["stage"], firm.page()) == ("rejected", PAGE.format("a"))


def test_a_missing_check_holds_the_task_and_spends_no_attempt(found):
    firm = found(change_classes=[{"id": "notes", "guard": NOTES, "checks": ["no-such-program"]}])
    for _ in range(2):
        assert {fault.code for fault in cycle.tick(firm.company, firm.perform).faults} == {
            "no_check"
        }
    assert (firm.task()["stage"], firm.task()["feedback"]) == ("inspecting", [])
    assert "`no-such-program` cannot start" in firm.task()["reason"]
