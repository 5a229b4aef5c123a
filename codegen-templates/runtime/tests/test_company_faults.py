"""The company's real process: on its clock, doubled, raced, stopped and killed."""

import json
import os
import signal
from collections import Counter

import pytest
from companies import (
    OWNER,
    PAGE,
    RATE,
    REVIEW_TOKENS,
    STAFF,
    WORK_TOKENS,
    charter,
    described,
    leaf,
    seat,
)
from harness import TESTS

from ziac_runtime.company import fleet

pytestmark = pytest.mark.usefixtures("database")
COST = (WORK_TOKENS + REVIEW_TOKENS) * RATE
ALL_PAGES = [leaf(each=["docs/*.md"])]


def crashing(firm, when, target, *command, call=1, **variables):
    arguments = (firm.root, when, target, str(call), *command)
    return firm.spawn(*arguments, program=TESTS / "crashing.py", **variables)


def stopped(firm, target, *command):
    process = crashing(firm, "stop", target, *command)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), process.stderr.read()
    return process


def finish(process):
    process.send_signal(signal.SIGCONT)
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return output


def assert_each_task_was_done_and_paid_once(firm, count):
    for kind in ("work", "review"):
        assert Counter(brief["task"] for brief in firm.model.briefs(kind)) == {
            f"t{n + 1}": 1 for n in range(count)
        }
    books = firm.audit()
    assert (books["faults"], books["funded"], books["held"], books["spent"]) == (
        [],
        100_000,
        0,
        count * COST,
    )


def test_r12_the_scheduler_advances_a_project_at_each_tick_and_once_a_period(found):
    firm, met = found(projects=ALL_PAGES), []
    for minute in (0, 0, 1):
        clock = f"2040-01-01T09:0{minute}:01+00:00"
        finish(crashing(firm, "after", "company.cycle:tick", "heartbeat", call=9, CLOCK=clock))
        met.append(firm.view("project", "pages")["met"])
    assert met == [1, 1, 2]


def test_r12_one_command_halts_the_fleet_within_the_tick(found):
    firm = found(projects=ALL_PAGES, employees=[*STAFF, seat("w", count=2)])
    tick = stopped(firm, "company.fleet:command", "tick")
    assert firm.command("pause").stdout == "Paused.\n"
    with fleet.opened(firm.company, firm.role) as worker, worker.database.transaction():
        assert worker.store.is_paused()
    entries = firm.audit()["entries"]
    finish(tick)
    assert firm.tick().skipped == "the company is paused"
    assert (firm.model.briefs(), firm.audit()["entries"]) == ([], entries)
    assert firm.command("resume").returncode == 0
    firm.tick()
    assert_each_task_was_done_and_paid_once(firm, 2)


def test_r12_a_broken_worker_does_not_keep_the_halt_from_the_others(found):
    firm, document = found(), charter()
    document["roles"]["manager"]["root"] = "../workers/absent"
    firm.deploy(document)
    done = firm.command("pause")
    assert done.returncode == 1 and "absent" in done.stderr
    with fleet.opened(firm.company, firm.role) as worker, worker.database.transaction():
        assert worker.store.is_paused()


def test_r12_an_approved_proposal_is_not_published_during_the_halt(found):
    firm = found()
    firm.tick()
    firm.decide()
    firm.command("pause")
    assert "paused" in firm.command("tick").stdout
    assert firm.page() == PAGE.format("a")


def test_r12_a_double_tick_assigns_and_charges_nothing_twice(found):
    firm = found(projects=ALL_PAGES, employees=[*STAFF, seat("w", count=3)])
    first = stopped(firm, "company.fleet:submit", "tick")
    assert firm.tick().skipped == "another tick is under way"
    # As when its connection to the store had dropped, and so its turn with it.
    with firm.company.transaction():
        firm.worker.store.delete("company turn", "tick")
    assert firm.tick().settled == 6
    assert "Jobs settled: 0" in finish(first)
    assert_each_task_was_done_and_paid_once(firm, 3)


def test_r12_money_is_conserved_through_kills_at_every_step(found):
    firm = found(
        projects=[leaf(each=["docs/a.md", "docs/b.md"])], employees=[*STAFF, seat("w", count=2)]
    )

    def kill(when, target, call=1):
        process = crashing(firm, when, target, "tick", call=call)
        errors = process.communicate(timeout=120)[1]
        assert process.returncode == -signal.SIGKILL, errors
        assert firm.audit()["faults"] == []

    kill("after", "company.books:record", call=2)
    kill("after", "company.fleet:submit")
    kill("after", "company.jobs:settle", call=2)
    kill("before", "company.guards:judge")
    kill("after", "company.proposals:open_for")
    firm.tick()
    firm.decide("t1")
    firm.decide("t2")
    kill("before", "ledger:record_outcome")
    assert firm.command("tick").returncode == 0
    assert [firm.page(name) for name in "ab"] == [described(PAGE.format(name)) for name in "ab"]
    assert firm.view("project", "pages")["state"] == "closed"
    assert_each_task_was_done_and_paid_once(firm, 2)


def test_r3_concurrent_hires_never_overdraw(found):
    firm = found()
    terms = (
        "--by",
        "ann",
        "--role",
        "writer",
        "--allowance",
        "40",
        "--as",
        OWNER,
        "--format",
        "json",
    )
    hires = [stopped(firm, "company.acts:hire", "hire", f"aide-{n}", *terms) for n in range(3)]
    for process in hires:
        process.send_signal(signal.SIGCONT)
    said = [process.communicate(timeout=120) for process in hires]
    assert [json.loads(output)["remaining"] for output, _ in said if output] == [4000, 4000]
    assert [errors for _, errors in said if errors] == [
        "error: the hire is refused: that takes 40.00, and `ann` has 20.00\n"
    ]
    assert (firm.employee()["remaining"], firm.audit()["faults"]) == (2000, [])
