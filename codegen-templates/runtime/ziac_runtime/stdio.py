"""The worker's two MCP servers on stdio. Each lists its tools at once, as a host waits for that."""

import os
import threading
from contextlib import ExitStack, closing

from . import adapters, attendant, inbound, server
from .attendant import Attendant
from .contract import Contract
from .dispatcher import Dispatcher
from .driver import Driver
from .errors import WorkerError
from .tokens import Caller
from .toolset import Offer, Tools
from .values import Json
from .worker import Worker


def serve_host(contract: Contract) -> None:
    """The plugin's server. It opens the state at the first call."""
    only, opening = os.environ.get("ZIAC_TASK"), threading.Lock()
    opened: list[Attendant] = []

    def offers() -> dict[str, Offer]:
        if only and not opened:
            adapters.start_mark(contract.state_dir, only).touch()
        return attendant.offers(contract)

    with ExitStack() as stack:

        def serve(name: str, arguments: dict[str, Json], call_id: str) -> Json:
            with opening:
                if not opened:
                    opened.append(stack.enter_context(closing(Attendant(Worker(contract), only))))
            return opened[0].serve(name, arguments, call_id)

        server.on_stdio(contract, attendant.INSTRUCTIONS, Tools(offers, serve))


def serve_caller(driver: Driver, customer: str) -> None:
    """The `mcp` triggers, for whoever may start this process. It works while it is connected."""
    worker, caller = driver.worker, Caller(name="stdio", customer=customer)
    if not worker.contract.events("mcp"):
        raise WorkerError("unknown_trigger", "this worker has no `mcp` trigger")
    with Dispatcher(driver, customer=customer) as dispatcher:
        tools = inbound.tools(worker, caller, dispatcher.start)
        server.on_stdio(worker.contract, inbound.INSTRUCTIONS, tools)
