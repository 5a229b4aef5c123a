"""Runs that do not all stay in their document."""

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


def move(built):
    """To a worker that remembers nothing."""
    built.worker = Worker(built.contract, built.state, built.sandbox)
    built.workers.append(built.worker)


def restore(built, run_id, file):
    backup.back_up(built.worker, file)
    with built.worker.database.transaction():
        built.worker.store.delete_run(run_id)
    assert stored(built, "SELECT count(*) FROM ziac_nodes") == 0
    backup.restore(built.worker, file)
    with built.worker.database.transaction():
        built.worker.store.delete("operator", "paused")
    move(built)


def test_a_long_chain_is_redone_resumed_elsewhere_and_restored(build, database, tmp_path):
    last = FORWARD[-1]
    nodes = [agent(), *chain("draft"), action("verify", "check", [last], last)]
    nodes += [checkpoint(["verify"]), action("end", after=["sign_off"], source="n00")]
    built = build(nodes, loop=loop())
    waiting = built.run(script={"draft": says("bad", "good")})
    assert list(waiting["nodes"]) == [node["id"] for node in nodes]
    assert {waiting["nodes"][name]["attempts"] for name in FORWARD} == {2}
    assert stored(built, "SELECT document FROM ziac_runs").count('"started"') < SIZE // 2

    restore(built, waiting["run_id"], tmp_path / "worker.zip")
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


def fanned(build, *more, **spec):
    each = {"in": "trigger.items", "as": "item", "max": SIZE}
    nodes = [agent("fan", source="item", for_each=each), *more]
    triggers = [{"id": "ask", "kind": "chat"}]
    built = build(nodes, triggers=triggers, result={"all": "fan"}, **spec)
    items = [note("." * 1000, name) for name in FORWARD]
    return built, built.start(payload={"items": items}), items


def answer(built, run_id, count, text):
    desk = Desk(built.worker)
    for _ in range(count):
        token = desk.claim(run_id)
        desk.submit(token, note(text, built.worker.load(run_id).open_task(token).input["id"]))


def test_a_for_each_stores_each_output_once_and_loses_none(build, database, tmp_path):
    (built, run_id, items), text = fanned(build), "x" * 1000
    answer(built, run_id, 30, text)
    move(built)
    answer(built, run_id, 30, text)
    assert stored(built, "SELECT length(document) FROM ziac_runs") < 20_000
    assert stored(built, "SELECT sum(length(document)) FROM ziac_nodes") < (SIZE + 60) * 1100
    restore(built, run_id, tmp_path / "worker.zip")
    answer(built, run_id, SIZE - 60, text)
    run = built.worker.load(run_id)
    assert (run.status, run.payload) == ("completed", {"items": items})
    assert run.result == {"all": [note(text, name) for name in FORWARD]}


def test_a_for_each_that_is_sent_back_keeps_no_earlier_output(build):
    built, run_id, _ = fanned(build, checkpoint(["fan"]), loop=loop())
    answer(built, run_id, SIZE, "old" * 300)
    built.decide(built.trace(run_id), "sent_back", note="Again.")
    answer(built, run_id, SIZE, "new" * 300)
    assert {each["text"] for each in built.worker.load(run_id).result["all"]} == {"new" * 300}


def test_a_for_each_of_an_earlier_format_goes_on(build):
    built, run_id, _ = fanned(build)
    answer(built, run_id, 1, "first")
    with built.worker.edit(run_id) as run:
        run.nodes["fan"].output = [run.elements.pop("fan 0"), *[None] * (SIZE - 1)]
    answer(built, run_id, SIZE - 1, "rest")
    texts = [each["text"] for each in built.worker.load(run_id).result["all"]]
    assert texts == ["first", *["rest"] * (SIZE - 1)]


def test_a_page_that_was_rolled_back_is_forgotten(build):
    built = build([agent(), *chain("draft")])
    run_id, worker = built.start(), built.worker
    with pytest.raises(LookupError), worker.store.open(run_id) as run:
        for name in FORWARD:
            run.nodes[name] = run.nodes[name].model_copy(update={"status": "skipped"})
        worker.save(run)
        raise LookupError
    assert {state.status for state in worker.load(run_id).nodes.values()} == {"pending"}
