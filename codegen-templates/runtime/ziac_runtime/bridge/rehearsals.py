"""Lets the running service answer the callbacks of a live scenario, on its throwaway stores."""

from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from ..worker import REHEARSAL_FILE, Worker
from . import dispatches

_KIND = "rehearsed_task"


@contextmanager
def announced(worker: Worker, token: str) -> Generator[None]:
    if worker.rehearsal is None:
        yield
        return
    with closing(Worker(worker.contract)) as real:
        with real.database.transaction():
            real.store.put(_KIND, dispatches.id_of(token), str(worker.state_dir))
        try:
            yield
        finally:
            with real.database.transaction():
                real.store.delete(_KIND, dispatches.id_of(token))


def folder_of(worker: Worker, token: str) -> Path | None:
    with worker.database.transaction():
        folder = worker.store.get(_KIND, dispatches.id_of(token)) if token.isprintable() else None
    return Path(folder) if folder and Path(folder, REHEARSAL_FILE).is_file() else None
