"""State that an earlier release stored opens whole, and its runs go on.

`stored/format-1.sql` and `format-1.dbos.sql` are SQLite's dumps of what this worker left under the
runtime of commit e2c56ee, on a clock set to 2020, with one run for each of `STATUSES`.
"""

import os
import sqlite3
from contextlib import closing

import psycopg
from faults import traces
from harness import TESTS
from serving import serving, until
from specs import CAREFUL, action, checkpoint, sender

from ziac_runtime import decisions

CENTURY = "36500d"
NODES = [
    action("a", "count", writes=["counter"]),
    action("poll", "poll", ["a"], {"text": "trigger.id"})
    | {"wait": {"until": "ready", "every": "1h", "expiry": CENTURY}},
    checkpoint(["poll"]) | {"expiry": CENTURY},
    sender(["sign_off"]),
]
STATUSES = {
    "sent": "completed",
    "asleep": "waiting",
    "undecided": "awaiting_approval",
    "killed after its call": "running",
    "approved": "running",
}


def load(name, connect):
    with closing(connect()) as connection:
        script = (TESTS / "stored" / name).read_text()
        getattr(connection, "executescript", connection.execute)(script)


def test_runs_of_format_1_go_on(build, stores, receiver):
    home = stores.get("spine", "sqlite:state.db")
    places = dict.fromkeys(["spine", "counter", "outbox"], home)
    built = build(NODES, binding=CAREFUL, stores=places)
    if stores:
        load("format-1.sql", lambda: psycopg.connect(os.environ["DATABASE_URL"], autocommit=True))
    else:
        load("format-1.sql", lambda: sqlite3.connect(built.state / "state.db"))
        load("format-1.dbos.sql", lambda: sqlite3.connect(built.state / "state.db.dbos"))
    (built.state / "files").mkdir()
    (built.state / "files/tally").write_text("." * 9)

    def statuses():
        runs = (built.worker.load(trace["run_id"]) for trace in traces(built))
        return {run.payload["text"]: run.status for run in runs}

    assert (statuses(), built.resource("counter")) == (STATUSES, 5)
    sent, _, _, killed, _ = traces(built)
    assert [each["seq"] for each in sent["events"]] == list(range(1, len(sent["events"]) + 1))
    (call,) = built.worker.load(killed["run_id"]).approvals[0].calls
    receiver.sent.append({"operation": call.operation, **call.input})

    with serving(built):
        undecided = dict.fromkeys(["asleep", "undecided"], "awaiting_approval")
        until(statuses, dict.fromkeys(STATUSES, "completed") | undecided)
        for trace in traces(built)[1:3]:
            decisions.decide(built.worker, built.request(trace), "approved", "lead@example.org")
        until(statuses, dict.fromkeys(STATUSES, "completed"))
    assert sorted(receiver.texts) == sorted(STATUSES.keys() - {"sent"})
    assert (built.trace(sent["run_id"]), built.resource("counter")) == (sent, 5)
