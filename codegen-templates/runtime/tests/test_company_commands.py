"""What people do in a company from a terminal."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from companies import OWNER, PAGE, described, honest
from specs import LEAD

from ziac_runtime import adapters, cli, schedules, terminal
from ziac_runtime.driver import Driver
from ziac_runtime.errors import WorkerError


@pytest.fixture
def firm(found, monkeypatch, capsys):
    """`say` runs a command in this process, and gives what it printed."""
    made = found(projects=[])
    monkeypatch.setenv("ZIAC_STATE_DIR", str(made.state))
    for name in terminal._HOST_VARIABLES:
        monkeypatch.delenv(name, raising=False)

    def say(*words):
        arguments = cli._parser(made.root).parse_args([str(word) for word in words])
        assert arguments.handler(made.contract, arguments) == 0
        return capsys.readouterr().out

    made.say = say
    return made


def test_a_person_posts_accepts_submits_comments_modifies_and_approves(firm, tmp_path):
    me, result = ("--as", OWNER), tmp_path / "result.json"
    firm.say("seat", "ann", "--fill", "human", *me)
    what = ("--brief", "Add a blurb.", "--team", "docs", "--role", "writer")
    posted = firm.say(
        "post", "Page a", *what, "--change-class", "notes", "--file", "docs/a.md", *me
    )
    assert posted.startswith("Task t1: Page a\n")
    firm.tick()
    assert "t1: Page a" in firm.say("org", "tasks", "board")
    job = json.loads(firm.say("accept", "t1", *me, "--format", "json"))["open_job"]
    result.write_text('{"summary": "Done.", "edit": []}')
    with pytest.raises(WorkerError, match="`edit` does not fit"):
        firm.say("submit", "t1", result, *me)
    result.write_text(json.dumps(honest(job["brief"])))
    firm.say("submit", "t1", result, *me)
    firm.tick()
    assert "Sharper\\u001b[2J" in firm.say("comment", "t1", "Sharper\x1b[2J", "--as", LEAD)
    better = described(PAGE.format("a"), "Parses YAML.")
    result.write_text(json.dumps({"edits": [{"path": "docs/a.md", "text": better}]}))
    firm.say("modify", "t1", result, "--as", LEAD)
    firm.tick()
    shown = firm.at_terminal("approve", "--as", LEAD, types="approve").stdout
    assert f"Modified by {LEAD}." in shown and "\n  +  blurb: Parses YAML.\n" in shown
    firm.publish()
    assert firm.page() == better
    assert firm.say("audit").endswith("of 1,000.00, 4.00 spent, 0.00 held, 996.00 remaining.\n")


def test_no_model_acts_for_a_person_and_a_wrong_name_says_what_there_is(firm, monkeypatch):
    with pytest.raises(WorkerError, match="there are: docs"):
        firm.say("org", "team", "doc")
    with pytest.raises(WorkerError, match="say who you are"):
        firm.say("seat", "ann", "--resume")
    monkeypatch.setenv("CLAUDECODE", "1")
    with pytest.raises(WorkerError, match="does not run under an AI host"):
        firm.say("seat", "ann", "--resume", "--as", OWNER)


def test_old_ticks_are_forgotten(firm, monkeypatch):
    worker, clock = firm.worker, adapters.of(firm.contract)
    monkeypatch.setattr("ziac_runtime.adapters.company._TICKS_KEPT", 2)
    tick, began = firm.contract.triggers["tick"], datetime.now(UTC)
    ticks = []
    for moment in (began + timedelta(days=days) for days in range(4)):
        ticks += (run.id for run in schedules.fire_due(worker, tick, moment))
        Driver(worker, firm.executor, clock).drive(ticks[-1:])
    assert len(ticks) == 4 and schedules.fire_due(worker, tick, began) == []
    with worker.database.transaction():
        kept = {run.id: run.status for run in worker.store.runs()}
        claims = worker.store.records("claim")
    assert (kept, len(claims)) == (dict.fromkeys(ticks[2:], "completed"), 2)
