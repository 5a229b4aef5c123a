"""A real PostgreSQL server on a private socket, for the tests and the benchmarks."""

import glob
import itertools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg import sql


@contextmanager
def postgres_server(*, durable: bool) -> Generator[Callable[[], str]]:
    """Gives the URL of a new database at each call. Unless `durable`, it never syncs the disk."""
    places = ":".join([*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]])
    initdb = shutil.which("initdb", path=places)
    assert initdb, "PostgreSQL's `initdb` and `pg_ctl` are needed"
    programs, folder = Path(initdb).resolve().parent, tempfile.mkdtemp(prefix="pg", dir="/tmp")
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)
    numbers = itertools.count()

    def run(program: str, *arguments: str) -> None:
        command = [programs / program, "-D", f"{folder}/data", *arguments]
        subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

    def url(name: str) -> str:
        return f"postgresql://tests@/{name}?host={folder}"

    def new_database() -> str:
        name = f"worker{next(numbers)}"
        with psycopg.connect(url("postgres"), autocommit=True) as admin:
            admin.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return url(name)

    run("initdb", "--auth=trust", "--username=tests", "--no-sync", "--encoding=UTF8", "--locale=C")
    run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-k {folder} -h '' {'' if durable else '-F'}")
    try:
        yield new_database
    finally:
        run("pg_ctl", "stop", "-m", "immediate")
        shutil.rmtree(folder)
