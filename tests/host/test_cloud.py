"""ref-core on the cloud targets. Each vendor's service is a stand-in, so none is qualified here."""

import io
import json
import os
import re
import zipfile
from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
import yaml

from cloud_worker import HOST_TOKEN, CloudWorker, managed, managed_script, triggers
from harness import Account, edit, run, tree
from hosts import CodexAccount
from scripts import CASE, ask, draft, work_or_grade
from workflows import lint, run_job

CONFIGS = ["managed", "cowork", "chatgpt-work", "workspace"]


@pytest.fixture
def anthropic():
    with managed.ManagedService(managed_script) as service:
        yield service
        service.shutdown()


def add(path, text):
    path.write_text(path.read_text() + text)


def test_managed_deploys_once_passes_the_suite_and_a_changed_api_fails_it(tmp_path, anthropic):
    worker = CloudWorker(tmp_path, "managed").build().set_up()
    worker.env |= anthropic.variables
    assert worker("deploy")["changed"] and not worker("drift")["changed"]
    [schedule] = anthropic.live("deployments")
    assert schedule["schedule"] == {
        "type": "cron",
        "expression": "0 * * * *",
        "timezone": "Asia/Karachi",
    }
    with worker.serving():
        report = worker("qualify")
    names = ["credentials", "definitions", "session", "schedule heartbeat", "suite"]
    assert (report["status"], [it["name"] for it in report["checks"]]) == ("stand_in", names)
    assert sum("submit" in session.tools for session in anthropic.sessions) >= 6

    for old, new, said in (
        ('"always_allow"', '"always_permit"', "definitions: .* no longer answers"),
        ('"input_tokens"', '"prompt_tokens"', "session: .* no longer answers .*input_tokens"),
    ):
        anthropic.spoil = lambda text, old=old, new=new: text.replace(old, new)
        assert re.match(said, worker.failure())


def test_the_deployment_is_checked_against_the_sdks_types(tmp_path):
    """With a vault's tool, which is also the only use of a vault that builds."""
    worker = CloudWorker(tmp_path, "managed")
    add(worker.settings, "secrets: {crm: 'vault:vlt_1', typo: 'vault:crm'}\n")
    sender = '{function: "src/destination.py:send_reply"'
    edit(worker.settings, sender, f"{sender}, secrets: [crm]")
    assert worker.refusals() == ["secrets.crm", "secrets.typo"]

    edit(worker.settings, ", typo: 'vault:crm'", "")
    edit(worker.settings, sender, '{url: "http://127.0.0.1:9/mcp"')
    vertical = worker.project.examples / "education-support/agent.spec.md"
    edit(
        vertical,
        "  - name: send_reply\n",
        "  - name: send_reply\n    kind: mcp\n    protocol_version: '2025-11-25'\n",
    )
    deployment = worker.build().set_up().out / "worker/deployment.py"
    assert '"crm": "vlt_1"' in deployment.read_text()
    spoiled = deployment.read_text().replace("always_ask", "never_ask")
    deployment.with_name("spoiled.py").write_text(spoiled)
    worker.env["PATH"] = os.environ["PATH"]
    assert {each["file"] for each in worker("typecheck", status=1)["errors"]} == {"spoiled.py"}


def test_a_workspace_agent_passes_the_suite_by_calling_the_service_back(tmp_path, model):
    worker, model.script = CloudWorker(tmp_path, "workspace").build().set_up(), work_or_grade
    session = worker.triggered_session(token := worker.token("agent"))
    with triggers.TriggerService("workspace", session) as chatgpt:
        worker.env |= chatgpt.variables | {HOST_TOKEN: token}
        worker.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{model.url}/v1"}
        with worker.serving():
            assert worker("eval", "--live", "--max-cost", "none")["status"] == "passed"
            assert sum("task" in message for message in chatgpt.started.values()) >= 6
            assert worker("qualify")["status"] == "stand_in"
            chatgpt.session = lambda message: None
            assert "accepted the trigger, and never called" in worker.failure("--wait", "0")
        chatgpt.shutdown()


def test_a_routine_is_qualified_by_its_call_back(tmp_path):
    worker = CloudWorker(tmp_path, "routines").build().set_up()
    session = worker.triggered_session(token := worker.token("routine"))
    with triggers.TriggerService("routine", session) as anthropic:
        with worker.serving():
            worker.env |= anthropic.variables | {HOST_TOKEN: token}
            assert worker("qualify")["status"] == "stand_in"
        assert [list(message) for message in anthropic.started.values()] == [["challenge"]]
        anthropic.shutdown()


def test_what_a_host_cannot_keep_is_refused(tmp_path):
    worker = CloudWorker(tmp_path, "workspace")
    edit(worker.project.spec, "budget:\n", "budget:\n  max_tokens: 9000\n  max_cost: 1 USD\n")
    edit(worker.settings, "bindings:\n", "bindings:\n  controls: {approval_gate: hook}\n")
    refused = ["bindings.controls.approval_gate", "budget.max_cost", "budget.max_tokens"]
    assert worker.refusals() == refused
    # This host's service has a model of its own, which is metered.
    edit(worker.settings, "chatgpt-workspace-agent", "host-plugin/chatgpt-work")
    assert worker.refusals() == refused[:1]
    edit(worker.settings, "  controls: {approval_gate: hook}\n", "")
    assert "does\nevery agent task itself" in (worker.build().out / "README.md").read_text()

    (worker.project.folder / "extra/bin").mkdir(parents=True)
    (worker.project.folder / "extra/bin/tool").write_text("#!/bin/sh\n")
    add(worker.settings, "overlay: extra\n")
    assert worker.refusals() == ["overlay"]


def unpacked(worker):
    """The package, which holds no code or data, and whose bytes say nothing of when it was made."""
    data = (worker.out / "ref-core.zip").read_bytes()
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        assert {each.date_time for each in package.infolist()} == {(1980, 1, 1, 0, 0, 0)}
        assert package.namelist() == sorted(package.namelist())
        package.extractall(folder := worker.home / "unpacked")
    assert tree(folder) == tree(worker.out / "plugin")
    assert {path.suffix for path in folder.rglob("*.*") if path.is_file()} <= {
        ".md",
        ".json",
        ".svg",
    }
    for skill in (folder / "skills").iterdir():
        run("agentskills", "validate", skill)
    return folder


def test_coworks_package_is_valid_and_does_nothing_without_its_service(tmp_path, model):
    """Claude Code stands in for Cowork, as they load the same packages."""
    worker = CloudWorker(tmp_path, "cowork").build()
    account, plugin = Account(tmp_path / "account", model), unpacked(worker)
    account.run("claude", "plugin", "validate", "--strict", plugin)
    assert "| `heartbeat` | hourly, at minute 0 |" in (worker.out / "SCHEDULED-TASK.md").read_text()

    def tries(request):
        assert (yield next(ask(request))).failed
        yield "Skill", {"skill": "ref-core:work"}

    model.script = tries
    account.run(
        "claude", "-p", "Answer the case.", "--plugin-dir", plugin, "--allowedTools", "Skill"
    )
    assert model.faults == [] and "is not connected, so this was not done" in str(
        model.requests[-1]
    )
    worker.env[HOST_TOKEN] = "dummy"
    assert re.match("service: .* cannot be reached", worker.failure())
    [contract] = worker.out.rglob("contract.json")
    callback = json.loads(contract.read_text())["profile"]["callback"]
    assert re.fullmatch(callback, "https://claude.ai/api/mcp/auth_callback")
    assert not re.fullmatch(callback, "https://claude-ai/api/mcp/auth_callback")


def test_chatgpt_works_package_keeps_the_rules_and_its_task_carries_the_schedule(tmp_path, model):
    """Codex stands in for ChatGPT, as they load the same packages."""
    worker = CloudWorker(tmp_path, "chatgpt-work").build().set_up()
    plugin = unpacked(worker)
    manifest = json.loads((plugin / "plugin.json").read_text())
    interface = manifest["extensions"]["com.openai"]["interface"]
    assert set(manifest) == {"$schema", "name", "version", "description", "author", "extensions"}
    longest = {
        "displayName": 30,
        "shortDescription": 30,
        "longDescription": 4000,
        "developerName": 80,
    }
    assert all(0 < len(interface[name]) <= most for name, most in longest.items())
    assert (plugin / interface["logo"]).is_file()
    servers = json.loads((plugin / "mcp.json").read_text())["mcpServers"]
    assert servers == {"worker": {"type": "streamable-http", "url": worker.url}}

    listed = {"name": "ref-core", "source": {"source": "local", "path": "./unpacked"}}
    (worker.home / ".agents/plugins").mkdir(parents=True)
    marketplace = json.dumps({"name": "uploads", "plugins": [listed]})
    (worker.home / ".agents/plugins/marketplace.json").write_text(marketplace)
    codex = CodexAccount(tmp_path / "account", model)
    codex.add_plugin(worker.home, "ref-core@uploads")
    codex.chat(lambda request: iter(()), "Say what you can do.")
    assert "ref-core:work" in json.dumps(model.requests[-1])

    worker.env[HOST_TOKEN], person = worker.token("qualify"), worker.token("amina")
    with worker.serving():
        assert worker.call(worker.env[HOST_TOKEN], "heartbeat")["started"] > 0
        assert worker.failure().startswith("scheduled task: chatgpt.com has not called")
        bearer = linked(worker, person)
        assert worker.call(bearer, "heartbeat")["started"] == 0
        task = worker.call(bearer, "start_run", input=CASE | {"id": "new"})["task"]
        answer = worker.call(bearer, "submit", token=task["token"], output=draft(task))
        assert answer["runs"][0]["status"] == "awaiting_approval"
        assert worker("qualify")["status"] == "stand_in"


def linked(worker, token):
    """The redirect is read, and not followed."""
    asked = {"response_type": "code", "redirect_uri": "https://chatgpt.com/connector/oauth/1"}
    asked["code_challenge"] = urlsafe_b64encode(sha256(b"v" * 43).digest()).decode().rstrip("=")
    asked["code_challenge_method"] = "S256"
    with httpx2.Client(trust_env=False) as web:
        page = web.post(f"{worker.url}/authorize", params=asked, data={"token": token})
        grant = dict(parse_qsl(urlsplit(page.headers["Location"]).query))
        grant["code_verifier"] = "v" * 43
        grant["grant_type"] = "authorization_code"
        return web.post(f"{worker.url}/token", data=grant).json()["access_token"]


@pytest.mark.actionlint
@pytest.mark.parametrize("config", [*CONFIGS, "routines"])
def test_the_nightly_workflow_is_valid_and_fails_without_credentials(tmp_path, config):
    worker = CloudWorker(tmp_path, config).build()
    [path] = worker.out.glob(".github/workflows/*-qualify.yml")
    lint(path)
    steps = yaml.safe_load(path.read_text())["jobs"]["qualify"]["steps"]
    assert not any("if" in step or "continue-on-error" in step for step in steps)
    empty, env = dict.fromkeys(steps[-1]["env"], ""), worker.env | {"PATH": os.environ["PATH"]}
    log = run_job(steps[-1:], worker.out, env, empty, status=1)
    assert "Not qualified" in log and any(f"set {name}" in log for name in empty)
