"""The awkward worker with every name, run on every target. Outside CI.

The model is scripted, and each preview's vendor is a stand-in.
"""

import json
import sys
from contextlib import contextmanager

import pytest

from awkward import IDS, LINE, PERSON, RECORD, TEXT, Awkward
from awkward_runs import assert_sent, browse, signed_in, through_the_server, with_its_own_tools
from cloud_worker import managed
from harness import Account, Project, edit, free_port, serving
from hosts import CodexAccount, OpenCodeAccount
from scripted_model import Result
from sdk_worker import SdkAccount
from terminal import confirm

pytestmark = pytest.mark.matrix
OWN = {"ZIAC_PYTHON": sys.executable, "SEND_KEY": "k" * 16}


def checked(tmp_path, config, account, **options):
    out = Awkward(tmp_path, IDS, configs=[config], **options).approve().build(config, "--no-eval")
    [account.main] = out.glob("**/worker/main.py")
    account.env |= OWN
    # The other targets have the same models and bound code as the first of these.
    if config in ("sdk", "managed"):
        assert account.worker("typecheck")["ok"]
    return out


def approve_and_assert_sent(account):
    status, shown = confirm(["python3", account.main, "approve"], "approve", account.env)
    assert status == 0, shown
    account.worker("heartbeat")
    assert_sent(account, IDS)


@contextmanager
def service(tmp_path, config, account):
    """Gives a way to call it as a host does."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp"
    checked(tmp_path, config, account, url=url)
    token = account.worker("issue-token", "host", "--for", "host")["token"]

    def call(tool, arguments):
        return Result(managed.call_mcp(url, token, tool.rpartition("__")[2], arguments)[0], False)

    with serving("python3", account.main, "serve", port=port, env=account.env):
        yield call


def play(script, call):
    result = None
    with pytest.raises(StopIteration):
        while True:
            result = call(*script.send(result))


def test_claude_code(tmp_path, model):
    account = Account(tmp_path / "home", model)
    plugin = checked(tmp_path, "local", account) / "plugins/class"
    account.run("claude", "plugin", "validate", "--strict", plugin)
    model.script = through_the_server
    allowed = ["--allowedTools", "mcp__plugin_class_worker__*"]
    account.run("claude", "-p", "Work.", "--plugin-dir", plugin, *allowed)
    assert model.faults == []
    approve_and_assert_sent(account)


def test_codex(tmp_path, model):
    account = CodexAccount(tmp_path / "home", model)
    account.add_plugin(checked(tmp_path, "codex", account), "class@ziac-class-codex", "class")
    account.chat(through_the_server)
    approve_and_assert_sent(account)


def test_opencode(tmp_path, model):
    account = OpenCodeAccount(tmp_path / "home", model)
    plugin = checked(tmp_path, "opencode", account) / "plugins/class"
    edit(account.settings, '{"model"', f'{{"plugin": [{json.dumps(str(plugin))}], "model"')
    account.chat(through_the_server)
    approve_and_assert_sent(account)


def test_the_agents_sdk(tmp_path, model):
    account, model.script = SdkAccount(tmp_path / "home", model), with_its_own_tools
    checked(tmp_path, "sdk", account)
    account.worker("run", "--input", json.dumps(RECORD))
    approve_and_assert_sent(account)


def test_managed_agents(tmp_path, model):
    def script(session):
        for tool in sorted(set(session.tools) - {"submit", "decline", "read_resource"}):
            yield tool, RECORD
        yield "submit", {"output": json.loads(session.prompt)["input"]}

    account = SdkAccount(tmp_path / "home", model)
    checked(tmp_path, "managed", account)
    with managed.ManagedService(script) as anthropic:
        account.env |= anthropic.variables
        account.worker("deploy")
        account.worker("run", "--input", json.dumps(RECORD))
        approve_and_assert_sent(account)
        anthropic.shutdown()


@pytest.mark.parametrize("config", ["cowork", "chatgpt-work", "routines", "workspace"])
def test_a_host_in_the_cloud_calls_the_service(tmp_path, model, config):
    account = SdkAccount(tmp_path / "home", model)
    with service(tmp_path, config, account) as call:
        play(through_the_server(None), call)
        approve_and_assert_sent(account)


def test_the_handover_and_its_picture(tmp_path, page):
    worker = Awkward(tmp_path, IDS[:2], configs=["sdk"]).approve()
    worker.build("sdk")
    worker.ziac("handover", "--out", "../handover")
    [report] = browse(page, (tmp_path / "handover/report.html").as_uri()).values()
    assert report.count(LINE) > 30
    browse(page, (tmp_path / "handover/graph.svg").as_uri())


def test_a_companys_pages(tmp_path, model, page):
    project, account = Project(tmp_path, "company").only("local"), Account(tmp_path / "home", model)
    charter, config = project.folder / "company.spec.md", project.folder / "local.build.yaml"
    text = charter.read_text().replace("developer@example.org", json.dumps(PERSON))
    for old, new in {
        "Keeps the catalog of its client's repository complete and true.": json.dumps(LINE),
        "title: Product": f"title: {json.dumps(LINE)}",
        "title: Catalog": f"title: {json.dumps(LINE)}",
        "title: Describe": f"title: {json.dumps(LINE)} #",
        "title: Fill": f"title: {json.dumps(LINE)} #",
        "brief: Add": f"brief: {json.dumps(TEXT)} #",
        "adds_only: true": f"adds_only: true\n      tests: [{json.dumps(LINE)}]",
        "lacking: [": f"lacking: [{json.dumps(LINE)}, ",
        "checks: [ziac check examples, ziac fmt --check examples]": "checks: []",
        "name: company": "name: class",
        **{"product": "items", "catalog-lead": "none", "chief": "class", "maintainers": "keys"},
        **{
            ": catalog,": ": items,",
            ": catalog\n": ": items\n",
            ": writer": ": items",
            "id: checker": "id: org",
        },
        **{"reviewer: checker": "reviewer: org", "id: examples": "id: import"},
    }.items():
        assert old in text, old
        text = text.replace(old, new)
    charter.write_text(text)
    edit(config, "maintainers", "keys")
    project.ziac("approve", "--as", PERSON, "--yes")
    project.build("--no-eval")
    client = Awkward(tmp_path / "client/examples", IDS[:2], configs=[]).folder.parents[1]
    edit(client / "examples/w/agent.spec.md", '"manifest"', '"x-manifest"')
    account.main = project.out / "worker/main.py"
    account.env |= OWN | {"ZIAC_REPOSITORY": str(client)}
    account.run("git", "init", "--quiet", client)
    account.worker("tick")
    with SdkAccount.serving(account) as url:
        signed_in(page, account, url)
        seen = browse(page, f"{url}/inbox/")
    kinds = {kind for it, text in seen.items() if LINE in text for kind in it.split("/")}
    assert kinds >= {"department", "team", "employee", "project", "task"}
