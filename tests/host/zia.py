"""What the tests of Zia share: the skill's example as files, and a bare client of `ziac mcp`."""

import json
import re
import subprocess

from harness import ROOT, ZIAC, installer_environment

SKILLS = ROOT / "zia/overlay/skills"
VERSIONS = ["2025-11-25", "2026-07-28"]


def example():
    """The files that the skill `spec` shows, by path."""
    page = (SKILLS / "spec/references/example.md").read_text()
    return dict(re.findall(r"^## `(.+?)`\n\n```\w+\n(.*?)^```$", page, re.MULTILINE | re.DOTALL))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


class Client:
    def __init__(self, folder, version=VERSIONS[-1], env=None):
        self.process = subprocess.Popen(
            [ZIAC, "mcp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=env or installer_environment(),
            text=True,
        )
        self.count, self.notices, self.meta = 0, [], {}
        me = {"name": "test-host", "version": "1"}
        if version == VERSIONS[0]:
            hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": me}
            assert self.ask("initialize", **hello)["result"]["protocolVersion"] == version
            self.send(method="notifications/initialized")
        else:
            given = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": me}
            self.meta = {f"io.modelcontextprotocol/{key}": it for key, it in given.items()}
            assert version in self.ask("server/discover")["result"]["supportedVersions"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        assert self.process.wait(timeout=60) == 0
        self.process.stdout.close()

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def start(self, method, **params):
        self.count += 1
        meta = self.meta | {"progressToken": self.count}
        self.send(id=self.count, method=method, params={**params, "_meta": meta})
        return self.count

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, **params):
        asked = self.start(method, **params)
        while (message := self.receive()).get("id") != asked:
            self.notices.append(message)
        return message

    def call(self, tool, /, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)["result"]
        content = result["structuredContent"]
        assert json.loads(result["content"][0]["text"]) == content
        assert result.get("isError", False) == ("error" in content)
        return content
