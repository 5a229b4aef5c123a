"""The one web application of `serve`."""

import socket
import threading

import uvicorn
from starlette.applications import Starlette
from starlette.routing import BaseRoute, Mount

from .. import heartbeat, inbox
from ..driver import Driver
from ..worker import Worker


def application(worker: Worker) -> Starlette:
    routes: list[BaseRoute] = [Mount("/inbox", routes=inbox.routes(worker))]
    return Starlette(routes=routes)


def serve(driver: Driver, host: str, port: int) -> None:
    with socket.create_server((host, port)) as listener:
        print(f"Serving on http://{host}:{listener.getsockname()[1]}", flush=True)
        threading.Thread(target=heartbeat.watch, args=(driver, None), daemon=True).start()
        config = uvicorn.Config(application(driver.worker), log_level="warning")
        uvicorn.Server(config).run([listener])
