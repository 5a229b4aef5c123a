"""Small workers on the runtime's source, and the outside service that they call."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ziac_runtime import environment, flow, intake
from ziac_runtime.contract import Contract, Trigger
from ziac_runtime.worker import Worker

REVIEWER = "lead@example.org"
_SOURCE = Path(environment.__file__).parent
_NOTE = {
    "type": "object",
    "properties": {"id": {"type": "string"}, "to": {"type": "string"}},
    "required": ["id", "to"],
    "additionalProperties": False,
}
_KINDS: dict[str, dict[str, Any]] = {
    "step": {"kind": "deterministic", "action": "step"},
    "work": {"kind": "deterministic", "action": "work"},
    "look": {"kind": "deterministic", "tool": "look", "tools": ["look"]},
    "save": {"kind": "deterministic", "tool": "save", "tools": ["save"]},
    "send": {"kind": "deterministic", "tool": "send", "tools": ["send"]},
    "review": {"kind": "human_checkpoint", "reviewer": "lead", "expiry": "7d", "covers": ["send"]},
}


class Receiver(ThreadingHTTPServer):
    """Records every effect with its time, and drops no duplicate."""

    request_queue_size = 128

    def __init__(self) -> None:
        self.effects: list[tuple[float, dict[str, str]]] = []
        self.on_effect: Callable[[dict[str, str]], object] = lambda effect: None
        """Called before the caller is answered."""
        receiver, operations = self, set[str]()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                if not (raw := self.rfile.read(int(self.headers["Content-Length"]))):
                    return
                body = json.loads(raw)
                if "find" not in body:
                    receiver.effects.append((time.time(), body))
                    operations.add(body["operation"])
                    receiver.on_effect(body)
                self.send_response(200)
                self.end_headers()
                is_known = body.get("find", body.get("operation")) in operations
                self.wfile.write(b"true" if is_known else b"null")

            def log_message(self, format: str, *args: Any) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A caller that was killed does not wait for its answer."""


class Rig:
    """A worker whose graph is a chain of the `kinds`, with its state in `database`."""

    def __init__(self, folder: Path, kinds: list[str], database: str, receiver: Receiver) -> None:
        self.root, self.receiver = folder / "worker", receiver
        (self.root / "bound").mkdir(parents=True)
        shutil.copytree(_SOURCE, self.root / _SOURCE.name)
        shutil.copy(Path(__file__).with_name("runtime_steps.py"), self.root / "bound/steps.py")
        (self.root / "contract.json").write_text(json.dumps(_contract(kinds)))
        (folder / "database").write_text(database)
        self.worker = Worker(Contract.load(self.root), folder)

    def message(self, name: str = "note") -> tuple[Trigger, dict[str, str]]:
        return self.worker.contract.triggers["ask"], {"id": name, "to": self.receiver.url}

    def start(self, name: str = "note") -> str:
        return intake.receive(self.worker, *self.message(name)).id

    def fill(self, count: int) -> None:
        """Stores runs as far as they get with no work, as if their notices had gone out."""
        for first in range(0, count, 100):
            with self.worker.database.transaction():
                for number in range(first, min(first + 100, count)):
                    _, payload = self.message(str(number))
                    run = intake.new_run(self.worker, "ask", payload)
                    flow.advance(self.worker, run)
                    run.notices.clear()
                    self.worker.save(run)

    def spawn(
        self, *arguments: str, name: str = "", output: int = subprocess.DEVNULL, errors: Any = None
    ) -> subprocess.Popen[bytes]:
        """Its effects reach the receiver marked with `name`."""
        state = str(self.worker.state_dir)
        command = environment.module_command(sys.executable, self.root, "ziac_runtime.cli")
        return subprocess.Popen(
            [*command, *arguments],
            env={"PATH": os.environ["PATH"], "ZIAC_STATE_DIR": state, "USER": name},
            stdout=output,
            stderr=errors,
        )

    def statuses(self) -> dict[str, int]:
        with self.worker.database.transaction():
            query = "SELECT status, count(*) FROM ziac_runs GROUP BY status"
            return {status: count for status, count in self.worker.database.execute(query)}

    def close(self) -> None:
        self.worker.sandbox.close()
        self.worker.close()


def _contract(kinds: list[str]) -> dict[str, Any]:
    names = [f"{kind}{index}" for index, kind in enumerate(kinds)]
    nodes = [
        {"id": name, "depends_on": names[:index][-1:], "with": "trigger", **_KINDS[kind]}
        for index, (name, kind) in enumerate(zip(names, kinds, strict=True))
    ]
    tools = [
        ("look", "read", "none", "step"),
        ("save", "reversible", "none", "send"),
        ("send", "irreversible", "required", "send"),
    ]
    stop = {"max_iterations": 1, "no_progress_after": 1, "on_failure": "fail", "progress": "result"}
    return {
        "format": 1,
        **dict.fromkeys(["name", "plugin", "owner", "spec_hash", "build_hash"], "bench"),
        "layers": [],
        "profile": {"adapter": "claude_code"},
        "spec": {
            "reviewers": [{"id": "lead", "members": [{"identity": REVIEWER}]}],
            "resources": [{"id": "spine", "scope": "run", "schema": True, "mutable": True}],
            "tools": [
                {"name": name, "effect": effect, "approval": need, "input": _NOTE, "output": True}
                for name, effect, need, _ in tools
            ],
            "actions": [{"id": name, "input": _NOTE, "output": _NOTE} for name in ("step", "work")],
            "triggers": [{"id": "ask", "kind": "chat", "input": _NOTE}],
            "graph": {"nodes": nodes},
            "loop": {"spine": "spine", "checker": {"kind": "human"}, "stop": stop},
        },
        "build": {
            "bindings": {
                "actions": {name: f"steps.py:{name}" for name in ("step", "work")},
                "tools": {name: {"function": f"steps.py:{code}"} for name, _, _, code in tools},
                "resources": {"spine": {"store": "secret:database"}},
            },
            "secrets": {"database": "file:database"},
        },
    }
