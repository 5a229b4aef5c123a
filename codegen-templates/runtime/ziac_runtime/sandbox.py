"""Runs bound code in processes of its run's own, and answers its requests.

A process has no state, no credential and no secret but those that it is handed, and it dies
with the runtime, so a call never outlives the record of who is making it.
"""

import select
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from . import environment
from .contract import Contract
from .credentials import redact
from .errors import (
    Closed,
    Interrupted,
    PermanentError,
    TransientError,
    Unauthorized,
    WorkerError,
    describe_error,
)
from .processes import kill_group
from .state import now
from .values import Json, dumps, loads

MAX_MESSAGE_BYTES = 64 * 2**20
_POLL_MS = 500
_STARTUP_MS = 120_000
_SPARES = 2

Answer = Callable[[str, str, Json], Json]


class _Process:
    """It and the runtime take turns to send one line."""

    def __init__(self, channel: socket.socket, replace: Callable[[], None]) -> None:
        self.channel = channel
        self._replace = replace
        self.secrets: set[str] = set()
        """The names of those that it has been handed."""
        self._pid: int | None = None
        self._readable = select.poll()
        self._readable.register(channel, select.POLLIN)

    def greet(self, check: Callable[[], object]) -> None:
        self._pid = self._receive(now() + _STARTUP_MS, check)["pid"]
        if not self.is_alive():
            raise Interrupted("crashed", "it died while it waited", retryable=True)

    def is_alive(self) -> bool:
        """Between calls it says nothing, so anything to read is the end of its channel."""
        return not self._readable.poll(0)

    def exchange(
        self, message: Json, deadline: int, check: Callable[[], object]
    ) -> dict[str, Json]:
        with suppress(ConnectionError):
            self.channel.sendall(dumps(message).encode() + b"\n")
        return self._receive(deadline, check)

    def end(self) -> None:
        assert self._pid, "it has been greeted"
        with self.channel:
            kill_group(self._pid)
        self._replace()

    def _receive(self, deadline: int, check: Callable[[], object]) -> dict[str, Json]:
        received = bytearray()
        while not received.endswith(b"\n"):
            if now() > deadline:
                raise Interrupted("timeout", "the bound code ran out of time", retryable=True)
            if not self._readable.poll(_POLL_MS):
                check()
                continue
            try:
                chunk = self.channel.recv(2**16)
            except ConnectionError:
                chunk = b""
            if not chunk:
                raise Interrupted("crashed", "the bound code's process died", retryable=True)
            received += chunk
            if len(received) > MAX_MESSAGE_BYTES:
                raise Interrupted(
                    "too_large", "a value is over the limit of 64 MiB", retryable=False
                )
        return loads(received.decode())


_idle: ContextVar[list[_Process] | None] = ContextVar("idle", default=None)


@contextmanager
def sharing() -> Generator[None]:
    """Lets this thread's calls, all of one run, follow each other in one process.

    Starting a process takes longer than all else that the runtime does for a call.
    """
    idle: list[_Process] = []
    outer = _idle.set(idle)
    try:
        yield
    finally:
        _idle.reset(outer)
        for process in idle:
            process.end()


class Sandbox:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._lock = threading.Lock()
        self._nursery: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._spares: list[socket.socket] = []

    def run(
        self,
        request: dict[str, Json],
        answer: Answer,
        deadline: int,
        check: Callable[[], object] = lambda: None,
    ) -> Json:
        """The function's result. `check` is called while it runs, and stops it by raising."""
        began, idle = now(), _idle.get()
        process = _reusable(idle or [], set(request["secrets"])) or self._start(check)
        process.secrets.update(request["secrets"])
        # Loading the bound code for the first time is not the call's doing.
        deadline += now() - began
        message: dict[str, Json] = {}
        try:
            message = process.exchange(request, deadline, check)
            while "ask" in message:
                message = process.exchange(_reply(answer, message), deadline, check)
        finally:
            if idle is not None and "result" in message:
                idle.append(process)
            else:
                process.end()
        if "failed" in message:
            raise _failure(message, list(request["secrets"].values()))
        return message["result"]

    def warm_up(self) -> None:
        """Has the bound code loaded while the caller does something else."""
        with self._lock:
            self._spares = self._spares or [self._fork()]

    def prepare(self, workspace: Path) -> None:
        """Has the next process make a run's folder while the caller does something else."""
        with self._lock, suppress(OSError):
            if self._spares:
                self._spares[0].sendall(dumps({"make": str(workspace)}).encode() + b"\n")

    def close(self) -> None:
        with self._lock:
            self._end_nursery()

    def _start(self, check: Callable[[], object]) -> _Process:
        """Takes a spare process, and leaves one for another call that starts meanwhile."""
        with self._lock:
            if self._nursery and self._nursery[0].poll() is not None:
                self._end_nursery()
            self._stock()
            channel = self._spares.pop(0)
        process = _Process(channel, self._replace)
        try:
            process.greet(check)
        except BaseException as error:
            channel.close()
            if isinstance(error, Interrupted):
                raise TransientError("the process for bound code did not start") from error
            raise
        return process

    def _replace(self) -> None:
        """Once a process has ended, as a fork beside its calls would slow them."""
        # The next call makes its own if this fails, and then says why.
        with self._lock, suppress(OSError):
            if self._nursery:
                self._stock()

    def _stock(self) -> None:
        while len(self._spares) < _SPARES:
            self._spares.append(self._fork())

    def _fork(self) -> socket.socket:
        self._nursery = self._nursery or self._start_nursery()
        ours, theirs = socket.socketpair()
        # If the nursery has just died, the channel's end says so.
        with theirs, suppress(ConnectionError):
            socket.send_fds(self._nursery[1], [b"."], [theirs.fileno()])
        return ours

    def _start_nursery(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        """It is told what to load: all that it holds besides makes each fork slower."""
        contract, (control, theirs) = self._contract, socket.socketpair()
        command = environment.module_command(sys.executable, contract.root, "ziac_runtime.child")
        has_mcp = any(tool.kind == "mcp" for tool in contract.spec.tools)
        with theirs:
            process = subprocess.Popen(
                [*command, "mcp" if has_mcp else "", *contract.functions()],
                stdin=theirs.fileno(),
                stdout=2,
                env=environment.inherited(),
                start_new_session=True,
            )
        return process, control

    def _end_nursery(self) -> None:
        for spare in self._spares:
            spare.close()
        if self._nursery:
            process, control = self._nursery
            control.close()
            process.wait()
        self._nursery, self._spares = None, []


def _reusable(idle: list[_Process], secrets: set[str]) -> _Process | None:
    """A process that has seen no secret but these."""
    found = next((each for each in idle if each.secrets <= secrets and each.is_alive()), None)
    if found:
        idle.remove(found)
    return found


def _reply(answer: Answer, message: dict[str, Json]) -> dict[str, Json]:
    try:
        return {"value": answer(message["ask"], message["name"], message["value"])}
    except Closed:
        raise
    except WorkerError as error:
        return describe_error(error)


def _failure(message: dict[str, Json], secrets: list[str]) -> WorkerError:
    code, text = message["failed"], redact(message["message"], secrets)[:2000]
    if code == "transient_error":
        return TransientError(text, float(message["retry_after"]))
    if code == "permanent_error":
        return PermanentError(text, message["contract"])
    if code == "unauthorized":
        return Unauthorized(text)
    if code == "not_started":
        return PermanentError(text)
    error = Interrupted(code, text, retryable=code == "connection_lost")
    error.contract = message["contract"]
    return error
