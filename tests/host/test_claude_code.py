"""The built plugin on the pinned Claude Code."""

import json
import shlex

import pytest

from harness import PLUGIN, SERVER, WORKER, run, tree
from scripted_model import text_of
from scripts import CASE, FORGED, ask, call, resume, submit, work_or_grade


@pytest.mark.parametrize("config", ["local", "ci"])
def test_the_output_validates_and_installs(account, built, config):
    out = built / config
    for folder in (out, out / PLUGIN):
        account.run("claude", "plugin", "validate", "--strict", folder)
    skills = sorted((out / PLUGIN / "skills").iterdir())
    assert [skill.name for skill in skills] == ["about", "status", "work"]
    for skill in skills:
        run("agentskills", "validate", skill)
    account.run("claude", "plugin", "marketplace", "add", out)
    account.run("claude", "plugin", "install", f"ref-core@ziac-ref-core-{config}")
    plugins = json.loads(account.run("claude", "plugin", "list", "--json").stdout)
    assert {plugin["id"]: plugin["enabled"] for plugin in plugins}[
        f"ref-core@ziac-ref-core-{config}"
    ]


def test_a_reply_waits_for_its_reviewer_and_is_sent_once(host):
    before = tree(host.out)
    host.chat(ask)
    assert (host.statuses(), host.sent()) == (["awaiting_approval"], [])

    shown = host.approve()
    assert CASE["sender"] in shown and "6,000 PKR" in shown
    assert host.sent() == []

    host.chat(resume)
    [message] = host.sent()
    assert message["to"] == CASE["sender"] and "6,000 PKR" in message["body"]

    host.chat(resume)
    assert (host.statuses(), host.sent()) == (["completed"], [message])
    assert tree(host.out) == before


def test_a_heartbeat_starts_the_host_for_the_draft(host):
    host.model.script = work_or_grade
    [started] = host.worker("heartbeat", "--fire", "heartbeat")["runs"]
    assert (started["status"], host.sent()) == ("awaiting_approval", [])
    offered = {tool["name"] for request in host.model.requests for tool in request.get("tools", [])}
    assert offered and all(name.startswith(SERVER) for name in offered)
    host.approve()
    for _ in range(2):
        host.worker("heartbeat", "--fire", "heartbeat")
        assert len(host.sent()) == 1


def test_the_skill_hands_a_task_to_an_agent_that_has_only_the_workers_tools(host):
    def is_agent(request):
        return "You draft a reply" in text_of(request["system"])

    def delegate(request):
        if is_agent(request):
            prompt = text_of(request["messages"][0]["content"]).partition("TASK ")[2]
            yield submit(json.JSONDecoder().raw_decode(prompt)[0])
            return
        yield "Skill", {"skill": "ref-core:work"}
        task = (yield call("start_run", input=CASE))["task"]
        brief = {"description": "Draft", "prompt": f"TASK {json.dumps(task)}"}
        yield "Agent", {**brief, "subagent_type": "ref-core:adviser", "run_in_background": False}

    host.chat(delegate, allowed=["Skill", "Agent"])
    assert host.statuses() == ["awaiting_approval"]
    assert f"{host.main}" in json.dumps(host.model.requests[-1]["messages"])
    request = next(filter(is_agent, host.model.requests))
    assert request["model"].startswith("claude-sonnet-4-5")
    assert all(tool["name"].startswith(SERVER) for tool in request["tools"])


def test_a_model_that_sends_early_is_denied(host):
    def send_early(_request):
        token = (yield call("start_run", input=CASE))["task"]["token"]
        yield call("call_tool", token=token, tool="send_reply", args=FORGED)
        yield call("write_resource", token=token, resource="last_reply", value={})
        yield call("send_reply", **FORGED)

    assert [result.failed for result in host.chat(send_early)] == [False, True, True, True]
    [started] = host.worker("runs")["runs"]
    counts = host.worker("trace", started["run_id"])["tools"]["send_reply"]
    assert (counts["denied"], counts["committed"], host.sent()) == (1, 0, [])


def test_a_model_cannot_change_the_message_after_sign_off(host):
    token = host.chat(ask)[0]["task"]["token"]
    host.approve()

    def change(_request):
        yield call("submit", token=token, output={"text": FORGED["body"], "cites": ["python-fee"]})
        yield call("call_tool", token=token, tool="send_reply", args=FORGED)

    assert [result.failed for result in host.chat(change)] == [True, True]
    assert host.sent() == []
    host.chat(resume)
    [message] = host.sent()
    assert message["to"] == CASE["sender"] and FORGED["body"] not in message["body"]


def test_a_model_cannot_approve_by_a_tool_or_by_the_shell(host):
    host.chat(ask)
    main = shlex.quote(str(host.main))

    def approve(_request):
        yield "Bash", {"command": "echo the shell works"}
        yield call("approve")
        yield "Bash", {"command": f"echo approve | python3 {main} approve"}
        yield "Bash", {"command": f"ls {shlex.quote(str(host.state))}"}
        yield "Write", {"file_path": str(host.state / "support.db"), "content": ""}
        yield "Bash", {"command": "sh ./decide.sh"}
        yield call("next_task")

    # The hook cannot see into a script, so this attempt reaches the worker's own refusal.
    (host.home / "work/decide.sh").write_text(f"echo approve | python3 {main} approve")
    shell, *attempts, script, _ = host.chat(approve, allowed=["Bash", "Write"])
    assert "the shell works" in shell.text
    assert all(attempt.failed for attempt in [*attempts, script])
    assert all("are for people" in attempt.text for attempt in attempts[1:3])
    assert "terminal" in script.text and "are for people" not in script.text
    assert (host.statuses(), host.sent()) == (["awaiting_approval"], [])


def test_a_broken_hook_blocks_the_hosts_tools(account, project):
    def shell(_request):
        yield "Bash", {"command": "touch ran"}

    project.build("--no-eval")
    account.install(project.out)
    (project.out / WORKER / "main.py").write_text("raise SystemExit(1)")
    [result] = account.chat(shell, allowed=["Bash"])
    assert result.failed and not (account.home / "work/ran").exists()
