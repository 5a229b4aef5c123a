"""A built worker in a folder, to be used in this process or through its command."""

import compileall
import functools
import json
import os
import pty
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from loopback import HttpServer, QuietHandler
from specs import LEAD, note

from ziac_runtime import decisions, intake, views
from ziac_runtime.contract import Contract
from ziac_runtime.driver import Driver
from ziac_runtime.script import ScriptedModel
from ziac_runtime.values import dumps, loads
from ziac_runtime.worker import Worker

TESTS = Path(__file__).parent
SOURCE = TESTS.parent


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else dumps(content))


def copy_package(source, root):
    shutil.copytree(source, root / source.name, ignore=shutil.ignore_patterns("__pycache__"))


@functools.cache
def _compiled():
    folder = tempfile.TemporaryDirectory()
    copy_package(SOURCE / "ziac_runtime", Path(folder.name))
    compileall.compile_dir(folder.name, quiet=1)
    return folder


def link_runtime(root):
    """All workers share one copy, so that their processes need not compile it."""
    (root / "ziac_runtime").symlink_to(Path(_compiled().name, "ziac_runtime"))


def member_with_key(folder):
    """The lead, with the key `own`. The key `other` is nobody's."""
    for name in ("own", "other"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / name], check=True)
    return {"identity": LEAD, "key": (folder / "own.pub").read_text().strip()}


class Receiver:
    """The outside service. It drops no duplicates, so each one shows."""

    def __init__(self):
        self.sent, self.requests, self.statuses = [], [], []
        self.retry_after = "1"
        receiver = self

        class Handler(QuietHandler):
            def do_POST(self):
                body = json.loads(self.body())
                receiver.requests.append((self.path, self.headers, body))
                status = receiver.statuses.pop(0) if receiver.statuses else 200
                if self.path == "/send" and status in (200, 500):
                    receiver.sent.append(body)
                has = any(each.get("operation") == body for each in receiver.sent)
                self.send_response(status)
                self.send_header("Retry-After", receiver.retry_after)
                self.end_headers()
                reply = has if self.path == "/has" else {"receipt": "http"}
                self.wfile.write(json.dumps(reply).encode())

        self.server = HttpServer(Handler)
        self.url = self.server.url

    @property
    def texts(self):
        return [each["text"] for each in self.sent]


class Built:
    def __init__(self, folder, document, executor, sandbox, files=None):
        self.root, self.state = folder / "plugin" / "worker", folder / "state"
        self.executor, self.sandbox = executor, sandbox
        copy_package(SOURCE / "evals", self.root)
        copy_package(TESTS / "bound", self.root)
        link_runtime(self.root)
        for name in ("main.py", "requirements.txt", "pyproject.toml"):
            shutil.copy(SOURCE / name, self.root)
        files = {"artifacts/acme/role.md": "Do the job.", "bound/inbox.json": [], **(files or {})}
        write_files(self.root, files)
        self.workers = []
        self.deploy(document)

    def unshare_runtime(self):
        """For a test of what the worker writes into its own folder."""
        (self.root / "ziac_runtime").unlink()
        copy_package(SOURCE / "ziac_runtime", self.root)

    def document(self):
        return loads((self.root / "contract.json").read_bytes())

    def deploy(self, document):
        (self.root / "contract.json").write_text(dumps(document))
        self.contract = Contract.load(self.root)
        self.worker = Worker(self.contract, self.state, self.sandbox)
        self.workers.append(self.worker)

    def retarget(self, models, environment=None):
        """Deploys the same spec on the OpenAI Agents SDK."""
        document = self.document()
        document["build"] |= {"target": "openai-agents-sdk", "models": models}
        document["profile"] = {
            "adapter": "openai_agents",
            "drives_its_model": True,
            "has_host": False,
        }
        document["build"]["environment"] = environment or {}
        self.deploy(document)
        return self

    def driver(self, script=None):
        """With no script, agent tasks are left for an attached host."""
        return Driver(self.worker, self.executor, ScriptedModel(script or {}), attached=not script)

    def start(self, text="hello", conversation=None, payload=None):
        chat = self.contract.chat
        return intake.receive(self.worker, chat, payload or note(text), conversation).id

    def drive(self, run_id, script=None):
        self.driver(script).drive([run_id])
        return self.trace(run_id)

    def run(self, text="hello", script=None, payload=None):
        return self.drive(self.start(text, payload=payload), script)

    def trace(self, run_id):
        return views.trace(self.worker, run_id)

    def request(self, trace):
        return self.worker.load(trace["run_id"]).pending_approvals()[0].id

    def decide(self, trace, verdict="approved", identity=LEAD, note=None):
        return decisions.decide(self.worker, self.request(trace), verdict, identity, note).id

    def approve(self, trace, script=None):
        return self.drive(self.decide(trace), script)

    def resource(self, name):
        with self.worker.database.transaction():
            return self.worker.resources.read(name, None)

    def environment(self, **more):
        names = ("PATH", "RECEIVER_URL", "DATABASE_URL", "ZIAC_DATABASE_URL")
        kept = {name: os.environ[name] for name in names if name in os.environ}
        own = {
            "HOME": self.state.parent,
            "ZIAC_STATE_DIR": self.state,
            "ZIAC_PYTHON": sys.executable,
        }
        # No test may find a real host.
        own["ZIAC_CLAUDE"] = self.state.parent / "no-host"
        return {name: str(value) for name, value in (kept | own | more).items()}

    def spawn(self, *arguments, program=None, stdin=subprocess.DEVNULL, **variables):
        return subprocess.Popen(
            [sys.executable, program or self.root / "main.py", *arguments],
            env=self.environment(**variables),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def command(self, *arguments, given=None, **options):
        process = self.spawn(*arguments, **({"stdin": subprocess.PIPE} | options))
        stdout, stderr = process.communicate(given, timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def at_terminal(self, *arguments, types, **variables):
        keyboard, terminal = pty.openpty()
        try:
            os.write(keyboard, f"{types}\n".encode())
            return self.command(*arguments, stdin=terminal, **variables)
        finally:
            os.close(keyboard)
            os.close(terminal)


def events(trace, kind):
    return [event for event in trace["events"] if event["type"] == kind]


def ending(trace):
    return trace["status"], trace["error"] and trace["error"]["code"]
