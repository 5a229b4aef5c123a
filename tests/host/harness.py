"""A copy of the example to build, and a bare account on which to run what was built."""

import json
import os
import runpy
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from scripted_model import results_in
from terminal import confirm

ROOT = Path(__file__).resolve().parents[2]
ZIAC = os.environ.get("ZIAC", str(ROOT / "target/debug/ziac"))
HOSTS = ROOT / ".tools/host/node_modules"
CLAUDE = HOSTS / ".bin/claude"
CACHE = ROOT / ".tools/cache"
PLUGIN = "plugins/ref-core"
WORKER = f"{PLUGIN}/worker"
SERVER = "mcp__plugin_ref-core_worker__"


def run(*command, status=0, **options):
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def tree(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def edit(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1, f"{old!r} must stand once in {path}"
    path.write_text(text.replace(old, new))


def installer_environment():
    """Enough to reach a package index, and no model's key."""
    prefixes = ("PIP_", "UV_", "SSL_", "REQUESTS_", "PYRIGHT_")
    wanted = ("PATH", "HOME", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    names = [name for name in os.environ if name.upper() in wanted or name.startswith(prefixes)]
    return {name: os.environ[name] for name in names} | {"ZIAC_CACHE_DIR": str(CACHE)}


def set_up(main):
    """Installs a worker's requirements, and gives the Python that has them."""
    done = run("python3", main, "setup", env=installer_environment())
    return done.stdout.removeprefix("ready: ").strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(*command, port, env):
    """Runs a worker's `serve`, and gives its address."""
    command = [*command, "--port", str(port)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("Serving on ")
            yield line.removeprefix("Serving on ").strip()
        finally:
            process.terminate()


def push(folder, origin, env):
    """Makes `origin` a repository that holds the folder."""
    git = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.org"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--message=Deploy"]):
        run(*git, f"--git-dir={origin}", f"--work-tree={folder}", *arguments, env=env)


def from_runtime_tests(module):
    """Their folder cannot go on the path, as it has a `harness` too."""
    return SimpleNamespace(**runpy.run_path(ROOT / f"codegen-templates/runtime/tests/{module}.py"))


def postgres_server():
    return from_runtime_tests("postgres_server").postgres_server(durable=False)


class Project:
    def __init__(self, folder, name="ref-core"):
        self.examples = folder / "examples"
        shutil.copytree(ROOT / "examples", self.examples, ignore=shutil.ignore_patterns("dist"))
        self.folder = self.examples / name
        self.spec = self.folder / "agent.spec.md"
        self.out = self.folder / "dist/local"

    def only(self, config):
        """Drops the other configurations, which an edit to the spec might not fit."""
        for path in self.folder.glob("*.build.yaml"):
            if path.name != f"{config}.build.yaml":
                path.unlink()
        self.out = self.folder / "dist" / config
        return self

    def ziac(self, *arguments, status=0, env=None):
        env = env or installer_environment()
        return run(ZIAC, *arguments, status=status, cwd=self.folder, env=env)

    def report(self, command, *flags, config="local", **options):
        done = self.ziac(command, "--config", config, "--format", "json", *flags, **options)
        return json.loads(done.stdout)

    def build(self, *flags, **options):
        return self.report("build", *flags, **options)

    def approve(self):
        self.ziac("lock")
        self.ziac("approve", "--as", "support-lead@example.org", "--yes")


class Account:
    """A new home with a dummy key, whose PATH has the pinned host and no ziac."""

    def __init__(self, home, model):
        self.home, self.model, self.state = home, model, home / "state"
        (home / "bin").mkdir(parents=True)
        (home / "work").mkdir()
        programs = {"claude": CLAUDE, "python3": sys.executable, "node": shutil.which("node")}
        for name, program in programs.items():
            (home / "bin" / name).symlink_to(Path(program).resolve(strict=True))
        switches = ["DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"]
        switches += ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]
        switches += ["CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL"]
        self.env = {
            **dict.fromkeys(switches, "1"),
            "HOME": str(home),
            "PATH": f"{home}/bin:/usr/bin:/bin",
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            # Otherwise the model's first turn does not wait for a server that starts slowly.
            "MCP_CONNECTION_NONBLOCKING": "0",
            **dict.fromkeys(["MCP_CONNECT_TIMEOUT_MS", "MCP_TIMEOUT"], "300000"),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": model.url,
            # Any other address leads to the stand-in too, which serves no proxy request.
            "HTTP_PROXY": model.url,
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1",
            "ZIAC_CACHE_DIR": str(CACHE),
            "ZIAC_STATE_DIR": str(self.state),
        }

    def run(self, *command, status=0):
        return run(*command, status=status, env=self.env, cwd=self.home / "work")

    def install(self, out):
        self.out, self.main = out, out / WORKER / "main.py"
        self.run("claude", "plugin", "marketplace", "add", out)
        self.run("claude", "plugin", "install", "ref-core@ziac-ref-core-local")

    def chat(self, script, prompt="Do your job.", allowed=()):
        """One headless session of the installed plugin. Gives the results that the model saw."""
        self.model.script = script
        self.model.requests.clear()
        tools = ",".join([f"{SERVER}*", *allowed])
        flags = ["--permission-mode", "dontAsk", "--max-turns", "20", "--allowedTools", tools]
        self.run("claude", "-p", prompt, *flags)
        assert self.model.faults == []
        return results_in(self.model.requests[-1])

    def worker(self, *arguments, status=0):
        done = self.run("python3", self.main, *arguments, "--format", "json", status=status)
        return json.loads(done.stdout)

    def statuses(self):
        return [run["status"] for run in self.worker("runs")["runs"]]

    def approve(self):
        status, shown = confirm(["python3", self.main, "approve"], "approve", self.env)
        assert status == 0, shown
        return shown

    def sent(self):
        mailbox = self.state / "files/sent.jsonl"
        lines = mailbox.read_text().splitlines() if mailbox.exists() else []
        return [json.loads(line) for line in lines]


class OpenAiAccount(Account):
    """It has a dummy key for OpenAI, and no program or variable of Anthropic's."""

    def __init__(self, home, model):
        super().__init__(home, model)
        (home / "bin/claude").unlink()
        theirs = ("ANTHROPIC_", "CLAUDE_")
        self.env = {name: it for name, it in self.env.items() if not name.startswith(theirs)}
        self.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{model.url}/v1"}
