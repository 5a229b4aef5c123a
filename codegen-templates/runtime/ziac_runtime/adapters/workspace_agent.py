"""A ChatGPT Workspace Agent."""

from ..bridge.workspace_agent import WorkspaceAgent
from ..contract import Contract
from . import Adapter
from .triggered import TriggeredHost


def adapter(contract: Contract) -> Adapter:
    return TriggeredHost("a ChatGPT Workspace Agent", "openai", WorkspaceAgent)
