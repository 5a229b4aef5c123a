"""`ziac mcp`, as a host meets it."""

import json
import os
import subprocess
import time

import pytest

from harness import edit, installer_environment, tree
from zia import VERSIONS, Client, example, write

READERS = ["check", "diff", "explain", "get_spec", "list_spec_versions", "resolve"]
READERS += ["resolve_citation", "targets", "why"]
WRITERS = ["build", "decide", "eval", "handover"]


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "work/refunds", example())


@pytest.fixture
def client(folder):
    with Client(folder.parent) as client:
        yield client


@pytest.mark.parametrize("version", VERSIONS)
def test_each_protocol_version_has_the_tools_and_sees_an_edit(folder, version):
    with Client(folder, version) as client:
        tools = client.ask("tools/list")["result"]["tools"]
        hints = {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in tools}
        assert hints == dict.fromkeys(READERS, True) | dict.fromkeys(WRITERS, False)
        assert "error" in client.ask("tools/call", name="approve", arguments={})

        assert client.call("check") == {"status": "clean"}
        edit(folder / "agent.spec.md", "overlap: allow", "overlap: Allow")
        [fault] = client.call("check")["diagnostics"]
        assert (fault["code"], fault["place"]) == ("E-SCHEDULE", "agent.spec.md:21:14")
        assert "Allow" in fault["cause"] and fault["action"] == "write `allow`"
        edits = [{"from": fault["place"], "to": "21:19", "text": "allow"}]
        assert fault["fix"] == {"safe": True, "edits": edits}
        write(folder, example())
        assert client.call("check") == {"status": "clean"}


def test_the_readers_answer_and_write_nothing(client, folder):
    before, at = tree(folder.parent), {"path": "refunds"}
    assert client.call("explain", name="budget-raised")["rules"][0]["example"]
    assert "example" not in client.call("explain", name="E-SCHEMA")["rules"][0]
    assert client.call("resolve", **at)["outline"]["tools"] == ["pay_refund"]
    assert client.call("resolve", field="tools[pay_refund].approval", **at)["value"] == "required"
    assert client.call("why", field="budget.max_tool_calls", **at)["fields"][0]["value"] == 5
    assert "host-plugin/codex" in json.dumps(client.call("targets", **at))
    assert "horizontal@1.0.0" in json.dumps(client.call("list_spec_versions"))
    assert "agent-problem" in json.dumps(client.call("get_spec", version="horizontal@1.0.0"))
    assert "error" not in client.call("resolve_citation", anchor="deciding#agent-problem")
    assert "error" in client.call("get_spec", version="horizontal@9.0.0")
    assert tree(folder.parent) == before


def test_a_wrong_call_names_the_next_step(client):
    for tool, arguments, cause in [
        ("check", {"folder": "refunds"}, "no argument `folder`"),
        ("check", {"path": 1.5}, "invalid type"),
        ("check", {"path": "nowhere"}, "does not exist"),
        ("why", {"path": "refunds"}, "`field` is missing"),
        ("explain", {"name": "--help"}, "no code or rule"),
        ("build", {"path": "refunds", "live": True}, "no argument `live`"),
        ("build", {"path": "refunds", "config": "--out=/tmp"}, "has no `--out"),
    ]:
        error = client.call(tool, **arguments)["error"]
        assert cause in error["message"] and error["action"]


def test_many_faults_give_a_short_result(client, folder):
    unknown = "".join(f"field_{number}: 1\n" for number in range(500))
    edit(folder / "agent.spec.md", "mode: 2\n", f"mode: 2\n{unknown}")
    result = client.call("check")
    assert (len(result["diagnostics"]), result["more_diagnostics"]) == (25, 475)
    write(folder, example())
    edit(folder / "agent.spec.md", "mode: 2\n", f"mode: 2\nsettings: {{all: {[*range(9000)]}}}\n")
    result = client.call("resolve", path="refunds", field="settings")
    assert result["truncated"] and len(json.dumps(result)) < 1000


def test_no_tool_leaves_the_folder(client, folder, tmp_path):
    other = write(tmp_path / "other", example())
    (folder.parent / "door").symlink_to(other)
    (folder.parent / "trap").symlink_to(tmp_path / "unmade")
    before = tree(other)
    needs = {"why": {"field": "budget"}, "get_spec": {"version": "horizontal@1.0.0"}}
    needs["resolve_citation"] = {"anchor": "deciding#agent-problem"}
    for tool in {*READERS, *WRITERS} - {"explain"}:
        for path in ["../other", str(other), "door", "new/../../other", "door/../other", "trap"]:
            error = client.call(tool, path=path, **needs.get(tool, {}))["error"]
            assert "leads outside" in error["message"], (tool, path)

    for name in ["dist", ".zia", "af.lock", "ci.build.yaml"]:
        (folder / name).symlink_to(other / "local.build.yaml" if "." in name[1:] else other)
        assert f"refunds/{name}" in client.call("build", path="refunds")["error"]["message"]
        if name == "ci.build.yaml":
            [fault] = client.call("check")["diagnostics"]
            assert "leads outside" in fault["cause"]
        (folder / name).unlink()
    assert tree(other) == before and not (tmp_path / "unmade").exists()


def test_a_parent_is_read_and_never_written(project):
    with Client(project.folder) as client:
        assert client.call("check", path="../education-support") == {"status": "clean"}
        assert "error" in client.call("build", path="../education-support")
        assert "error" in client.call("check", path="../month-end")


def test_a_customers_project_reaches_its_reviewer_with_no_shell(project):
    edit(project.spec, "max_tool_calls: 10", "max_tool_calls: 9")
    approvals = tree(project.folder / ".zia/approvals")
    with Client(project.folder) as client:
        build = {"config": "local", "no_eval": True}
        waiting = client.call("build", **build)
        assert waiting["status"] == "awaiting_approval"
        assert waiting["command_for_the_person"] == f"ziac approve {project.folder}"
        assert tree(project.folder / ".zia/approvals") == approvals
        assert "tightened" in json.dumps(client.call("diff")["changes"])

        project.ziac("approve", "--as", "support-lead@example.org", "--yes")
        assert client.call("build", **build) == {"status": "generated", "out": "dist/local"}

        edit(project.folder / "fixtures/rejected.json", '"reject"', '"approve"')
        refused = client.call("build", **build)
        assert (refused["status"], refused["diagnostics"][0]["code"]) == ("not_built", "E-FIXTURE")


def test_long_work_reports_progress_and_stops_when_cancelled(project, tmp_path):
    """The `python3` on this PATH never finishes the worker's setup."""
    mark = tmp_path / "pid"
    write(tmp_path, {"bin/python3": f'#!/bin/sh\n[ "$1" = -I ] && exit\necho $$ >{mark}\nsleep 60'})
    (tmp_path / "bin/python3").chmod(0o755)
    env = installer_environment() | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    with Client(project.folder, env=env) as client:
        asked = client.start("tools/call", name="build", arguments={"config": "local"})
        counts = []
        while "[2/4]" not in (notice := client.receive()["params"])["message"]:
            counts.append(notice["progress"])
        assert counts == sorted(set(counts)) and notice["progressToken"] == asked
        wait_until(lambda: mark.exists() and mark.read_text())
        assert client.call("check") == {"status": "clean"}

        client.send(method="notifications/cancelled", params={"requestId": asked})
        wait_until(lambda: has_ended(mark.read_text().strip()))
        assert client.call("build", config="local", no_eval=True)["status"] == "generated"


def has_ended(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", process], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)
