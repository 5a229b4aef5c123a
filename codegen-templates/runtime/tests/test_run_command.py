"""`run` on the triggers that the example, and so its tests, do not have."""

import json

import pytest
from serving import ECHO, event, with_events
from specs import note, schedule

from ziac_runtime import foreground
from ziac_runtime.errors import WorkerError


def test_an_event_keeps_its_key(build):
    built = with_events(build)
    driver, api = built.driver(), built.contract.triggers["api"]
    first = foreground.run_input(driver, api, note())
    again = built.command("run", "--trigger=api", f"--input={json.dumps(note())}", "--format=json")
    assert (first.status, json.loads(again.stdout)["runs"][0]["run_id"]) == ("completed", first.id)
    with pytest.raises(WorkerError, match="other input"):
        foreground.run_input(driver, api, note("changed"))


def test_the_trigger_is_never_guessed_among_several(build):
    def chosen(*triggers):
        return foreground.trigger_for_input(build(ECHO, triggers=triggers).contract, None).id

    assert chosen(schedule(), event("queue")) == "queue"
    with pytest.raises(WorkerError, match="--trigger: api, queue"):
        chosen(event("api"), event("queue"))
    with pytest.raises(WorkerError, match="--fire"):
        chosen(schedule())
