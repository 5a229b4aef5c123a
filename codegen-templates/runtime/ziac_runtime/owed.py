"""The resource writes of a call in doubt, which are made if a person finds that it went through."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from . import bindings
from .access import Access
from .errors import WorkerError
from .selection import ABSENT
from .state import Call, Run, now
from .values import Json, digest, dumps
from .worker import Worker

_KIND = "owed"
_SETTLED_MS = 60_000


class Write(NamedTuple):
    value: Json
    replaces: str | None
    """The digest of the value that it was meant to replace, if that could be read."""


def keep(worker: Worker, call: Call, run: Run, resource: str, value: Json) -> None:
    """As soon as the tool asks for it, since the call may end in doubt or with this process."""
    replaces = None
    # The call may have gone through, so the resource's own store being down must not fail it.
    with suppress(WorkerError):
        replaces = _state_of(worker, run, resource)
    writes = _kept(worker, call) | {resource: Write(value, replaces)}
    worker.store.put(_KIND, call.operation, {"run": run.id, "writes": writes})


def forget(worker: Worker, call: Call) -> None:
    worker.store.delete(_KIND, call.operation)


def ask_binding(worker: Worker, run_id: str, call: Call, output: Json) -> dict[str, Write] | None:
    """What `NAME_settled` beside the tool's function writes, if there is one."""
    run = worker.load(run_id)
    if (request := bindings.prepare_settled(worker, run, call, output)) is None:
        return None
    tool, writes = worker.contract.tools[call.tool], dict[str, Write]()
    with worker.database.transaction():
        before = {name: _state_of(worker, run, name) for name in tool.writes}

    def note(run: Run, resource: str, value: Json) -> None:
        writes[resource] = Write(value, before[resource])

    edit = partial(worker.edit, run_id)
    nobody = Access(worker, edit, call.node, [], [])
    access = Access(worker, edit, tool.name, tool.reads, tool.writes, caller=nobody, on_write=note)
    try:
        worker.sandbox.run(request, access.answer, now() + _SETTLED_MS)
    except WorkerError as error:
        message = f"nothing was settled, as `{request['function']}` failed: {error.message}"
        raise WorkerError(error.code, message) from error
    return writes


def make(worker: Worker, run: Run, call: Call, asked: dict[str, Write] | None) -> None:
    """Makes the `asked` writes, or else the kept ones. None replaces what another run wrote."""
    contract, tool = worker.contract, worker.contract.tools.get(call.tool)
    writes = _kept(worker, call) if asked is None else asked
    locked = {name for _, held in worker.store.locks() for name in held}
    for name in tool.writes if tool else []:
        write, place = writes.get(name), worker.resources.place(name, run)
        is_current = write and write.replaces == _state_of(worker, run, name)
        if write and (dumps(list(place)) in locked or (asked and not is_current)):
            raise WorkerError("in_use", f"`{name}` is being worked on; settle it again in a moment")
        if (
            write
            and is_current
            and not contract.types.fault(contract.resources[name].type, write.value)
        ):
            worker.resources.write(place, write.value)
        elif asked is None:
            why = "it may have changed since the call" if write else "the tool had not asked to"
            run.log("resource_not_written", by=call.tool, resource=name, why=why)


def _kept(worker: Worker, call: Call) -> dict[str, Write]:
    found = worker.store.get(_KIND, call.operation)
    return {name: Write(*each) for name, each in found["writes"].items()} if found else {}


def _state_of(worker: Worker, run: Run, resource: str) -> str:
    value = worker.resources.read(resource, run)
    return "" if value is ABSENT else digest(value)
