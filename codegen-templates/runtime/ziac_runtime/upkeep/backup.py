"""A worker's state in one ZIP file, which can be restored to either kind of database."""

import filecmp
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .. import customers, syncing
from ..errors import WorkerError
from ..queues import Message, Queues
from ..selection import ABSENT
from ..state import Run, now, timestamp
from ..store import Record
from ..values import Json, dumps, equal, loads
from ..worker import Worker
from . import holdings
from .holdings import Holding

FORMAT = 1
# Restoring a token or a sign-in would undo its later revocation.
_LEFT_OUT = ("token", "sign_in", "operator")


class _State(NamedTuple):
    runs: list[Run]
    """Each with all its events as `new_events`."""
    records: list[Record]
    resources: list[Holding]
    messages: list[Message]

    def counts(self) -> dict[str, Json]:
        return {name: len(getattr(self, name)) for name in ("runs", "resources", "messages")}


def back_up(worker: Worker, target: Path) -> dict[str, Json]:
    taken = WorkerError("exists", f"{target} exists, and a backup replaces nothing")
    if target.exists():
        raise taken
    state, known = _snapshot(worker)
    manifest = {
        "format": FORMAT,
        "worker": worker.name,
        "build_hash": worker.contract.build_hash,
        "made_at": timestamp(now()),
    }
    runs = ([run.self_contained().model_dump(), run.new_events] for run in state.runs)
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("manifest.json", dumps(manifest))
            for name, rows in (state._asdict() | {"runs": runs}).items():
                _write_lines(archive, name, rows)
            files = sum(_add_files(archive, worker.files(each), each) for each in known)
        file.flush()
        os.fsync(file.fileno())
        try:
            os.link(file.name, target)
        except FileExistsError:
            raise taken from None
    syncing.sync(target.parent)
    return manifest | state.counts() | {"files": files}


def restore(worker: Worker, source: Path) -> dict[str, Json]:
    """Into a worker that has no runs. It is left paused, for its operator to look at first."""
    with tempfile.TemporaryDirectory(dir=worker.state_dir, prefix=".restoring-") as staging:
        try:
            with zipfile.ZipFile(source) as archive:
                manifest = loads(archive.read("manifest.json"))
                _require_fit(worker, manifest)
                state, files = _read(archive), dict(_unpack(worker, archive, Path(staging)))
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError) as error:
            message = f"{source} is not a backup, or is damaged ({type(error).__name__})"
            raise WorkerError("bad_backup", message) from error
        with worker.database.transaction():
            _require_room(worker, state, files)
            worker.store.put("operator", "paused", now())
        # Files and messages can go in twice, so a restore that stops here can be run again.
        for target, staged in files.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            staged.replace(target)
    with closing(Queues(worker)) as queues:
        for message in state.messages:
            queues.put(worker.contract.triggers[message.trigger], message.customer, message.text)
    with worker.database.transaction():
        _require_room(worker, state, {})
        _load(worker, state)
    worker.flush_writes()
    unfinished = sum(not run.ending for run in state.runs)
    return manifest | state.counts() | {"files": len(files), "unfinished": unfinished}


def _snapshot(worker: Worker) -> tuple[_State, list[str]]:
    # First, as a message that becomes a run meanwhile is then in both parts, not in neither.
    with closing(Queues(worker)) as queues:
        messages = list(queues.waiting())
    with worker.database.transaction():
        known, runs = customers.known(worker), worker.store.runs()
        for run in runs:
            run.new_events = worker.store.events(run.id)
        resources = list(holdings.find(worker, known, runs).values())
        records = [each for each in worker.store.records() if each.kind not in _LEFT_OUT]
    return _State(runs, records, resources, messages), known


def _write_lines(archive: zipfile.ZipFile, name: str, rows: Iterable[Iterable[Json]]) -> None:
    with archive.open(f"{name}.jsonl", "w", force_zip64=True) as file:
        for row in rows:
            file.write(f"{dumps(list(row))}\n".encode())


def _add_files(archive: zipfile.ZipFile, folder: Path, customer: str) -> int:
    paths = [path for path in sorted(folder.rglob("*")) if path.is_symlink() or path.is_file()]
    for path in paths:
        if path.is_symlink():
            raise WorkerError("link_in_state", f"{path} is a link, which a backup cannot hold")
        archive.write(path, f"files/{customer}/{path.relative_to(folder)}")
    return len(paths)


def _read(archive: zipfile.ZipFile) -> _State:
    def rows(name: str) -> Iterator[Json]:
        return map(loads, archive.read(f"{name}.jsonl").splitlines())

    return _State(
        [Run.model_validate({**run, "new_events": events}) for run, events in rows("runs")],
        [Record(*row) for row in rows("records")],
        [Holding(*row) for row in rows("resources")],
        [Message(*row) for row in rows("messages")],
    )


def _unpack(worker: Worker, archive: zipfile.ZipFile, staging: Path) -> Iterator[tuple[Path, Path]]:
    """Each file's place, and where it is for now."""
    for number, entry in enumerate(archive.infolist()):
        if entry.filename.startswith("files/"):
            _, customer, first, *rest = PurePosixPath(entry.filename).parts
            if ".." in (first, *rest):
                raise ValueError("a path leaves its folder")
            staged = staging / str(number)
            with archive.open(entry) as packed, staged.open("wb") as file:
                shutil.copyfileobj(packed, file)
            staged.chmod((entry.external_attr >> 16) & 0o777 or 0o600)
            folder = worker.files(customers.require_name(customer, "a customer"))
            yield folder.joinpath(first, *rest), staged


def _require_fit(worker: Worker, manifest: Json) -> None:
    if manifest["format"] != FORMAT:
        message = f"the backup has format {manifest['format']}, and this worker reads {FORMAT}"
        raise WorkerError("bad_backup", message)
    if manifest["worker"] != worker.name:
        message = f"this is a backup of {manifest['worker']}, not of {worker.name}"
        raise WorkerError("bad_backup", message)


def _require_room(worker: Worker, state: _State, files: dict[Path, Path]) -> None:
    contract, resources = worker.contract, worker.resources
    queues = [trigger.id for trigger in contract.events("queue")]
    stored = [name for name in contract.resources if not resources.is_shipped(name)]
    lacking = {each.resource for each in state.resources if each.resource not in stored}
    lacking |= {each.trigger for each in state.messages if each.trigger not in queues}
    if lacking:
        message = f"this build has no place for `{min(lacking)}`; use the build that was backed up"
        raise WorkerError("bad_backup", message)
    runs = {run.id: run for run in state.runs}

    def differs(held: Holding) -> bool:
        value = resources.read(held.resource, runs.get(held.run or ""), held.customer)
        return value is not ABSENT and not equal(value, held.value)

    in_the_way = [
        *("its runs" for _ in worker.store.runs(limit=1)),
        *(f"`{each.resource}`" for each in state.resources if differs(each)),
        *(str(a) for a, b in files.items() if a.exists() and not filecmp.cmp(a, b, shallow=False)),
    ]
    if in_the_way:
        remedy = "restore into a new state folder and database"
        raise WorkerError("not_empty", f"a restore would overwrite {in_the_way[0]}; {remedy}")


def _load(worker: Worker, state: _State) -> None:
    for kind, name, value in state.records:
        # "Never made" was true when the backup was taken, and may not be now.
        if kind != "operation" or value["status"] != "not_made":
            worker.store.put(kind, name, value)
    for run in state.runs:
        run.restored = True
        for task in run.tasks_in("running"):
            task.status = "ready"
        worker.store.save(run, {})
    runs = {run.id: run for run in state.runs}
    for resource, customer, run_id, value in state.resources:
        place = worker.resources.place(resource, runs.get(run_id or ""), customer)
        worker.resources.write(place, value)
