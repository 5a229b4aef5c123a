"""Runs each call of bound code in a process of its own, and answers its requests.

The process has no state, no credential and no secret but those that it is handed, and it dies
with the runtime, so a call never outlives the record of who is making it.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from . import environment
from .credentials import redact
from .errors import Closed, Interrupted, PermanentError, TransientError, Unauthorized, WorkerError
from .state import now
from .values import Json, dumps, loads

MAX_MESSAGE_BYTES = 64 * 2**20
_POLL_SECONDS = 0.5
_STARTUP_MS = 120_000

Answer = Callable[[str, str, Json], Json]


class Sandbox:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._nursery: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def run(
        self,
        request: dict[str, Json],
        answer: Answer,
        deadline: int,
        check: Callable[[], object] = lambda: None,
    ) -> Json:
        """The function's result. `check` is called while it runs, and stops it by raising."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self._spawn(theirs)
            ours.settimeout(_POLL_SECONDS)
            began = now()
            try:
                pid = _receive(ours, began + _STARTUP_MS, check)["pid"]
            except Interrupted as error:
                raise TransientError("the process for bound code did not start") from error
            # Loading the bound code for the first time is not the call's doing.
            deadline += now() - began
            try:
                message = _exchange(ours, request, deadline, check)
                while "ask" in message:
                    message = _exchange(ours, _reply(answer, message), deadline, check)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(pid, signal.SIGKILL)
        if "failed" in message:
            raise _failure(message, list(request["secrets"].values()))
        return message["result"]

    def close(self) -> None:
        with self._lock:
            if self._nursery:
                process, control = self._nursery
                control.close()
                process.wait()
                self._nursery = None

    def _spawn(self, channel: socket.socket) -> None:
        with self._lock:
            if self._nursery is None or self._nursery[0].poll() is not None:
                control, theirs = socket.socketpair()
                with theirs:
                    process = subprocess.Popen(
                        environment.module_command(
                            sys.executable, self._root, "ziac_runtime.child"
                        ),
                        stdin=theirs.fileno(),
                        stdout=2,
                        env=environment.inherited(),
                        start_new_session=True,
                    )
                self._nursery = process, control
            socket.send_fds(self._nursery[1], [b"."], [channel.fileno()])


def _reply(answer: Answer, message: dict[str, Json]) -> dict[str, Json]:
    try:
        return {"value": answer(message["ask"], message["name"], message["value"])}
    except Closed:
        raise
    except WorkerError as error:
        return describe_error(error)


def describe_error(error: WorkerError) -> dict[str, Json]:
    retryable = isinstance(error, Interrupted) and error.retryable
    return {
        "failed": "transient_error" if retryable else error.code,
        "message": error.message,
        "contract": error.contract,
        "retry_after": str(error.retry_after or 0) if isinstance(error, TransientError) else "0",
    }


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


def _exchange(
    channel: socket.socket, message: Json, deadline: int, check: Callable[[], object]
) -> dict[str, Json]:
    channel.settimeout(None)
    with suppress(ConnectionError):
        channel.sendall(dumps(message).encode() + b"\n")
    channel.settimeout(_POLL_SECONDS)
    return _receive(channel, deadline, check)


def _receive(channel: socket.socket, deadline: int, check: Callable[[], object]) -> dict[str, Json]:
    """One line. The two sides take turns, so nothing ever follows it."""
    received = bytearray()
    while not received.endswith(b"\n"):
        if now() > deadline:
            raise Interrupted("timeout", "the bound code ran out of time", retryable=True)
        try:
            chunk = channel.recv(2**16)
        except TimeoutError:
            check()
            continue
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise Interrupted("crashed", "the bound code's process died", retryable=True)
        received += chunk
        if len(received) > MAX_MESSAGE_BYTES:
            raise Interrupted("too_large", "a value is over the limit of 64 MiB", retryable=False)
    return loads(bytes(received))
