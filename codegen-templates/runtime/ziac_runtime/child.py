"""The far side of the sandbox: loads bound code once, then forks each process that is asked for."""

import functools
import gc
import http.client
import importlib
import inspect
import io
import os
import socket
import sys
import threading
import traceback
import typing
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from . import connectors, workspaces
from .context import Context
from .errors import Denied, PermanentError, TransientError, WorkerError, describe_error
from .processes import kill_group
from .values import Json, dumps, loads, plain

Function = Callable[..., Any]
_path = functools.cache(Path)
_REHEARSALS = 16
_IDLE_CALL = dumps(
    dict.fromkeys(["run_id", "operation_id", "customer", "repository", "load"], "")
    | dict.fromkeys(["state_dir", "workspace"], os.sep)
    | {"iteration": 1, "settings": {}, "secrets": {}, "value": {"": [0, ""]}}
)


def main(root: Path) -> int:
    """Its arguments are whether a tool is an MCP server's, and then the bound functions."""
    has_mcp, *bindings = sys.argv[1:]
    del sys.argv[1:]
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if has_mcp:
        # Once here, as it takes a second, rather than in each call.
        importlib.import_module("ziac_runtime.mcp_client")
    for binding in bindings:
        # Last on the path, so that a bound `email.py` cannot shadow the standard library's.
        for folder in ((root / "bound" / binding.rpartition(":")[0]).parent, root / "bound"):
            if str(folder) not in sys.path:
                sys.path.append(str(folder))
        # A module that fails to load says why when it is called.
        with suppress(Exception, SystemExit):
            function = _bound(binding)
            _annotation(function)
            if inspect.iscoroutinefunction(function):
                importlib.import_module("asyncio")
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
                    os.close(control.detach())
                    os.setpgid(0, 0)
                    _serve(descriptors[0])
                finally:
                    os._exit(0)
            children.add(pid)
            os.close(descriptors[0])
    finally:
        for pid in children:
            kill_group(pid)
    os._exit(0)


def _serve(channel: int) -> None:
    """Until the channel ends, which raises `ValueError`."""
    lines = io.BufferedReader(io.FileIO(channel, "r", closefd=False))
    replies = io.BufferedWriter(io.FileIO(channel, "w", closefd=False))
    turn = threading.Lock()

    def exchange(message: Json) -> Json:
        with turn:
            replies.write(dumps(message).encode() + b"\n")
            replies.flush()
            return loads(lines.readline().decode())

    def ask(kind: str, name: str, value: object, as_type: object) -> Any:
        reply = exchange({"ask": kind, "name": str(name), "value": plain(value)})
        if reply.get("failed") == "transient_error":
            raise TransientError(reply["message"], float(reply["retry_after"]))
        if reply.get("failed") in ("permanent_error", "unauthorized"):
            raise PermanentError(reply["message"], reply["contract"])
        if "failed" in reply:
            raise Denied(reply["failed"], reply["message"], reply["contract"])
        return None if reply["value"] is None else _as_type(as_type, reply["value"])

    # A first call must copy each inherited page that it touches, so one is made while idle.
    dumps(_call(loads(_IDLE_CALL), ask))
    sys.stdout.flush()
    outcome: Json = {"pid": os.getpid()}
    # The runtime ends this process when it has no more calls for it.
    while True:
        request = exchange(outcome)
        while "make" in request:
            with suppress(OSError):
                os.mkdir(request["make"])
            request = loads(lines.readline().decode())
        outcome = _call(request, ask)
        sys.stdout.flush()


def _rehearse() -> None:
    """Loads and caches here what each forked process otherwise would. Nothing leaves this one."""
    ours, theirs = socket.socketpair()
    with ours, theirs, suppress(ValueError):
        ours.sendall(f"{_IDLE_CALL}\n".encode() * _REHEARSALS)
        ours.shutdown(socket.SHUT_WR)
        _serve(theirs.fileno())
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
        *(_path(request["state_dir"]), request["customer"], request["secrets"], ask),
    )
    try:
        result = function(value, *request.get("more", []), context)
        if inspect.iscoroutine(result):
            result = importlib.import_module("asyncio").run(result)
        return {"result": plain(result)}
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
            _bound(request["load"])
        return _nothing
    return _bound(request["function"])


def _nothing(value: Any, context: Context) -> Any:
    return value


@functools.cache
def _bound(binding: str) -> Function:
    path, _, name = binding.rpartition(":")
    module = importlib.import_module(".".join(("bound", *Path(path.removesuffix(".py")).parts)))
    return getattr(module, name)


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
