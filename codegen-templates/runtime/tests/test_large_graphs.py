"""Graphs whose nodes do not all stay in the run's document."""

import pytest
from harness import events
from specs import action, agent, checkpoint, loop, note, says

from ziac_runtime.desk import Desk
from ziac_runtime.upkeep import backup
from ziac_runtime.worker import Worker

SIZE = 70
FORWARD = [f"n{number:02}" for number in range(SIZE)]


def chain(first):
    """Each node hands on what it was given."""
    pairs = zip([first, *FORWARD], FORWARD, strict=False)
    return [action(name, after=[before], source=before) for before, name in pairs]


def stored(built, query):
    with built.worker.database.transaction():
        return built.worker.database.execute(query)[0][0]


def test_a_long_chain_is_redone_resumed_elsewhere_and_restored(build, database, tmp_path):
    last = FORWARD[-1]
    nodes = [agent(), *chain("draft"), action("verify", "check", [last], last)]
    nodes += [checkpoint(["verify"]), action("end", after=["sign_off"], source="n00")]
    built = build(nodes, loop=loop())
    waiting = built.run(script={"draft": says("bad", "good")})
    assert list(waiting["nodes"]) == [node["id"] for node in nodes]
    assert {waiting["nodes"][name]["attempts"] for name in FORWARD} == {2}
    assert stored(built, "SELECT document FROM ziac_runs").count('"started"') < SIZE // 2

    backup.back_up(built.worker, tmp_path / "worker.zip")
    with built.worker.database.transaction():
        built.worker.store.delete_run(waiting["run_id"])
    assert stored(built, "SELECT count(*) FROM ziac_nodes") == 0
    backup.restore(built.worker, tmp_path / "worker.zip")
    with built.worker.database.transaction():
        built.worker.store.delete("operator", "paused")

    other = Worker(built.contract, built.state, built.sandbox)
    built.workers.append(other)
    built.worker = other
    done = built.approve(waiting)
    assert (done["status"], done["result"]["text"]) == ("completed", "good")


def test_a_wide_graph_starts_its_nodes_as_there_is_room_and_joins_them_all(build):
    middle = [action(name, after=["top"]) for name in FORWARD]
    built = build([agent("top"), *middle, action("join", after=FORWARD)])
    run_id, desk = built.start(), Desk(built.worker)
    desk.submit(desk.claim(run_id), note())
    assert len(built.worker.load(run_id).tasks) == 32
    trace = built.drive(run_id)
    finished = [event["node"] for event in events(trace, "node_completed")]
    assert (trace["status"], finished[-1]) == ("completed", "join")
    assert sorted(finished[1:-1]) == FORWARD


def test_a_page_that_was_rolled_back_is_forgotten(build):

    built = build([agent(), *chain("draft")])
    run_id, worker = built.start(), built.worker
    with pytest.raises(LookupError), worker.store.open(run_id) as run:
        for name in FORWARD:
            run.nodes[name] = run.nodes[name].model_copy(update={"status": "skipped"})
        worker.save(run)
        raise LookupError
    assert {state.status for state in worker.load(run_id).nodes.values()} == {"pending"}
