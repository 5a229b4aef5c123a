"""The far side of the sandbox: loads bound code once, then forks each process that is asked for."""

import asyncio
import functools
import gc
import http.client
import importlib
import inspect
import io
import os
import signal
import socket
import sys
import threading
import traceback
import typing
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel, TypeAdapter

from . import connectors, workspaces
from .context import Context
from .contract import Contract
from .errors import Denied, PermanentError, TransientError, WorkerError
from .sandbox import describe_error
from .values import Json, dumps, loads, plain

Function = Callable[..., Any]


def main(root: Path) -> int:
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    contract = Contract.load(root)
    if any(tool.kind == "mcp" for tool in contract.spec.tools):
        # Once here, as it takes a second, rather than in each call.
        importlib.import_module("ziac_runtime.mcp_client")
    for binding in contract.functions():
        # Last on the path, so that a bound `email.py` cannot shadow the standard library's.
        for folder in ((root / "bound" / binding.rpartition(":")[0]).parent, root / "bound"):
            if str(folder) not in sys.path:
                sys.path.append(str(folder))
        # A module that fails to load says why when it is called.
        with suppress(Exception, SystemExit):
            _annotation(getattr(_module(binding), binding.rpartition(":")[2]))
    _annotation(_nothing)
    _rehearse()
    # The collector would otherwise write to every inherited page, and so have it copied.
    gc.freeze()
    children: set[int] = set()
    try:
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            children = {pid for pid in children if os.waitpid(pid, os.WNOHANG)[0] == 0}
            pid = os.fork()
            if pid == 0:
                try:
                    control.close()
                    os.setpgid(0, 0)
                    _serve(socket.socket(fileno=descriptors[0]))
                finally:
                    os._exit(0)
            children.add(pid)
            os.close(descriptors[0])
    finally:
        for pid in children:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)
    os._exit(0)


def _serve(channel: socket.socket) -> None:
    lines = channel.makefile("rb")
    turn = threading.Lock()

    def exchange(message: Json) -> Json:
        with turn:
            channel.sendall(dumps(message).encode() + b"\n")
            return loads(lines.readline())

    def ask(kind: str, name: str, value: object, as_type: object) -> Any:
        reply = exchange({"ask": kind, "name": str(name), "value": plain(value)})
        if reply.get("failed") == "transient_error":
            raise TransientError(reply["message"], float(reply["retry_after"]))
        if reply.get("failed") in ("permanent_error", "unauthorized"):
            raise PermanentError(reply["message"], reply["contract"])
        if "failed" in reply:
            raise Denied(reply["failed"], reply["message"], reply["contract"])
        return None if reply["value"] is None else _as_type(as_type, reply["value"])

    _warm_up(ask)
    outcome: Json = {"pid": os.getpid()}
    # The runtime ends this process when it has no more calls for it.
    while True:
        outcome = _call(exchange(outcome), ask)
        sys.stdout.flush()


def _warm_up(ask: Callable[[str, str, object, object], Any]) -> None:
    """A first call must copy each inherited page that it touches, so one is made while idle."""
    idle = dict.fromkeys(["run_id", "operation_id", "customer", "repository"], "")
    folders = dict.fromkeys(["state_dir", "workspace"], os.sep)
    more = {"iteration": 1, "settings": {}, "secrets": {}, "value": {"": [0]}, "load": None}
    dumps(_call(loads(dumps(idle | folders | more).encode()), ask))


def _rehearse() -> None:
    """Loads what the first HTTP request of each forked process would. Nothing is sent."""
    request = urllib.request.Request("http://127.0.0.1/")
    urllib.request.build_opener()
    socket.getaddrinfo(request.host, 80, flags=socket.AI_NUMERICHOST)
    http.client.parse_headers(io.BytesIO(b"Content-Type: application/json\r\n\r\n"))


def _call(request: dict[str, Json], ask: Callable[[str, str, object, object], Any]) -> Json:
    try:
        _enter_folders(request)
        function = _function(request)
        value = _as_type(_annotation(function), request["value"])
    except (Exception, SystemExit) as error:
        return describe_error(WorkerError("not_started", _summary(error)))
    context = Context(
        *(request["run_id"], request["iteration"], request["operation_id"], request["settings"]),
        *(Path(request["state_dir"]), request["customer"], request["secrets"], ask),
    )
    try:
        result = function(value, *request.get("more", []), context)
        return {"result": plain(asyncio.run(result) if inspect.iscoroutine(result) else result)}
    except WorkerError as error:
        return describe_error(error)
    except (ConnectionError, TimeoutError) as error:
        return describe_error(WorkerError("connection_lost", _summary(error)))
    except (Exception, SystemExit) as error:
        return describe_error(WorkerError("exception", _summary(error)))


def _enter_folders(request: dict[str, Json]) -> None:
    if not os.path.isdir(request["state_dir"]):
        os.makedirs(request["state_dir"], exist_ok=True)
    if source := request["repository"]:
        workspaces.make(Path(request["workspace"]), Path(source))
    elif not os.path.isdir(request["workspace"]):
        os.makedirs(request["workspace"], exist_ok=True)
    os.chdir(request["workspace"])


def _function(request: dict[str, Json]) -> Function:
    secrets = list(request["secrets"])
    if "order" in request:
        from .delegation import sender

        return sender.at_url(request["url"], request["order"], secrets)
    if request.get("kind") == "mcp" and "function" not in request:
        from . import mcp_client

        if "url" in request:
            return mcp_client.at_url(request["url"], request["tool"], secrets)
        return mcp_client.on_stdio(request["command"], request["tool"], secrets)
    if "url" in request:
        return connectors.http(request["url"], secrets)
    if "load" in request:
        if request["load"]:
            _function({"function": request["load"], "secrets": {}})
        return _nothing
    binding = request["function"]
    return getattr(_module(binding), binding.rpartition(":")[2])


def _nothing(value: Any, context: Context) -> None:
    return None


@functools.cache
def _module(binding: str) -> ModuleType:
    path = binding.rpartition(":")[0].removesuffix(".py")
    return importlib.import_module(".".join(("bound", *Path(path).parts)))


@functools.cache
def _annotation(function: Function) -> object:
    """The annotation of `value` if it names a model. Other values stay plain JSON."""
    first = next(iter(inspect.signature(function).parameters))
    annotation = typing.get_type_hints(function).get(first)
    parts = _parts(annotation, set())
    return (
        annotation if any(isinstance(p, type) and issubclass(p, BaseModel) for p in parts) else Any
    )


def _parts(annotation: object, seen: set[int]) -> Iterator[object]:
    if id(annotation) in seen:
        return
    seen.add(id(annotation))
    if isinstance(annotation, str | typing.ForwardRef):
        name = annotation if isinstance(annotation, str) else annotation.__forward_arg__
        with suppress(Exception):
            yield from _parts(eval(name, vars(sys.modules["models"])), seen)
        return
    yield annotation
    for part in (*typing.get_args(annotation), getattr(annotation, "__value__", None)):
        yield from _parts(part, seen)


def _as_type(annotation: Any, value: Json) -> Any:
    if annotation is Any:
        return value
    return TypeAdapter[Any](annotation).validate_python(value)


def _summary(error: BaseException) -> str:
    """The exception, and the last line of bound code that it passed through."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if "/bound/" in f.filename]
    place = (
        f" at {frames[-1].filename.rpartition('/bound/')[2]}:{frames[-1].lineno}" if frames else ""
    )
    return f"{type(error).__name__}{place}: {error}"
