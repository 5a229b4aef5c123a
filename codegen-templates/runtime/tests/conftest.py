import glob
import itertools
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest
from harness import SOURCE, Built, Receiver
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
    shared = Sandbox(Built(tmp_path_factory.mktemp("code"), contract([]), None, None).root)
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
def clock(monkeypatch):
    """Moves this process's clock forward by so many hours."""
    real = time.time_ns
    return lambda hours: monkeypatch.setattr(time, "time_ns", lambda: real() + hours * 3600 * 10**9)


@pytest.fixture(scope="session")
def postgres():
    """A real server on a private socket. Gives the URL of a new database at each call."""
    places = [os.environ["PATH"], str(SOURCE.parents[1] / ".tools/postgres/bin")]
    initdb = shutil.which("initdb", path=":".join(glob.glob("/usr/lib/postgresql/*/bin") + places))
    assert initdb, "these tests need PostgreSQL's `initdb` and `pg_ctl`"
    programs, folder = Path(initdb).resolve().parent, tempfile.mkdtemp(prefix="pg", dir="/tmp")
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)

    def run(program, *arguments):
        command = [programs / program, "-D", f"{folder}/data", *arguments]
        subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

    run("initdb", "--auth=trust", "--username=tests", "--no-sync", "--encoding=UTF8", "--locale=C")
    run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-k {folder} -h '' -F")
    numbers = itertools.count()

    def new_database():
        name = f"worker{next(numbers)}"
        with psycopg.connect(
            host=folder, user="tests", dbname="postgres", autocommit=True
        ) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return f"postgresql://tests@/{name}?host={folder}"

    yield new_database
    run("pg_ctl", "stop", "-m", "immediate")
    shutil.rmtree(folder)


@pytest.fixture(params=["sqlite", "postgresql"])
def stores(request, monkeypatch):
    """Resource bindings that put the worker's state in each kind of database."""
    if request.param == "sqlite":
        return {}
    monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres")())
    return dict.fromkeys(["spine", "counter", "outbox"], "secret:database")
