"""A worker that is built with event triggers and a `service_url`, on the pinned Claude Code."""

import json
import time
import urllib.request

import pytest
import yaml

from harness import PLUGIN, edit, free_port, serving, tree
from scripts import CASE, ask, resume
from workflows import lint, run_job


def add_triggers(project, **bindings):
    """Each is named `KIND` or `KIND_MORE`."""
    shared = "input: 'education-support:schemas/support.json#/$defs/Case'"
    shared += ", source: the school's site, dedup_key: id, overlap: allow"
    triggers = (f"  - {{id: {id}, kind: {id.split('_')[0]}, {shared}}}\n" for id in bindings)
    edit(project.spec, "\ntriggers:\n", f"\ntriggers:\n{''.join(triggers)}")
    project.only("local")
    bound = "".join(f"    {id}: {binding}\n" for id, binding in bindings.items())
    edit(project.folder / "local.build.yaml", "  triggers:\n", f"  triggers:\n{bound}")


def configure(project, text):
    with (project.folder / "local.build.yaml").open("a") as config:
        config.write(text)
    project.approve()


def until(look, wanted):
    deadline = time.monotonic() + 120
    while (seen := look()) != wanted:
        assert time.monotonic() < deadline, f"still {seen!r}, not {wanted!r}"
        time.sleep(0.2)


def test_an_address_that_cannot_be_served_is_refused_by_field(project):
    add_triggers(
        project,
        api="{endpoint: /cases}",
        api_again="{endpoint: /cases}",
        api_keyed="{endpoint: /keyed, secrets: [signing]}",
        api_open="{endpoint: '/cases/{id}'}",
        mcp="{endpoint: get_status}",
        mcp_path="{endpoint: /start}",
        webhook="{endpoint: /inbox/mail}",
        webhook_mcp="{endpoint: /mcp}",
    )
    configure(project, "service_url: http://worker.example.org/mcp\nsecrets: {signing: 'env:S'}\n")
    faults = project.build("--no-eval", status=1)["diagnostics"]
    assert {fault["code"] for fault in faults} == {"E-CAP"}
    refused = ("api_again", "api_open", "mcp", "mcp_path", "webhook", "webhook_mcp")
    assert {fault["field"].removeprefix("bindings.triggers.") for fault in faults} == {
        "service_url",
        "api_keyed.secrets",
        *(f"{id}.endpoint" for id in refused),
    }


@pytest.mark.actionlint
def test_the_plugin_a_caller_and_a_workflow_all_reach_the_service(project, account):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    add_triggers(
        project,
        api="{endpoint: /cases}",
        mcp="{endpoint: answer_case}",
        webhook="{endpoint: /hooks/mail, secrets: [signing]}",
    )
    edit(project.folder / "local.build.yaml", "scheduler: builtin", "scheduler: github-actions")
    configure(project, f"service_url: {url}/mcp\nsecrets: {{signing: 'env:SIGNING'}}\n")
    assert project.build()["status"] == "rehearsed"
    assert not [name for name in tree(project.out / PLUGIN) if name.endswith(".py")]
    assert "POST /hooks/mail" in (project.out / "README.md").read_text()
    account.run("claude", "plugin", "validate", "--strict", project.out / PLUGIN)
    [workflow] = (project.out / ".github/workflows").iterdir()
    lint(workflow)
    account.install(project.out)
    account.main = project.out / "service/worker/main.py"
    account.env["SIGNING"] = "a secret that is long enough"
    host, caller, scheduler = (
        account.worker("issue-token", kind, "--for", kind)["token"]
        for kind in ("host", "caller", "scheduler")
    )

    def request(path, body=None):
        data, headers = body and json.dumps(body).encode(), {"Authorization": f"Bearer {caller}"}
        with urllib.request.urlopen(urllib.request.Request(url + path, data, headers)) as answer:
            return json.load(answer)

    with serving("python3", account.main, "serve", port=port, env=account.env):
        account.env["ZIAC_REF_CORE_HOST_TOKEN"] = host
        started, submitted = account.chat(ask)
        assert started["task"]["role"] == "adviser"
        assert submitted["runs"][0]["status"] == "awaiting_approval"
        account.approve()
        until(lambda: len(account.sent()), 1)

        # No session is open now, so the service starts the host itself.
        account.model.script = resume
        operation = request("/cases", CASE | {"id": "case-2"})["operation_id"]
        until(lambda: request(f"/operations/{operation}")["status"], "awaiting_approval")

        steps = yaml.safe_load(workflow.read_text())["jobs"]["heartbeat"]["steps"]
        secret = "ZIAC_REF_CORE_SCHEDULER_TOKEN"
        run_job(steps, account.home, account.env, {secret: caller}, status=22)
        logs = [run_job(steps, account.home, account.env, {secret: scheduler}) for _ in range(2)]
        assert [json.loads(log)["started"] for log in logs] == [1, 0]
    assert len(account.sent()) == 1 and account.model.faults == []
