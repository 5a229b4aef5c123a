"""Accounts and services for workers that are built for the OpenAI Agents SDK."""

import json
import time

from harness import OpenAiAccount, serving


class SdkAccount(OpenAiAccount):
    def __init__(self, home, model, out=None):
        super().__init__(home, model)
        self.main = out and out / "worker/main.py"

    def serving(self, *command):
        """Gives the address of `serve`, on a free port of loopback."""
        command = command or ["python3", self.main, "serve"]
        return serving(*command, "--host", "127.0.0.1", port=0, env=self.env)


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
