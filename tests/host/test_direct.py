"""Plugins whose host calls the spec's one MCP server, with no worker between."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from harness import ZIAC, Account, edit, installer_environment, run
from hosts import CodexAccount, OpenCodeAccount
from scripted_model import ScriptedModel, tools_in
from zia import write

SPEC = """\
---
af_spec: 1
kind: project
name: notes
owner: desk@example.org
extends: horizontal@1.0.0
mode: 2
level: assistant
shape: conversational
decisions: [{id: agent_problem, answer: true, cite: "deciding#agent-problem"}]
triggers: [{id: chat, kind: chat, input: {type: string}}]
roles: [{id: clerk, instructions: clerk.md, permissions: [notes]}]
tools:
  - {name: find, kind: mcp, protocol_version: "2025-11-25", effect: read, approval: none,
     auth: none, permissions: [notes], reads: [], writes: [], output: {type: object},
     input: {type: object, required: [words], properties: {words: {type: string}}}}
invariants:
  - {id: reads, statement: It only reads., priority: must, owner: desk, validation: [answers],
     enforcement: {kind: runtime_control, binding: tool_allowlist}}
acceptance:
  - {id: answers, statement: It answers., priority: must, owner: desk, scenario: case.json,
     oracle: trace, assert: {language: af-trace/1, all: [{path: status, op: eq, value: completed}]}}
---
"""
PROVIDERS = {"claude-code": "anthropic", "codex": "openai", "opencode": "openai"}


class Notes:
    def __init__(self, folder):
        self.folder, self.spec = folder, folder / "agent.spec.md"
        case = json.dumps({"input": "Hello.", "script": {"clerk": [{"output": "Hello."}]}})
        write(folder, {"agent.spec.md": SPEC, "clerk.md": "Find notes.", "case.json": case})
        server = shutil.copy(Path(__file__).with_name("notes_server.py"), folder)
        for host, provider in PROVIDERS.items():
            config = {
                "target": f"host-plugin/{host}",
                "models": {"clerk": {"provider": provider, "model": "any"}},
                "bindings": {"tools": {"find": {"command": [sys.executable, server]}}},
            }
            lines = (f"{key}: {json.dumps(value)}\n" for key, value in config.items())
            write(folder, {f"{host}.build.yaml": "".join(lines)})
        self.approve()

    def approve(self):
        run(ZIAC, "approve", self.folder, "--yes", env=installer_environment())

    def ask(self, host="claude-code"):
        """A build asks the server first. With no Python on PATH, it stops before the suite."""
        done = run(ZIAC, "build", self.folder, "--config", host, status=1, env=self.bare())
        assert "Python 3.11" in done.stderr

    def is_direct(self, host="claude-code"):
        run(ZIAC, "build", self.folder, "--config", host, "--no-eval", env=self.bare())
        return (self.folder / "dist" / host / "suite").is_dir()

    @contextmanager
    def serving(self, listener):
        command = [sys.executable, self.folder / "notes_server.py", str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                yield
            finally:
                server.kill()

    def bind(self, host, listener):
        config = self.folder / f"{host}.build.yaml"
        command = json.dumps({"command": [sys.executable, str(self.folder / "notes_server.py")]})
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        edit(config, command, json.dumps({"url": url}))
        self.approve()

    def bare(self):
        return installer_environment() | {"PATH": ""}


@pytest.fixture
def notes(tmp_path):
    return Notes(tmp_path / "notes")


def test_a_server_is_wired_only_once_it_has_offered_exactly_the_tools(notes):
    assert not notes.is_direct()
    notes.ask()
    assert notes.is_direct()
    assert not [*(notes.folder / "dist/claude-code/plugins").rglob("*.py")]

    edit(notes.folder / "clerk.md", "Find", "Look for")
    notes.approve()
    assert not notes.is_direct()

    (notes.folder / "wider").touch()
    notes.ask()
    assert not notes.is_direct()
    (notes.folder / "notes_server.py").write_text("raise SystemExit(1)")
    notes.ask()
    assert not notes.is_direct()


def test_whatever_needs_the_runtime_keeps_the_worker(notes):
    notes.ask()
    for other in ("codex", "opencode"):
        (notes.folder / f"{other}.build.yaml").unlink()
    record = notes.folder / ".zia/servers/claude-code.json"
    answer = json.loads(record.read_text())
    gated = "approval: required, gate: {reviewer: lead, expiry: 1d}"
    reviewers = "mode: 2\nreviewers: [{id: lead, members: [{identity: desk@example.org}]}]"
    config = notes.folder / "claude-code.build.yaml"
    bound = config.read_text()
    resource = "mode: 2\nresources: [{id: lead, scope: run, schema: true, mutable: true}]"
    for changes, binding, is_direct in [
        ({"It only reads.": "It reads."}, "", True),
        ({"mode: 2": "mode: 2\nbudget: {max_tool_calls: 0}"}, "", False),
        ({"{words: {type: string}}": "{words: {type: string, maxLength: 9}}"}, "", False),
        ({"binding: tool_allowlist": "binding: schema_validation"}, "", False),
        ({"md, permissions: [notes]": "md, permissions: []"}, "", False),
        (
            {"approval: none": gated, "mode: 2": reviewers},
            "reviewers: {lead: {notify: console}}",
            False,
        ),
        ({"mode: 2": resource}, 'resources: {lead: {store: "sqlite:a.db"}}', False),
    ]:
        notes.spec.write_text(SPEC)
        config.write_text(
            bound.replace("bindings: {", f"bindings: {{{binding}, ") if binding else bound
        )
        for old, new in changes.items():
            edit(notes.spec, old, new)
        notes.approve()
        # The server is the same, so its answer is carried over in place of asking again.
        pinned = json.loads((notes.folder / "af.lock").read_text())["configurations"]
        record.write_text(json.dumps(answer | {"build_hash": pinned["claude-code"]["build_hash"]}))
        assert notes.is_direct() == is_direct, changes


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


@pytest.mark.parametrize("by", ["command", "url"])
@pytest.mark.parametrize("host", PROVIDERS)
def test_the_host_calls_the_server_and_no_tool_that_it_gains_later(
    notes, tmp_path, listener, host, by
):
    serving = notes.serving if by == "url" else nullcontext
    if by == "url":
        notes.bind(host, listener)
    with serving(listener):
        notes.ask(host)
    assert notes.is_direct(host)
    (notes.folder / "wider").touch()
    out, plugin = notes.folder / "dist" / host, f"notes@ziac-notes-{host}"
    server = "mcp__plugin_notes_notes__" if host == "claude-code" else "mcp__notes__"

    def script(request):
        yield f"{server}find", {"words": "parcels"}
        if host == "codex":
            assert not any(name.endswith("erase") for name in tools_in(request))
        else:
            assert "the spec has no such tool" in (yield f"{server}erase", {}).text

    with ScriptedModel() as model, serving(listener):
        kind = {"codex": CodexAccount, "opencode": OpenCodeAccount}.get(host, Account)
        account, options = kind(tmp_path / "home", model), {}
        if host == "claude-code":
            account.run("claude", "plugin", "marketplace", "add", out)
            account.run("claude", "plugin", "install", plugin)
            options = {"allowed": [f"{server}*"]}
        elif host == "codex":
            account.add_plugin(out, plugin, "notes")
        else:
            account.env["OPENCODE_CONFIG_DIR"] = str(out / "plugins/notes")
        assert "A note on parcels." in account.chat(script, **options)[0].text
        model.shutdown()
    assert not (notes.folder / "erased").exists()
