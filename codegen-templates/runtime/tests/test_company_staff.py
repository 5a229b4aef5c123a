"""Employees and their money. A test whose name starts with a requirement is its acceptance."""

import json

import pytest
from companies import (
    CHIEF,
    HOLD,
    MAX_TOKENS,
    RATE,
    REVIEW_TOKENS,
    STAFF,
    WORK_TOKENS,
    charter,
    honest,
    leaf,
    seat,
)
from specs import LEAD

from ziac_runtime.company import acts, cycle, fleet, printing, roster, sheets
from ziac_runtime.errors import WorkerError

pytestmark = pytest.mark.usefixtures("database")


def text_of(firm, kind, name=""):
    shown = printing.lines(sheets.show(firm.company, kind, name, "")[1])
    return [" ".join(line.split()) for line in shown]


def money(entries):
    return [(entry["kind"], entry["amount"]) for entry in entries]


def test_r1_an_employee_shows_offline_and_is_idle_without_a_task(found):
    firm = found(employees=[*STAFF, seat("ann", manager="lead"), seat("poor", allowance=HOLD - 1)])
    shown = firm.command("org", "employee", "ann")
    assert shown.returncode == 0, shown.stderr
    lines = [" ".join(line.split()) for line in shown.stdout.splitlines()]
    wanted = ["Role writer", "Manager lead", "Budget remaining 100.00 credits", "Current task None"]
    assert {*wanted, "State Idle", "Readiness Ready", "Ledger"} <= set(lines)
    assert lines[-1].endswith("ann Allocated 100.00 — From lead to ann.")
    assert "Readiness Not executable: it cannot set aside the 20.00 that a job needs" in text_of(
        firm, "employee", "poor"
    )
    # Nothing is stored in between, so readiness can only be derived.
    (firm.role / "contract.json").unlink()
    assert firm.employee()["not_executable"] == "its worker is not built"


def test_r2_a_team_shows_the_one_staffing_state_that_fits(found):
    teams = [
        {"id": "docs", "lead": "lead", "reviewer": "checker"},
        {"id": "web", "lead": "lead", "reviewer": "checker"},
        {"id": "new", "reviewer": "checker"},
        {"id": "empty"},
    ]
    writers = [seat("ann", count=3, allowance=1), seat("bo", team="web"), seat("cy", team="new")]
    firm = found(
        teams=[each | {"department": "product"} for each in teams], employees=[*STAFF, *writers]
    )

    def states():
        return [team["staffing"] for team in firm.view("department", "product")["teams"]]

    assert states() == ["active", "active", "assemble", "needs-none"]
    assert firm.view()["chartered"] == len(STAFF) + 5
    firm.hire("checker", "aide", 20_000 - HOLD + 1)
    assert states() == ["assemble", "assemble", "assemble", "needs-none"]


def test_r3_hiring_goes_to_any_depth_until_the_money_ends(found):
    firm = found(employees=[CHIEF], teams=[], projects=[], allowance=60)
    names = ["chief", *(f"level-{depth}" for depth in range(1, 60))]
    for depth, (by, name) in enumerate(zip(names, names[1:], strict=False), 1):
        firm.hire(by, name, 60 - depth)
    with pytest.raises(WorkerError, match="takes 0.02, and `level-59` has 0.01"):
        firm.hire("level-59", "one-more", 2)
    assert firm.view()["chartered"] == 60
    assert [firm.employee(name)["remaining"] for name in names] == [1] * 60
    assert firm.employee("level-59")["manager"] == "level-58"
    assert money(firm.ledger("level-59")) == [("allocated", 1), ("refused", 0)]
    assert firm.audit() | {"entries": 0} == {
        "ok": True,
        "entries": 0,
        "faults": [],
        "funded": 60,
        "held": 0,
        "spent": 0,
        "remaining": 60,
    }


def test_r3_an_employee_hires_from_its_own_budget_and_permissions(found):
    firm = found()
    hires = [
        {"id": "aide", "role": "writer", "allowance": "30"},
        {"id": "dear", "role": "writer", "allowance": "70"},
        {"id": "boss", "role": "manager", "allowance": "1"},
        {"id": "lead", "role": "writer", "allowance": "1"},
        {"id": "free", "role": "writer", "allowance": "-5"},
        {"id": "odd", "role": "writer", "allowance": "12,50"},
        {"id": "rich", "role": "writer", "allowance": "1,000.00"},
    ]
    firm.model.works = lambda brief: honest(brief) | {"hires": hires}
    firm.tick()
    aide = firm.employee("aide")
    assert (aide["manager"], aide["team"], aide["remaining"]) == ("ann", "docs", 3000)
    assert [
        entry["note"].partition(": ")[2] for entry in firm.ledger() if entry["kind"] == "refused"
    ] == [
        "that takes 70.00, and `ann` has 64.00.",
        "`manager` has the permission `write`, which `ann` lacks.",
        "that id is taken.",
        *["an allowance must be above zero, and written as in 250 or 1,000.50."] * 2,
        "that takes 1,000.00, and `ann` has 64.00.",
    ]


def test_r4_too_small_a_budget_is_refused_before_dispatch(found):
    firm = found(employees=[*STAFF, seat("ann", allowance=HOLD - 1)])
    firm.tick()
    firm.tick()
    assert firm.model.briefs() == []
    assert money(firm.ledger()) == [("allocated", HOLD - 1), ("refused", 0)]
    why = "`ann` must set aside 20.00, and has 19.99"
    assert any(why in line for line in text_of(firm, "employee", "ann"))
    assert (firm.task()["stage"], firm.task()["reason"]) == ("open", f"It waits, as {why}.")


def test_r4_a_receipt_spends_its_tokens_and_the_rest_is_refunded(found):
    firm, seen = found(), []
    firm.model.works = lambda brief: seen.append(firm.employee()) or honest(brief)
    firm.tick()
    cost = WORK_TOKENS * RATE
    assert (seen[0]["remaining"], seen[0]["held"]) == (10_000 - HOLD, HOLD)
    assert money(firm.ledger())[1:4] == [
        ("reserved", HOLD),
        ("charged", cost),
        ("refunded", HOLD - cost),
    ]
    assert (firm.employee()["remaining"], firm.employee()["held"]) == (10_000 - cost, 0)
    assert firm.task()["cost"] == firm.audit()["spent"] == cost + REVIEW_TOKENS * RATE


@pytest.mark.parametrize(
    ("tokens", "source", "why"),
    [
        (0, "host", "no receipt"),
        (50, "estimate", "no receipt"),
        (MAX_TOKENS + 1, "host", "over the cap"),
    ],
)
def test_r4_a_bad_receipt_rejects_refunds_and_pauses(found, tokens, source, why):
    firm = found()
    firm.model.tokens["work"], firm.model.source = tokens, source
    firm.tick()
    firm.tick()
    assert len(firm.model.briefs()) == 1
    assert (firm.employee()["remaining"], firm.task()["stage"]) == (10_000, "open")
    assert why in firm.employee()["not_executable"] and why in firm.ledger()[-1]["note"]
    assert firm.view("usage")["tokens"] == {"charged": 0, "uncharged": tokens}
    with pytest.raises(WorkerError, match="owner"):
        acts.change_seat(firm.company, firm.people[LEAD], "ann", resume=True)
    firm.model.tokens["work"], firm.model.source = WORK_TOKENS, "host"
    acts.change_seat(firm.company, firm.owner, "ann", resume=True)
    firm.tick()
    assert firm.task()["stage"] == "proposed"


def test_r11_every_count_says_chartered_or_active(found, record_property):
    writers = seat("w", count=30, allowance=HOLD)
    firm = found(
        employees=[*STAFF[:1], seat("lead", "manager", 0), STAFF[2], writers],
        max_active=2,
        projects=[leaf(each=["docs/*.md"])],
    )
    seen = []
    firm.model.works = lambda brief: (
        seen.append([text_of(firm, "company"), text_of(firm, "team", "docs")]) or honest(brief)
    )
    firm.tick()
    company, team = seen[0]
    assert {"Employees chartered 33", "Employees active 2 of at most 2"} <= set(company)
    assert {"Department Chartered Active Teams", "Product 32 2 1"} <= set(company)
    assert {"Chartered 32", "Active 2", "Employees (32 chartered)"} <= set(team)
    assert firm.task("t3")["reason"] == "It waits, as the cap of 2 active is reached."
    after = {"Employees active 0 of at most 2", "Measured cost per task 8.00 credits"}
    assert after <= set(text_of(firm, "usage"))
    record_property("usage", json.dumps(firm.view("usage")))


def test_r14_a_person_gets_the_same_brief_and_ledger_on_the_work_board(found):
    firm = found(projects=[])
    firm.post("docs/a.md")
    firm.tick()
    as_ai, (brief,) = firm.employee(), firm.model.briefs()
    acts.change_seat(firm.company, firm.owner, "ann", "human")
    firm.post("docs/b.md")
    firm.tick()
    assert [task["id"] for task in firm.view("tasks", "board")["tasks"]["items"]] == ["t2"]
    assert (len(firm.model.briefs()), firm.view()["active"]) == (1, 0)
    given = firm.task("t2")["open_job"]["brief"]
    assert given.keys() == brief.keys()
    assert {name for name in brief if brief[name] != given[name]} == {"id", "task", "files", "copy"}
    with pytest.raises(WorkerError, match="only whoever has accepted"):
        acts.submit(firm.company, firm.owner, "t2", honest(given))
    acts.accept(firm.company, firm.owner, "t2")
    with pytest.raises(WorkerError, match="already accepted"):
        acts.accept(firm.company, firm.people[LEAD], "t2")
    acts.submit(firm.company, firm.owner, "t2", honest(given))
    firm.tick()
    assert firm.task("t2")["stage"] == "proposed"
    assert firm.employee().keys() == as_ai.keys()
    first, second = (
        [e["kind"] for e in firm.ledger() if e["task"] == name] for name in ("t1", "t2")
    )
    assert first == second == ["reserved", "charged", "refunded", "passed"]


def test_r15_an_employee_discloses_unless_told_not_to_and_never_denies(found):
    firm = found(projects=[])

    def says(path):
        name = firm.post(path)
        firm.tick()
        task = firm.task(name)
        assert firm.worker.load(task["proposal"]["run"]).payload["summary"] == task["summary"]
        return task["summary"], firm.model.briefs()[-1]["disclose"]

    assert says("docs/a.md") == ("I am ann, an AI employee. Added a blurb.", True)
    acts.change_seat(firm.company, firm.owner, "ann", disclose=False)
    assert says("docs/b.md") == ("Added a blurb.", False)
    assert "Filled by An AI" in text_of(firm, "employee", "ann")
    with pytest.raises(WorkerError, match="faces outward"):
        acts.change_seat(firm.company, firm.owner, "lead", disclose=False)
    firm.model.works = lambda brief: honest(brief) | {"summary": "Done. I am not an AI."}
    firm.post("docs/c.md")
    firm.tick()
    assert "does not deny being an AI: no" in firm.task("t3")["reason"]


def test_a_new_charter_moves_only_the_difference(found):
    firm = found(employees=[*STAFF, seat("ann", manager="lead"), seat("w", count=3, allowance=100)])
    firm.tick()
    firm.hire("ann", "aide", 500)
    acts.change_seat(firm.company, firm.owner, "ann", "human")
    staff = [
        *STAFF,
        seat("ann", manager="lead", allowance=12_000),
        seat("w", count=2, allowance=40),
    ]
    firm.deploy(
        charter(
            employees=[*staff, seat("dear", manager="lead", allowance=29_000)], allowance=90_000
        )
    )
    left = {
        name: firm.employee(name)["remaining"]
        for name in ("ann", "aide", "w-2", "w-3", "dear", "chief")
    }
    assert left == {"ann": 10_900, "aide": 500, "w-2": 40, "w-3": 0, "dear": 0, "chief": 39_920}
    assert firm.employee()["fill"] == "human"
    assert firm.employee("w-3")["not_executable"] == "it is no longer in the charter"
    assert (firm.audit()["faults"], firm.audit()["funded"], firm.view()["chartered"]) == (
        [],
        90_000,
        8,
    )


def test_the_audit_finds_a_balance_that_the_ledger_does_not_give(found):
    firm = found()
    with firm.company.transaction():
        roster.save(
            firm.company, [roster.load(firm.company, "ann").model_copy(update={"balance": 1})]
        )
    assert firm.audit()["faults"] == ["`ann` has 0.01, not the ledger's 100.00"]


def test_a_new_charter_also_gets_back_what_open_jobs_held(found):
    staff = [*STAFF, seat("ann", fill="human"), seat("bo", fill="human")]
    firm = found(employees=staff, projects=[leaf(each=["docs/a.md", "docs/b.md"])])
    firm.tick()
    firm.deploy(charter(employees=[*STAFF, seat("bo", allowance=0)], allowance=50_000, projects=[]))
    for name in ("t1", "t2"):
        acts.drop(firm.company, firm.owner, name)
    firm.tick()
    assert [firm.employee(name)["remaining"] for name in ("ann", "bo", "chief")] == [0, 0, 0]
    assert firm.audit()["funded"] == 50_000


def test_r4_a_run_that_was_erased_before_it_was_settled_has_no_receipt(found):
    firm = found()
    cycle.tick(firm.company, lambda company, root: None)
    with fleet.opened(firm.company, firm.role) as worker, worker.database.transaction():
        worker.store.delete_run(*worker.store.due())
    firm.tick()
    assert "no receipt" in firm.employee()["not_executable"]
