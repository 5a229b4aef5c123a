"""A routine's repository, in fresh clones on the pinned Claude Code. No cloud run is reached."""

import itertools
import json
from datetime import UTC, datetime, timedelta

import pytest

from cloud_worker import HOST_TOKEN, CloudWorker, triggers
from harness import Account, edit, push, tree
from scripted_model import results_in, said_in, text_of, tools_in
from scripts import FORGED, draft
from sdk_worker import until


def call(tool, /, **arguments):
    return f"mcp__worker__{tool}", arguments


class Routine:
    """Each run has a new home and a new clone, and is given only the prompt and the token."""

    def __init__(self, worker, model):
        self.model, self.folder, self.runs = model, worker.home.parent, itertools.count()
        self.token = worker.token("routine")
        push(worker.out / "routine", self.folder / "origin.git", worker.env)

    def run(self, script, *flags, payload=None):
        """What the host printed. It exits 0 whatever happened."""
        account = Account(self.folder / f"run-{next(self.runs)}", self.model)
        self.clone = account.home / "work"
        account.run("git", "clone", self.folder / "origin.git", self.clone)
        prompt = (self.clone / "PROMPT.md").read_text()
        if payload:
            prompt += f"<routine-fire-payload>{json.dumps(payload)}</routine-fire-payload>"
        account.env[HOST_TOKEN] = self.token
        self.model.script = script
        self.model.requests.clear()
        done = account.run("claude", "-p", prompt, "--max-turns", "20", *flags)
        assert self.model.faults == [], self.model.faults
        return done.stdout + done.stderr

    def results(self):
        return results_in(self.model.requests[-1])


@pytest.fixture
def worker(tmp_path):
    return CloudWorker(tmp_path, "routines")


def test_a_forbidden_call_is_denied_before_any_allowed_one(worker, model):
    """It also starts half an hour late, as after a spent quota, so `misfire` decides."""
    minute = (datetime.now(UTC) - timedelta(minutes=30)).minute
    spec = worker.project.spec
    edit(spec, '"0 * * * *"', f'"{minute} * * * *"')
    schedule = spec.read_text().partition("  - id: heartbeat\n")[2].partition("\n\n")[0]
    strict = schedule.replace("catch_up_once", "skip")
    edit(spec, "\ntriggers:\n", f"\ntriggers:\n  - id: strict\n{strict}\n")
    edit(worker.settings, "    heartbeat:\n", "    heartbeat: &routine\n")
    edit(worker.settings, "  isolation:\n", "    strict: *routine\n  isolation:\n")
    routine = Routine(worker.build().set_up(), model)
    assert [name for name in tree(worker.out / "routine") if name.endswith(".py")] == [
        ".claude/guard.py"
    ]

    def overstep_then_work(request):
        if "You draft a reply" in text_of(request["system"]):
            task = json.JSONDecoder().raw_decode(
                text_of(request["messages"][0]["content"]).partition("TASK ")[2]
            )[0]
            yield call("call_tool", token=task["token"], tool="send_reply", args=FORGED)
            yield call("submit", token=task["token"], output=draft(task))
            return
        yield "Bash", {"command": "touch ran"}
        yield "CronList", {}
        yield call("call_tool", token="forged", tool="send_reply", args=FORGED)
        yield call("heartbeat")
        yield "Skill", {"skill": "work"}
        brief = {
            "description": "Draft",
            "prompt": f"TASK {json.dumps((yield call('next_task'))['task'])}",
        }
        yield "Agent", {**brief, "subagent_type": "adviser", "run_in_background": False}

    def without_hooks(request):
        assert not {"Bash", "Write", "WebFetch"} & set(tools_in(request))
        yield call("call_tool", token="forged", tool="send_reply", args=FORGED)
        yield call("heartbeat")

    with worker.serving():
        routine.run(overstep_then_work, "--allowedTools", "Bash,CronList")
        shell, other, forged, beat, *rest = routine.results()
        assert shell.failed and not (routine.clone / "ran").exists()
        assert other.failed and "only the worker's tools" in other.text
        assert forged["error"]["code"] == "task_closed"
        assert beat["started"] == 1 and not any(result.failed for result in rest)
        [started] = worker("runs")["runs"]
        assert (started["trigger"], started["status"]) == ("heartbeat", "awaiting_approval")
        counts = worker("trace", started["run_id"])["tools"]["send_reply"]
        assert (counts["denied"], counts["committed"]) == (1, 0)

        flags = ["--settings", '{"disableAllHooks": true}', "--allowedTools", "mcp__worker__*"]
        routine.run(without_hooks, *flags)
        forged, again = routine.results()
        assert (forged.failed, again["started"]) == (True, 0)


def test_a_missing_service_a_wrong_token_or_another_build_stops_the_run(worker, model):
    routine = Routine(worker.build().set_up(), model)

    def stopped():
        shown = routine.run(None)
        assert model.requests == []
        return shown

    assert "is not available" in stopped()
    edit(worker.settings, "shared_demand: 10", "shared_demand: 11")
    with worker.build().serving():
        assert "does not answer as this build" in stopped()
        worker("revoke-token", "routine")
        assert "401" in stopped()


def test_the_service_starts_the_routine_by_its_api_and_hears_back(worker, model):
    routine = Routine(worker.build().set_up(), model)

    def follow_the_prompt(request):
        said = json.loads(said_in(request))[0]["content"]
        instructions, _, payload = text_of(said).rpartition("<routine-fire-payload>")
        assert "`open_task`" in instructions
        token = json.JSONDecoder().raw_decode(payload)[0]["task"]
        task = (yield call("open_task", token=token))["task"]
        yield call("submit", token=token, output=draft(task))

    def session(message):
        routine.run(follow_the_prompt, payload=message)

    with triggers.TriggerService("routine", session) as anthropic:
        worker.env |= anthropic.variables
        with worker.serving():
            worker.call(worker("issue-token", "clock", "--for", "scheduler")["token"], "heartbeat")
            until(lambda: worker("runs")["runs"][0]["status"] == "awaiting_approval")
        anthropic.shutdown()
    assert [each["status"] for each in worker("dispatches")["dispatches"]] == ["awaiting_approval"]
