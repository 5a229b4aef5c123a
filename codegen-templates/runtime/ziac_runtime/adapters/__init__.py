"""How each target reaches its model. Only this package may know a vendor's SDK or program."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..budget import Tokens
from ..contract import Contract
from ..driver import Model
from ..values import short_id
from ..worker import Worker

HANDSHAKE = "This is a connection test. Reply with the word: ready."


@dataclass
class Reply:
    text: str = ""
    tokens: Tokens = Tokens()
    trouble: str = ""
    """Why it failed, if it did, with the step that fixes that."""
    is_unmetered: bool = False
    """The provider may bill for more than `tokens`, as it gave no receipt."""


class Adapter(Model, Protocol):
    name: str

    def locate(self) -> str:
        """What it would use. Raises `host_unavailable`, with the remedy, if that is missing."""
        ...

    def ask(
        self, worker: Worker, model: str, prompt: str, should_stop: Callable[[], bool]
    ) -> Reply:
        """One answer, from a fresh context that has no tools."""
        ...

    def handshake(
        self, worker: Worker, model: str | None, should_stop: Callable[[], bool]
    ) -> Reply:
        """Tries whether a task would reach both the model and the worker's tools."""
        ...


def of(contract: Contract) -> Adapter:
    """Its module is imported only now, as a worker has only its own SDK."""
    return importlib.import_module(f".{contract.profile.adapter}", __name__).adapter(contract)


def start_mark(state_dir: Path, token: str) -> Path:
    """The file that a headless session's server makes once the host has connected."""
    return state_dir / short_id("started", token)
