"""The month-end example: it rehearses as committed, and closes a period on real stores."""

import json

import pytest

from harness import Project, edit


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, "month-end")


def test_it_rehearses_and_publishes_a_period_once(project, account):
    report = project.build()
    assert (report["status"], report["failed"]) == ("rehearsed", [])
    assert report["unverified"] == ["close-useful"]

    account.main = project.out / "plugins/month-end/worker/main.py"
    script = ["--script", project.folder / "fixtures/december.json"]

    def load(name):
        data = project.folder / f"data/{name}.json"
        account.run("python3", account.main, "resource", name, "--put", data)

    def ask():
        return account.worker("run", "--input", '{"period": "2026-12"}', *script)["runs"][0]

    load("calendar")
    load("ledgers")
    [early] = account.worker("heartbeat", "--fire", "morning", *script)["runs"]
    assert early["status"] == "waiting"
    load("budgets")
    for _ in range(2):
        assert ask()["status"] == "awaiting_approval"
        assert "600.40" in account.approve()
        account.worker("heartbeat", *script)
    assert account.statuses() == ["completed", "completed", "waiting"]
    [published] = (account.state / "files/published").iterdir()
    assert json.loads(published.read_text())["statement"]["total"]["actual"] == {
        "amount": "6100.40",
        "currency": "USD",
        "precision": 2,
        "rounding": "half_even",
    }


def test_its_criteria_catch_wrong_rounding_and_unknown_taken_as_zero(project):
    code = project.folder / "src/reconciling.py"
    edit(code, '"half_up": ROUND_HALF_UP', '"half_up": ROUND_HALF_UP and ROUND_HALF_EVEN')
    edit(code, 'raise PermanentError(f"the amount of {what} is unknown", source)', 'amount = "0"')
    project.ziac("lock")
    project.ziac("approve", "--as", "controller@example.org", "--yes")
    assert sorted(project.build(status=1)["failed"]) == ["close-half-up", "close-unknown-amount"]
