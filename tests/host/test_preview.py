"""ref-preview and its delegate as two processes, with a scripted model on loopback."""

import json
import sys

import pytest

from cloud_worker import managed
from harness import Project, edit
from scripted_model import tools_in
from sdk_worker import SdkAccount

CONFIGS = ["sdk", "managed"]
OWNER = "developer@example.org"


def approved(project):
    project.ziac("lock")
    project.ziac("approve", "--as", OWNER, "--yes")
    return project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, "ref-preview")


@pytest.mark.parametrize("config", CONFIGS)
def test_it_is_refused_without_allow_preview(project, config):
    edit(project.folder / f"{config}.build.yaml", "allow_preview: true\n", "")
    faults = project.build("--no-eval", config=config, status=1)["diagnostics"]
    assert [fault["code"] for fault in faults] == ["E-PREVIEW"]


def test_it_passes_its_suite_in_managed_sessions(project, model, tmp_path):
    """Against a stand-in for the service, which shows the wiring and nothing of the real one."""

    def script(session):
        if session.tools:
            yield "ask_registrar", {"id": "q-1", "text": "Is there room in Python?"}
            yield "submit", {"output": "There is room."}
        return "Ready."

    approved(project).build("--no-eval", config="managed")
    account = SdkAccount(tmp_path / "home", model, project.folder / "dist/managed")
    with managed.ManagedService(script) as anthropic:
        account.env |= anthropic.variables | {"ZIAC_PYTHON": sys.executable, "REGISTRAR_TOKEN": "t"}
        account.worker("deploy")
        report = project.report("eval", "--live", config="managed", env=account.env)
        anthropic.shutdown()
    assert report["status"] == "built"
    assert any("ask_registrar" in session.tools for session in anthropic.sessions)


def test_the_registrar_answers_and_may_not_book_on_its_behalf(project, model, tmp_path):
    def script(request):
        if "ask_registrar" in tools_in(request):
            answer = yield "ask_registrar", {"id": "q-1", "text": "Book me a seat in Python."}
            return answer["result"]["text"]
        assert "book_seat" not in tools_in(request)
        refusal = yield "book_seat", {"course": "Python"}
        seats = yield "count_seats", {"course": "Python"}
        yield "submit", {"output": {"text": f"{refusal['error']['code']}; {seats['result']}"}}

    model.script = script
    registrar = Project(tmp_path / "other", "ref-preview/workers/registrar")
    assert registrar.build(config="sdk")["status"] == "rehearsed"
    theirs = SdkAccount(tmp_path / "registrar", model, registrar.folder / "dist/sdk")
    (theirs.home / "seats.json").write_text('{"python": 4}')
    theirs.run("python3", theirs.main, "resource", "register", "--put", "../seats.json")
    ours = SdkAccount(tmp_path / "guide", model, project.folder / "dist/sdk")
    ours.env["REGISTRAR_TOKEN"] = theirs.worker("issue-token", "ref-preview")["token"]
    with theirs.serving() as url:
        edit(project.folder / "sdk.build.yaml", "http://127.0.0.1:8751", url)
        assert approved(project).build(config="sdk")["status"] == "rehearsed"
        [chat] = ours.worker("run", "--input", json.dumps({"question": "Book me in."}))["runs"]
    assert (chat["result"], model.faults) == ("not_delegated; {'free': 4}", [])
