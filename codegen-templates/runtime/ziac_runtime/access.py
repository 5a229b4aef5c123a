"""What one node or tool may do with resources."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager

from .errors import Denied
from .resources import Place
from .selection import ABSENT
from .state import Run
from .values import Json
from .worker import Worker


class Access:
    """Judges and traces each read and write. Writes wait here until `commit`."""

    def __init__(
        self,
        worker: Worker,
        transaction: Callable[[], AbstractContextManager[Run | None]],
        who: str,
        reads: Collection[str],
        writes: Collection[str],
        *,
        caller: "Access | None" = None,
        on_write: Callable[[Run, str, Json], None] = lambda run, resource, value: None,
    ) -> None:
        """`caller` is given for a tool, which sees the writes that its caller has yet to commit."""
        self._worker = worker
        self._transaction = transaction
        self._who = who
        self._on_write = on_write
        self._readable = {*reads, *writes}
        self._writable = writes
        self._is_tool = caller is not None
        self._inherited: dict[Place, Json] = caller._pending if caller else {}
        self._pending: dict[Place, Json] = {}

    def answer(self, kind: str, name: str, value: Json) -> Json:
        """Serves a request of bound code or of a model."""
        with self._transaction() as run:
            try:
                if kind == "call":
                    raise Denied("tool_not_allowed", f"`{self._who}` may call no tool")
                result = self._write(run, name, value) if kind == "write" else self._read(run, name)
            except Denied as denial:
                if run:
                    run.log("access_denied", by=self._who, to=name[:64], code=denial.code)
                raise
            if run:
                run.log(f"resource_{kind}", by=self._who, resource=name)
            return result

    def commit(self) -> None:
        """Within the transaction that records the work's success."""
        for place in list(self._pending):
            self._inherited.pop(place, None)
            self._worker.resources.write(place, self._pending.pop(place))

    def _read(self, run: Run | None, name: str) -> Json:
        if name not in self._readable:
            raise Denied("resource_not_allowed", f"`{self._who}` may not read that resource")
        resources, declared = self._worker.resources, self._worker.contract.resources[name]
        pending = self._inherited | self._pending
        place = resources.place(name, run) if pending else None
        value = pending[place] if place and place in pending else resources.read(name, run)
        if value is ABSENT:
            if declared.mutable:
                return None
            raise Denied("resource_empty", f"`{name}` has not been loaded")
        self._worker.contract.types.require(declared.type, value, f"the resource `{name}`")
        return value

    def _write(self, run: Run | None, name: str, value: Json) -> None:
        resources, declared = self._worker.resources, self._worker.contract.resources
        if name not in self._writable or not declared[name].mutable:
            raise Denied("resource_not_allowed", f"`{self._who}` may not write that resource")
        if not self._is_tool and resources.is_guarded(name):
            raise Denied("resource_guarded", f"`{name}` is written only through its tool")
        self._worker.contract.types.require(declared[name].type, value, f"the value for `{name}`")
        self._pending[resources.place(name, run)] = value
        if run:
            self._on_write(run, name, value)
