"""A ChatGPT Workspace Agent: each task is a trigger, and its output comes back to the service."""

from collections.abc import Callable

from .. import qualify
from ..bridge.summoner import Summoner
from ..bridge.workspace_agent import WorkspaceAgent
from ..contract import Contract
from ..errors import WorkerError
from ..worker import Worker
from . import Adapter, Reply, providers


def adapter(contract: Contract) -> Adapter:
    return TriggeredAgent()


class TriggeredAgent(Summoner):
    name = "a ChatGPT Workspace Agent"

    def __init__(self) -> None:
        super().__init__(WorkspaceAgent)

    def locate(self) -> str:
        return WorkspaceAgent().address.url

    def ask(
        self, worker: Worker, model: str, prompt: str, should_stop: Callable[[], bool]
    ) -> Reply:
        """The agent's words cannot be read back, and it has tools, so OpenAI's API answers."""
        return providers.ask(worker, "openai", model, prompt)

    def handshake(
        self, worker: Worker, model: str | None, should_stop: Callable[[], bool]
    ) -> Reply:
        try:
            service = qualify.Service(worker.contract)
            service.serves_this_build()
            return Reply(text=service.is_called_back(WorkspaceAgent(), should_stop))
        except WorkerError as error:
            return Reply(trouble=error.message)
