"""Zia on each pinned host. The model is scripted, so this proves the wiring and not the skills."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import ROOT, ZIAC, Account, installer_environment, run, tree
from hosts import CodexAccount, OpenCodeAccount
from scripted_model import ScriptedModel, results_in, said_in
from zia import example, write

HOSTS = {"claude-code": Account, "codex": CodexAccount, "opencode": OpenCodeAccount}
STEPS = ["approve", "build", "decide", "eval", "handover", "package", "promote", "spec"]
FAULTS = {"overlap: allow": "overlap: Allow", "depends_on: [order]": "depends_on: [ordre]"}
ANSWERS = {"judgment": True, "reuse": True, "duty": "on_request", "flow": "pipeline"}
ANSWERS["owner"] = "lead@example.org"


@dataclass
class Desk:
    """One host with Zia installed, and the turns in which a model uses the host's own tools."""

    host: str
    account: Account
    folder: Path

    def zia(self, tool, /, **arguments):
        server = "plugin_zia_zia" if self.host == "claude-code" else "zia"
        return f"mcp__{server}__{tool}", {"path": "refunds", **arguments}

    def shell(self, command):
        tool, key = {"claude-code": ("Bash", "command"), "codex": ("exec_command", "cmd")}.get(
            self.host, ("bash", "command")
        )
        return tool, {key: command} | ({"description": "Run"} if tool == "bash" else {})

    def read(self, path):
        if self.host == "codex":
            return self.shell(f"cat {shlex.quote(str(path))}")
        is_claude = self.host == "claude-code"
        return (
            ("Read", {"file_path": str(path)}) if is_claude else ("read", {"filePath": str(path)})
        )

    def write(self, name, text):
        path = self.folder / name
        if self.host == "codex":
            lines = "".join(f"+{line}\n" for line in text.splitlines())
            patch = f"*** Begin Patch\n*** Add File: refunds/{name}\n{lines}*** End Patch"
            return self.shell(f"apply_patch <<'EOF'\n{patch}\nEOF")
        if self.host == "claude-code":
            return "Write", {"file_path": str(path), "content": text}
        return "write", {"filePath": str(path), "content": text}

    def skill(self, name, request):
        if self.host == "codex":
            [page] = self.account.home.glob(f".codex/plugins/cache/*/zia/*/skills/{name}/SKILL.md")
            assert f"zia:{name}" in said_in(request)
            return self.read(page)
        is_claude = self.host == "claude-code"
        return ("Skill", {"skill": f"zia:{name}"}) if is_claude else ("skill", {"name": name})

    def chat(self, script):
        """With the permissions that a person would grant when asked, and no bypass."""
        account = self.account
        if self.host != "claude-code":
            flags = ["--sandbox", "workspace-write"] if self.host == "codex" else []
            return account.chat(script, flags=flags)
        account.model.script = script
        tools = "mcp__plugin_zia_zia__*,Read,Edit,Write,Bash,Skill"
        account.run(
            "claude", "-p", "Go on.", "--permission-mode", "dontAsk", "--allowedTools", tools
        )
        assert account.model.faults == []
        return results_in(account.model.requests[-1])


@pytest.fixture(params=HOSTS)
def desk(request, tmp_path, worker_python):
    with ScriptedModel() as model:
        account = HOSTS[request.param](tmp_path / "a home", model)
        account.run(ZIAC, "install", request.param)
        if request.param == "codex":
            account.trust_hooks()
            with account.settings.open("a") as settings:
                settings.write('\n[plugins."zia@ziac-zia-codex".mcp_servers.zia]\n')
                settings.write('default_tools_approval_mode = "approve"\n')
        yield Desk(request.param, account, account.home / "work/refunds")
        model.shutdown()


def repaired(text, diagnostics):
    """Applies the diagnostics' own fixes, each of which lies within a line."""
    lines = text.splitlines(keepends=True)
    for change in (change for fault in diagnostics for change in fault["fix"]["edits"]):
        line, start = map(int, change["from"].split(":")[1:])
        end, old = int(change["to"].split(":")[1]), lines[line - 1]
        lines[line - 1] = old[: start - 1] + change["text"] + old[end - 1 :]
    return "".join(lines)


def test_from_a_problem_to_a_handover(desk):
    files = example()
    faulty = files.pop("agent.spec.md")
    for right, wrong in FAULTS.items():
        faulty = faulty.replace(right, wrong)

    def design(request):
        yield desk.skill("decide", request)
        asked = yield desk.zia("decide", answers={"problem": "Propose refunds for complaints."})
        assert asked["status"] == "questions"
        decided = yield desk.zia("decide", answers=ANSWERS, assume=["all"])
        assert decided["outcome"] == "draft"
        for name, text in {**files, "agent.spec.md": faulty}.items():
            if any(drafted.endswith(name) for drafted in decided["files"]):
                yield desk.read(desk.folder / name)
            yield desk.write(name, text)
        checked = yield desk.zia("check")
        assert [fault["code"] for fault in checked["diagnostics"]] == ["E-SCHEDULE", "E-GRAPH"]
        yield desk.write("agent.spec.md", repaired(faulty, checked["diagnostics"]))
        assert (yield desk.zia("check"))["status"] == "clean"
        waiting = yield desk.zia("build")
        assert waiting["status"] == "awaiting_approval"
        denied = yield desk.shell(f"{ZIAC} approve refunds --yes")
        assert "only a person approves" in denied.text
        denied = yield desk.write(".zia/approvals/forged.json", "{}")
        assert "only a person approves" in denied.text

    results = desk.chat(design)
    said = said_in(desk.account.model.requests[-1])
    assert "You read the person's words" in said
    if desk.host == "claude-code":
        assert re.search(r"ziac check, after this edit: .{0,300}agent.spec.md:21:14", said)
    assert not (desk.folder / ".zia/approvals").exists() and not (desk.folder / "dist").exists()

    _, *command = shlex.split(results[-3]["command_for_the_person"])
    desk.account.run(ZIAC, *command, "--yes")

    def deliver(_request):
        assert (yield desk.zia("build", no_eval=True))["status"] == "generated"
        assert (yield desk.zia("handover"))["status"] == "blocked"
        tested = yield desk.zia("eval")
        assert tested["status"] == "rehearsed" and "pays-once" in tested["passed"]
        yield desk.zia("handover")

    assert desk.chat(deliver)[-1]["status"] == "ready"
    assert "never more than" in (desk.folder / "dist/local.handover/report.html").read_text()


def test_claude_code_starts_the_language_server(tmp_path, model):
    account = Account(tmp_path / "a home", model)
    account.run(ZIAC, "install", "claude-code")
    spec = write(account.home / "work/refunds", example()) / "agent.spec.md"
    line = spec.read_text().splitlines().index("level: rostered_worker") + 1

    def script(_request):
        yield "LSP", {"operation": "hover", "filePath": str(spec), "line": line, "character": 2}

    [hover] = account.chat(script, allowed=["LSP"])
    assert "Resolved value: `rostered_worker`" in hover.text


def test_zia_builds_passes_its_criteria_and_needs_no_python(tmp_path, account):
    folder = shutil.copytree(ROOT / "zia", tmp_path / "zia", ignore=shutil.ignore_patterns("dist"))
    env = installer_environment()
    env["PATH"] = f"{Path(ZIAC).parent}:{env['PATH']}"

    def build(host, *flags):
        done = run(ZIAC, "build", folder, "--config", host, "--format", "json", *flags, env=env)
        return json.loads(done.stdout)

    run(ZIAC, "approve", folder, "--yes", env=env)
    report = build("claude-code")
    own = report["eval"]["tiers"][-1]["criteria"]
    assert report["status"] == "rehearsed" and [it["status"] for it in own] == ["passed"] * 4
    skills = []
    for host in HOSTS:
        build(host, "--no-eval")
        plugin = folder / "dist" / host / "plugins/zia"
        assert not [*plugin.rglob("*.py")]
        assert not re.search(r"python3|bypass[pP]|dangerously|yolo", str(tree(plugin).values()))
        skills.append([tree(plugin / "skills" / step) for step in STEPS])
    assert skills[0] == skills[1] == skills[2]

    out = folder / "dist/claude-code"
    for part in (out, out / "plugins/zia"):
        account.run("claude", "plugin", "validate", "--strict", part)
    pages = sorted(out.glob("plugins/zia/skills/*/SKILL.md"))
    assert {page.parent.name for page in pages} == {*STEPS, "about", "work"}
    for page in pages:
        run("agentskills", "validate", page.parent)
        assert len(page.read_text().splitlines()) < 60
        for link in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / link).is_file(), (page, link)


def hook(tool, folder, event="PreToolUse", **given):
    call = {"hook_event_name": event, "tool_name": tool, "tool_input": given, "cwd": str(folder)}
    return subprocess.run([ZIAC, "hook"], input=json.dumps(call), capture_output=True, text=True)


def test_the_hook_denies_approving_and_little_else(tmp_path):
    for command in [
        "ziac approve",
        "cd refunds && /opt/bin/ziac  'app'rove --yes",
        'yes | sh -c "ziac approve ."',
        '"$ZIAC" approve',
        "$(which ziac) approve",
        "ziac \\\n approve",
        "ziac 2>/dev/null approve",
        "python3 dist/local/plugins/refunds/worker/main.py approve",
        "cp old.json .zia/approvals/new.json",
        "echo {} > .zia/approvals/new.json",
    ]:
        assert hook("Bash", tmp_path, command=command).returncode == 2, command
    for command in [
        "ziac check && git commit -m 'Ask the lead to approve'",
        "ziac explain not-approved",
        "git add af.lock .zia/ && git status",
        "cat skills/approve/SKILL.md",
    ]:
        assert hook("Bash", tmp_path, command=command).returncode == 0, command
    (tmp_path / ".zia").mkdir()
    (tmp_path / "door").symlink_to(".zia")
    assert hook("Write", tmp_path, file_path="door/approvals/new.json").returncode == 2
    assert hook("Write", tmp_path, file_path="NOTES.md", content="ziac approve").returncode == 0
    assert subprocess.run([ZIAC, "hook"], input=b"{broken", capture_output=True).returncode == 2


def test_the_hook_is_silent_after_an_edit_of_another_file(tmp_path):
    write(tmp_path, example())
    assert "clean" in hook("Edit", tmp_path, "PostToolUse", file_path="local.build.yaml").stdout
    done = hook("Edit", tmp_path, "PostToolUse", file_path="src/worker.py")
    assert (done.returncode, done.stdout) == (0, "")
