"""Accounts on which the pinned Codex and OpenCode talk to the scripted model."""

import json
import subprocess
import tomllib

from harness import HOSTS, PLUGIN, WORKER, OpenAiAccount, run
from scripted_model import results_in

CODEX_SETTINGS = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 60000
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
daemon_auto_start = false
daemon_updates = false
remote_plugin = false
unbounded_connection_retries = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""


class OtherAccount(OpenAiAccount):
    def session(self, script, *command, cwd=None):
        """Gives the results that the model saw, and keeps the host's own events."""
        self.model.script = script
        self.model.requests.clear()
        done = run(*command, env=self.env, cwd=cwd or self.home / "work")
        self.events = [json.loads(line) for line in done.stdout.splitlines()]
        assert self.model.faults == [], self.model.faults
        return results_in(self.model.requests[-1])


class CodexAccount(OtherAccount):
    def __init__(self, home, model):
        super().__init__(home, model)
        (home / "bin/codex").symlink_to((HOSTS / ".bin/codex").resolve(strict=True))
        self.settings = home / ".codex/config.toml"
        self.settings.parent.mkdir()
        self.settings.write_text(CODEX_SETTINGS.format(url=model.url))

    def add_plugin(self, marketplace, plugin, *servers):
        """`plugin` is `NAME@MARKETPLACE`. Its servers' calls are approved, as nobody is asked."""
        self.run("codex", "plugin", "marketplace", "add", marketplace)
        self.run("codex", "plugin", "add", plugin)
        with self.settings.open("a") as settings:
            for server in servers:
                settings.write(f'\n[plugins."{plugin}".mcp_servers.{server}]\n')
                settings.write('default_tools_approval_mode = "approve"\n')

    def install(self, out):
        """As the output's README says, with the settings that it shows."""
        self.out, self.main = out, out / WORKER / "main.py"
        market = json.loads((out / ".agents/plugins/marketplace.json").read_text())["name"]
        self.add_plugin(out, f"ref-core@{market}")
        shown = (out / "README.md").read_text().partition("```toml\n")[2].partition("```")[0]
        first, _, tables = shown.partition("\n")
        assert tomllib.loads(first).keys() <= tomllib.loads(CODEX_SETTINGS).keys()
        self.settings.write_text(self.settings.read_text() + tables)

    def trust_hooks(self):
        """What a person does under `/hooks`."""
        calls = {"initialize": {"clientInfo": {"name": "tests", "version": "1"}}, "hooks/list": {}}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen(["codex", "app-server"], env=self.env, **pipes) as server:
            for method, params in calls.items():
                call = {"id": method, "method": method, "params": params}
                print(json.dumps(call), file=server.stdin)
                answer = next(it for it in map(json.loads, server.stdout) if it.get("id") == method)
            server.stdin.close()
            server.wait()
        with self.settings.open("a") as settings:
            for hook in answer["result"]["data"][0]["hooks"]:
                hashes = hook["currentHash"].split("/")
                settings.write(f'\n[hooks.state."{hook["key"]}"]\n')
                for name, it in zip(("trusted_hash", "trusted_content_hash"), hashes, strict=False):
                    settings.write(f'{name} = "{it}"\n')

    @staticmethod
    def shell(command):
        return "exec_command", {"cmd": command}

    def chat(self, script, prompt="Do your job.", flags=(), cwd=None):
        """The shell is `exec_command`, with `cmd`."""
        command = ["codex", "exec", "--json", "--skip-git-repo-check", "--strict-config"]
        return self.session(script, *command, *flags, prompt, cwd=cwd)


class OpenCodeAccount(OtherAccount):
    def __init__(self, home, model):
        super().__init__(home, model)
        (home / "bin/opencode").symlink_to((HOSTS / ".bin/opencode").resolve(strict=True))
        # Its skill tool would download ripgrep, which Codex happens to carry.
        (home / "bin/rg").symlink_to(next(HOSTS.glob("@openai/*/vendor/*/codex-path/rg")))
        switches = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE"]
        self.env |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
        # With a plugin, it first waits for a package of types that no plugin here imports.
        self.env["npm_config_offline"] = "true"
        self.settings = home / ".config/opencode/opencode.json"
        self.settings.parent.mkdir(parents=True)
        models = {"scripted": {}, "gpt-6.1-terra": {}}
        provider = {"options": {"baseURL": f"{model.url}/v1"}, "models": models}
        self.settings.write_text(
            json.dumps({"model": "openai/scripted", "provider": {"openai": provider}})
        )

    def install(self, out):
        self.out, self.main = out, out / WORKER / "main.py"
        settings = json.loads(self.settings.read_text()) | {"plugin": [str(out / PLUGIN)]}
        self.settings.write_text(json.dumps(settings))

    @staticmethod
    def shell(command):
        return "bash", {"command": command, "description": "A test"}

    def chat(self, script, prompt="Do your job.", flags=(), cwd=None):
        """The shell is `bash`, with `command`. A title spares the request that would make one."""
        command = ["opencode", "run", "--format", "json", "--title", "Test"]
        return self.session(script, *command, *flags, prompt, cwd=cwd)
