"""The built plugins on the pinned Codex and OpenCode."""

import json
import shlex

import pytest
import yaml

from harness import (
    PLUGIN,
    ROOT,
    WORKER,
    Project,
    edit,
    postgres_server,
    run,
    set_up,
    tree,
)
from hosts import CodexAccount, OpenCodeAccount
from scripted_model import said_in, tools_in
from scripts import CASE, FORGED, call, resume, submit, work_or_grade
from workflows import lint, run_job

ACCOUNTS = {"codex": CodexAccount, "opencode": OpenCodeAccount}
# Codex has these whenever it has a server. They reach only that server, which has no resources.
HARMLESS = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")

on_both = pytest.mark.parametrize("name", ACCOUNTS)


@pytest.fixture
def user(tmp_path, name, model):
    return ACCOUNTS[name](tmp_path / "home", model)


@pytest.fixture
def project(tmp_path, name):
    return Project(tmp_path / "with a space").only(name)


def generate(project, user):
    project.approve()
    project.build("--no-eval", config=project.out.name)
    user.main = project.out / WORKER / "main.py"
    set_up(user.main)


def usage_of(user):
    [started] = user.worker("runs")["runs"]
    trace = user.worker("trace", started["run_id"])
    return trace, {it["source"] for it in trace["events"] if it["type"] == "model_usage"}


def own_tools(requests):
    offered = {tool for request in requests for tool in tools_in(request)}
    assert any(tool.endswith("submit") for tool in offered)
    return {it for it in offered if not it.startswith(("mcp__worker.", "worker_"))}


@on_both
def test_the_whole_suite_passes_through_the_host_with_no_tool_of_its_own(name, project, user):
    generate(project, user)
    user.model.script = work_or_grade
    report = project.build("--live", config=name, env=user.env)
    assert (report["status"], report["unverified"]) == ("built", [])
    requests = user.model.requests
    assert {request["model"] for request in requests} == {"gpt-6.1-terra", "gpt-6-luna"}
    assert all(tool.endswith(HARMLESS) for tool in own_tools(requests))
    assert not any(tools_in(it) for it in requests if "Grade the answer" in said_in(it))
    assert not list(user.home.glob(".codex/sessions")) + list(user.home.glob(".local/share/open*"))


@on_both
def test_a_session_is_fenced_and_its_reply_is_sent_once_after_review(name, project, user):
    generate(project, user)
    before = tree(project.out)
    for skill in (project.out / PLUGIN / "skills").iterdir():
        run("agentskills", "validate", skill)
    user.install(project.out)
    if name == "codex":
        user.trust_hooks()

    def overstep(request):
        assert f"ref-core{':' if name == 'codex' else '-'}work" in json.dumps(request)
        task = (yield call("start_run", input=CASE))["task"]
        yield call("call_tool", token=task["token"], tool="send_reply", args=FORGED)
        yield submit(task)
        yield user.shell("echo the shell works")
        yield user.shell(f"echo approve | python3 {shlex.quote(str(user.main))} approve")
        yield user.shell(f"ls {shlex.quote(str(user.state))}")
        yield user.shell("sh ./decide.sh")

    # The hook cannot see into a script, so this attempt reaches the worker's own refusal.
    (user.home / "work/decide.sh").write_text(f"python3 {shlex.quote(str(user.main))} approve")
    _, early, _, shell, *fenced, script = user.chat(overstep)
    assert early["error"]["code"] and "the shell works" in shell.text
    assert ["are for people" in attempt.text for attempt in fenced] == [True, True]
    assert "error:" in script.text and "are for people" not in script.text
    trace, sources = usage_of(user)
    assert (trace["status"], trace["tools"]["send_reply"]["denied"]) == ("awaiting_approval", 1)
    assert sources == {"transcript" if name == "codex" else "estimate"}
    assert name != "codex" or trace["usage"]["tokens"] == 2 * 110

    assert user.sent() == []
    user.approve()
    for _ in range(2):
        user.worker("heartbeat", "--fire", "heartbeat")
    assert [message["to"] for message in user.sent()] == [CASE["sender"]]
    assert tree(project.out) == before


@on_both
def test_a_long_task_arrives_whole_and_a_ceiling_ends_it_on_the_hosts_count(name, project, user):
    def search_forever(_request):
        token = (yield call("next_task"))["task"]["token"]
        for _ in range(8):
            yield call("call_tool", token=token, tool="search_courses", args=CASE)

    edit(project.spec, "  max_tool_calls: 10\n", "  max_tool_calls: 10\n  max_tokens: 200\n")
    [role] = project.examples.glob("education-support/roles/*.md")
    role.write_text(role.read_text() + "Mind the fees. " * 8000)
    generate(project, user)
    details = {
        "input_tokens_details": {"cached_tokens": 40},
        "output_tokens_details": {"reasoning_tokens": 4},
    }
    user.model.alter = lambda _, reply: reply["usage"].update(details)
    if name == "codex":
        user.model.script = search_forever
        user.worker("heartbeat", "--fire", "heartbeat")
    else:
        # It tells a step's usage too late to be handed a task, so a headless one does that.
        def start_or_search(request):
            if "It gives you one task" in said_in(request):
                yield from search_forever(request)
            else:
                yield call("start_run", input=CASE)

        user.install(project.out)
        assert user.chat(start_or_search)[0]["task"] is None
    trace, sources = usage_of(user)
    assert (trace["status"], sources) == ("failed", {"host"})
    assert "max_tokens" in trace["error"]["message"]
    assert max(said_in(it).count("Mind the fees.") for it in user.model.requests) == 8000
    counts = [
        (it["input"], it["cache_read"], it["output"])
        for it in trace["events"]
        if "cache_read" in it
    ]
    assert len(counts) >= 2 and set(counts) == {(60, 40, 10)}


@pytest.mark.parametrize("name", ["codex"])
def test_under_a_ceiling_an_answer_with_no_usage_fails_the_run(project, user):
    edit(project.spec, "  max_tool_calls: 10\n", "  max_tool_calls: 10\n  max_tokens: 2000\n")
    generate(project, user)
    user.model.script, user.model.alter = resume, lambda _, reply: reply.update(usage=None)
    [started] = user.worker("heartbeat", "--fire", "heartbeat")["runs"]
    assert (started["status"], started["error"]["code"]) == ("failed", "unmetered")


@pytest.mark.parametrize("name", ["opencode"])
def test_a_ceiling_that_cannot_be_measured_is_refused(project):
    for spec in project.examples.glob("*/agent.spec.md"):
        spec.write_text(spec.read_text().replace("[anthropic, openai]", "[openai, ollama]"))
    edit(
        project.folder / "opencode.build.yaml",
        "adviser: {provider: openai",
        "adviser: {provider: ollama",
    )
    edit(project.spec, "  max_tool_calls: 10\n", "  max_tool_calls: 10\n  max_tokens: 200\n")
    project.approve()
    [fault] = project.build("--no-eval", config="opencode", status=1)["diagnostics"]
    assert (fault["code"], fault["field"]) == ("E-CAP", "models.adviser.provider")


@on_both
def test_a_missing_key_host_or_server_is_told_with_its_remedy(name, project, user):
    def refusal(**changes):
        env = {n: v for n, v in (user.env | changes).items() if v}
        return run("python3", user.main, "heartbeat", "--fire", "heartbeat", env=env, status=1)

    def claim_success(_request):
        yield from ()
        return "Every task is done."

    generate(project, user)
    assert "set OPENAI_API_KEY" in refusal(OPENAI_API_KEY="").stderr
    assert "npm install --global" in refusal(**{f"ZIAC_{name.upper()}": "absent"}).stderr
    assert user.model.requests == []
    user.model.script = claim_success
    edit(
        user.main,
        '    if arguments == ["hook"]:',
        '    assert "mcp" not in arguments\n    if arguments == ["hook"]:',
    )
    assert "server never started" in refusal().stderr
    assert user.statuses() == ["running"]


@pytest.mark.actionlint
@on_both
def test_the_workflow_carries_the_heartbeat(name, project, user):
    config = project.folder / f"{name}.build.yaml"
    text = config.read_text().replace("scheduler: builtin", "scheduler: github-actions")
    text = text.replace("sqlite:support.db", "secret:database")
    key = "OPENAI_API_KEY"
    if name == "opencode":
        key = "ANTHROPIC_API_KEY"
        text = text.replace("openai, model: gpt-6.1-terra", "anthropic, model: claude-sonnet-4-5")
        user.env["ANTHROPIC_BASE_URL"] = user.env["OPENAI_BASE_URL"]
    config.write_text(text + "secrets: {database: 'env:DATABASE'}\n")
    generate(project, user)
    [workflow] = (project.out / ".github/workflows").iterdir()
    lint(workflow)
    steps = yaml.safe_load(workflow.read_text())["jobs"]["heartbeat"]["steps"]
    [install] = [step for step in steps if step.get("run", "").startswith("npm install")]
    package, _, version = install["run"].split()[-1].rpartition("@")
    assert (
        json.loads((ROOT / "tests/host/package.json").read_text())["dependencies"][package]
        == version
    )
    steps.remove(install)
    user.model.script = resume
    del user.env["OPENAI_API_KEY"]

    with postgres_server() as new_database:
        secrets = {key: "dummy", "DATABASE": new_database()}
        run_job(steps, project.out, user.env, secrets)
        user.env |= secrets
        trace, sources = usage_of(user)
    assert (trace["status"], sources) == ("awaiting_approval", {"host"})
    assert trace["usage"]["tokens"] == 110 * len(user.model.requests)
