"""The one web application of `serve`, and the process around it."""

import ipaddress
import socket
import ssl
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.routing import BaseRoute, Mount, Route

from .. import connectors, inbox, notices
from ..dispatcher import Dispatcher
from ..driver import Driver
from ..errors import WorkerError
from ..log import log
from . import callers
from .api import Api
from .linking import Linking
from .remote import Remote

_LAST_REQUEST_SECONDS = 10


class Address(NamedTuple):
    host: str
    port: int
    url: str | None = None
    """Where people reach it, if that is through a proxy."""
    certificate: Path | None = None
    """A PEM file with the certificate chain and its key."""


def application(driver: Driver, on_accepted: Callable[[str], None]) -> Starlette:
    worker, remote = driver.worker, Remote(driver, on_accepted)
    routes: list[BaseRoute] = [
        Mount("/inbox", routes=inbox.routes(worker)),
        *Api(worker, on_accepted).routes(),
        *Linking(worker).routes(),
        Route(worker.contract.mcp_path, remote),
    ]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncGenerator[None]:
        async with remote.manager.run():
            yield

    return Starlette(routes=routes, lifespan=lifespan)


def serve(driver: Driver, address: Address) -> None:
    """Until it is stopped, or the worker is built again."""
    worker, contract = driver.worker, driver.worker.contract
    for trigger in contract.events("webhook", "api"):
        callers.signing_secrets(worker, trigger)

    def stop() -> None:
        server.should_exit = True

    dispatcher = Dispatcher(driver, on_superseded=stop)
    server = uvicorn.Server(_configure(application(driver, dispatcher.start), address))
    with _listen(address) as listener:
        own = _url_of(listener, address)
        notices.publish_address(worker, _origin(address.url or contract.build.service_url or own))
        with dispatcher:
            print(f"Serving on {own}\nThe inbox is at {notices.address(worker)}", flush=True)
            server.run([listener])


def _configure(app: Starlette, address: Address) -> uvicorn.Config:
    # An access log would hold each request's own path and query, which may be anything.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_LAST_REQUEST_SECONDS,
        ssl_certfile=address.certificate,
    )
    try:
        config.load()
    except (ssl.SSLError, FileNotFoundError) as error:
        message = f"{address.certificate} is no PEM file with a certificate and its key"
        raise WorkerError("bad_certificate", message) from error
    return config


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family)
    except (OSError, OverflowError) as error:
        message = f"cannot listen on {address.host}, port {address.port}: {error}"
        raise WorkerError("cannot_listen", f"{message}; see --host and --port") from error
    # asyncio sets this only on its own sockets. Without it, a kept-alive answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_of(listener: socket.socket, address: Address) -> str:
    host, port = listener.getsockname()[:2]
    if not (address.certificate or ipaddress.ip_address(host).is_loopback):
        log("warning: tokens cross the network in the clear; use --certificate, or a TLS proxy")
    scheme = "https" if address.certificate else "http"
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def _origin(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise WorkerError("bad_url", "--url takes an address such as https://worker.example.org")
    return connectors.origin(url)
