"""Accounts and services for workers that are built for the OpenAI Agents SDK."""

import json
import subprocess
import time
from contextlib import contextmanager

from harness import Account


class SdkAccount(Account):
    """It has a dummy key for OpenAI, and no program or variable of Anthropic's."""

    def __init__(self, home, model, out=None):
        super().__init__(home, model)
        (home / "bin/claude").unlink()
        theirs = ("ANTHROPIC_", "CLAUDE_")
        self.env = {name: it for name, it in self.env.items() if not name.startswith(theirs)}
        self.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{model.url}/v1"}
        self.main = out and out / "worker/main.py"

    @contextmanager
    def serving(self, *command):
        """Gives the address of `serve`, on a free port of loopback."""
        command = [*(command or ["python3", self.main, "serve"]), "--host", "127.0.0.1"]
        options = {"env": self.env, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--port", "0"], **options) as process:
            try:
                yield process.stdout.readline().removeprefix("Serving on ").strip()
            finally:
                process.terminate()


def until(look, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return found


def instructions(dockerfile):
    """Each instruction's arguments, by its name."""
    found = {}
    for line in dockerfile.read_text().replace("\\\n", " ").splitlines():
        if line and not line.startswith("#"):
            name, _, rest = line.partition(" ")
            is_list = rest.endswith('"]')
            words = json.loads(rest[rest.index("[") :]) if is_list else rest.split()
            found.setdefault(name, []).append(words)
    return found
