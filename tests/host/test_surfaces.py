"""Thin plugins: a surface of a worker that drives its own model, and a plugin of a service."""

import json

from cloud_worker import HOST_TOKEN, CloudWorker
from harness import PLUGIN, Account, Project, edit, run, tree
from hosts import CodexAccount, OpenCodeAccount
from scripted_model import ScriptedModel, text_of, tools_in
from scripts import CASE, ask, call, submit, work_or_grade

SERVICE = "service_url: https://ref-core.example.org/mcp\n"
SURFACES = "surfaces: [host-plugin/claude-code, host-plugin/codex]\n"


def served(folder, config, more=""):
    worker = CloudWorker(folder, config, SERVICE + more)
    # So that the service starts no run by itself.
    edit(worker.settings, "scheduler: builtin", "scheduler: github-actions")
    return worker.build().set_up()


def test_a_surface_on_each_host_reaches_the_worker_and_does_none_of_its_work(tmp_path, model):
    worker, model.script = served(tmp_path, "sdk", SURFACES), work_or_grade
    worker.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{model.url}/v1"}
    out = worker.out / "surfaces"
    assert all(name.endswith((".md", ".json")) for name in tree(out))
    assert not any(b"You draft a reply" in text for text in tree(out).values())
    for skill in (out / PLUGIN / "skills").iterdir():
        run("agentskills", "validate", skill)
    assert "Anthropic, which provides Claude Code" in (worker.out / "DATA-HANDLING.md").read_text()

    with ScriptedModel() as theirs, worker.serving():
        claude = Account(tmp_path / "claude", theirs)
        claude.run("claude", "plugin", "validate", "--strict", out / PLUGIN)
        claude.run("claude", "plugin", "marketplace", "add", out)
        claude.run("claude", "plugin", "install", "ref-core@ziac-ref-core-sdk")
        codex = CodexAccount(tmp_path / "codex", theirs)
        codex.add_plugin(out, "ref-core@ziac-ref-core-sdk")
        for name, host in {"claude": claude, "codex": codex}.items():

            def request_and_overstep(request, name=name):
                assert "ref-core:work" in json.dumps(request)
                yield call("start_run", input=CASE | {"id": name})
                yield call("approve")

            host.env[HOST_TOKEN] = worker.token(name)
            started, _ = host.chat(request_and_overstep)
            [waiting] = started["runs"][0]["waiting"]
            assert started["task"] is None and waiting["reviewer"] == "support-lead"
        assert not any(tool.endswith("submit") for tool in tools_in(theirs.requests[-1]))
        theirs.shutdown()
    assert [each["status"] for each in worker("runs")["runs"]] == ["awaiting_approval"] * 2
    assert [request["model"] for request in model.requests] == ["gpt-6.1-terra"] * 2


def test_a_surface_needs_a_service_and_an_allowed_provider(tmp_path):
    project = Project(tmp_path).only("sdk")
    edit(project.folder / "sdk.build.yaml", "\nmodels:\n", f"\n{SURFACES}models:\n")
    project.approve()
    [fault] = project.build("--no-eval", config="sdk", status=1)["diagnostics"]
    assert (fault["code"], fault["field"]) == ("E-CAP", "surfaces")
    edit(project.spec, "\nbudget:\n", "\nallowed_providers: [openai]\nbudget:\n")
    checked = json.loads(project.ziac("check", "--format", "json", status=1).stdout)
    assert "E-PROVIDER" in {each["code"] for each in checked["diagnostics"]}


def thin_plugin(folder, name, user):
    worker = served(folder, name)
    assert not [path for path in tree(worker.out / PLUGIN) if path.endswith(".py")]
    user.install(worker.out)
    user.env[HOST_TOKEN] = worker.token("person")
    return worker


def test_codex_carries_a_services_task_itself(tmp_path, model):
    user = CodexAccount(tmp_path / "user", model)
    with thin_plugin(tmp_path, "codex", user).serving():
        _, submitted = user.chat(ask)
    assert submitted["runs"][0]["status"] == "awaiting_approval"


def test_opencode_hands_a_services_task_to_an_agent_with_only_its_tools(tmp_path, model):
    def delegate(request):
        if request["model"] == "gpt-6.1-terra":
            system, asked = (text_of(it["content"]) for it in request["input"][:2])
            assert "You draft a reply" in system
            yield submit(json.loads(asked))
            return
        assert "`ref-core-ROLE`" in (yield "skill", {"name": "ref-core-work"}).text
        task = (yield call("start_run", input=CASE))["task"]
        brief = {"description": "Draft", "prompt": json.dumps(task)}
        yield "task", {**brief, "subagent_type": "ref-core-adviser"}

    user = OpenCodeAccount(tmp_path / "user", model)
    worker = thin_plugin(tmp_path, "opencode", user)
    with worker.serving():
        user.chat(delegate)
    assert [each["status"] for each in worker("runs")["runs"]] == ["awaiting_approval"]
    offered = {it["model"]: tools_in(it) for it in model.requests}["gpt-6.1-terra"]
    assert len(offered) == 6 and all(tool.startswith("ref-core_") for tool in offered)
