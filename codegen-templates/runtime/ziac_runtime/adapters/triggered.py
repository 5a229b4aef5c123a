"""A host in the cloud: each task is a trigger, and its output comes back to the service."""

from collections.abc import Callable

from .. import qualify
from ..bridge.summoner import Summoner
from ..bridge.trigger import Trigger
from ..errors import WorkerError
from ..worker import Worker
from . import Reply, providers


class TriggeredHost(Summoner):
    def __init__(self, name: str, provider: str, connect: Callable[[], Trigger]) -> None:
        super().__init__(connect)
        self.name, self._provider = name, provider

    def locate(self) -> str:
        return self._connect().address.url

    def ask(
        self, worker: Worker, model: str, prompt: str, should_stop: Callable[[], bool]
    ) -> Reply:
        """Its words cannot be read back, and it has tools, so its provider's API answers."""
        return providers.ask(worker, self._provider, model, prompt)

    def handshake(
        self, worker: Worker, model: str | None, should_stop: Callable[[], bool]
    ) -> Reply:
        try:
            service = qualify.Service(worker.contract)
            service.serves_this_build()
            return Reply(text=service.is_called_back(self._connect(), should_stop))
        except WorkerError as error:
            return Reply(trouble=error.message)
