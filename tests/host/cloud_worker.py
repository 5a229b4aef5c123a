"""ref-core built for one cloud target, with its service and its vendor's stand-in on loopback."""

import json
import sys

from harness import (
    Project,
    edit,
    free_port,
    from_runtime_tests,
    run,
    serving,
    set_up,
)
from scripts import draft

managed = from_runtime_tests("managed_service")
triggers = from_runtime_tests("trigger_service")
HOST_TOKEN = "ZIAC_REF_CORE_HOST_TOKEN"


class CloudWorker:
    """It runs in a new home whose environment holds no real key."""

    def __init__(self, folder, config, more=""):
        self.project, self.config = Project(folder).only(config), config
        self.settings = self.project.folder / f"{config}.build.yaml"
        self.settings.write_text(self.settings.read_text() + more)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        edit(self.settings, "https://ref-core.example.org/mcp", self.url)
        self.out, self.home = self.project.folder / "dist" / config, folder / "home"
        self.home.mkdir()
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "ZIAC_PYTHON": sys.executable}

    def build(self):
        self.project.approve()
        self.project.build("--no-eval", config=self.config)
        [self.main] = self.out.glob("**/worker/main.py")
        return self

    def set_up(self):
        """From here on it runs on its own pinned requirements, which its bound code needs."""
        self.env["ZIAC_PYTHON"] = set_up(self.main)
        return self

    def refusals(self):
        """The field of each E-CAP that stops the build."""
        self.project.approve()
        found = self.project.build("--no-eval", config=self.config, status=1)["diagnostics"]
        assert {each["code"] for each in found} == {"E-CAP"}
        return sorted(each["field"] for each in found)

    def __call__(self, *arguments, status=0):
        command = [sys.executable, self.main, *arguments, "--format", "json"]
        return json.loads(run(*command, status=status, env=self.env).stdout)

    def token(self, name):
        return self("issue-token", name, "--for", "host")["token"]

    def call(self, bearer, tool, /, **arguments):
        return json.loads(managed.call_mcp(self.url, bearer, tool, arguments)[0])

    def failure(self, *flags):
        report = self("qualify", *flags, status=1)
        assert report["status"] == "failed"
        return "{name}: {detail}".format(**report["checks"][-1])

    def serving(self):
        return serving(sys.executable, self.main, "serve", port=self.port, env=self.env)

    def triggered_session(self, bearer):
        """What a session does that follows its instructions."""

        def session(message):
            if "challenge" in message:
                return self.call(bearer, "heartbeat", **message)
            task = self.call(bearer, "open_task", token=message["task"])["task"]
            return self.call(bearer, "submit", token=task["token"], output=draft(task))

        return session


def managed_script(session):
    """What a well-behaved model does in each of ref-core's sessions."""
    if not session.tools:
        return '{"score": 1, "reason": "A scripted grade."}'
    if "submit" in session.tools:
        yield "submit", {"output": draft(json.loads(session.prompt))}
    else:
        yield session.tools[0], {}
