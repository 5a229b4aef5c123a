import importlib
import os
import sys
import time

import pytest
from browsing import chromium, mailbox, new_page, serve  # noqa: F401
from companies import Firm
from harness import SOURCE, Built, Receiver
from postgres_server import postgres_server
from specs import contract

from ziac_runtime.database import Database
from ziac_runtime.executor import Executor
from ziac_runtime.sandbox import Sandbox


@pytest.fixture(scope="session")
def executor(tmp_path_factory):
    shared = Executor(Database(f"sqlite:///{tmp_path_factory.mktemp('dbos')}/state"), "tests")
    yield shared
    shared.close()


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory):
    """All test workers have the same bound code, so they can share the process that loads it."""
    shared = Sandbox(Built(tmp_path_factory.mktemp("code"), contract([]), None, None).contract)
    yield shared
    shared.close()


@pytest.fixture
def receiver(monkeypatch):
    started = Receiver()
    monkeypatch.setenv("RECEIVER_URL", started.url)
    yield started
    started.server.shutdown()


@pytest.fixture
def build(tmp_path_factory, executor, sandbox, receiver):
    made = []

    def make(nodes, files=None, **spec):
        folder = tmp_path_factory.mktemp("worker")
        made.append(Built(folder, contract(nodes, **spec), executor, sandbox, files))
        return made[-1]

    yield make
    for worker in (worker for built in made for worker in built.workers):
        worker.close()


@pytest.fixture
def with_events(build):
    from serving import with_events

    return lambda *arguments, **options: with_events(build, *arguments, **options)


@pytest.fixture
def clock(monkeypatch):
    """Moves this process's clock forward by so many hours."""
    real = time.time_ns
    return lambda hours: monkeypatch.setattr(time, "time_ns", lambda: real() + hours * 3600 * 10**9)


@pytest.fixture(scope="session")
def postgres():
    with postgres_server(durable=False) as new_database:
        yield new_database


@pytest.fixture(params=["sqlite", "postgresql"])
def stores(request, monkeypatch):
    """Resource bindings that put the worker's state in each kind of database."""
    if request.param == "sqlite":
        return {}
    monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres")())
    return dict.fromkeys(["spine", "counter", "outbox"], "secret:database")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    """Moves every worker of the test to each kind of database. Gives PostgreSQL's URL."""
    if request.param == "sqlite":
        return None
    monkeypatch.setenv("ZIAC_DATABASE_URL", url := request.getfixturevalue("postgres")())
    return url


@pytest.fixture
def model(monkeypatch):
    """The host tests' scripted model, as the only provider in reach."""
    monkeypatch.setattr(sys, "path", [*sys.path, str(SOURCE.parents[1] / "tests/host")])
    for name in [it for it in os.environ if it.startswith(("OPENAI_", "ANTHROPIC_"))]:
        monkeypatch.delenv(name)
    with importlib.import_module("scripted_model").ScriptedModel() as server:
        monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        yield server
        server.shutdown()
        assert server.faults == []


@pytest.fixture(scope="session")
def office_sandbox(tmp_path_factory):
    firm = Firm(tmp_path_factory.mktemp("office"), None, None)
    firm.worker.close()
    shared = Sandbox(firm.contract)
    yield shared
    shared.close()


@pytest.fixture
def found(tmp_path_factory, executor, office_sandbox, monkeypatch):
    """Founds a company. Keywords replace fields of its charter."""
    made = []

    def make(**changes):
        made.append(Firm(tmp_path_factory.mktemp("company"), executor, office_sandbox, **changes))
        monkeypatch.setenv("ZIAC_REPOSITORY", str(made[-1].client))
        return made[-1]

    yield make
    for worker in (worker for firm in made for worker in firm.workers):
        worker.close()
