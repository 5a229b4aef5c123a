"""The API trigger of a Claude Code routine."""

import os

from .. import budget
from ..contract import Contract
from ..driver import Model
from .summoner import Summoner
from .trigger import TOKEN, URL, Address, name_in

_HEADERS = {
    "anthropic-version": "2023-06-01",
    "anthropic-beta": "experimental-cc-routine-2026-04-01",
}


def model(contract: Contract) -> Model | None:
    """Nothing without a trigger, or under a ceiling on tokens or cost: a routine has no meter."""
    is_wanted = URL in os.environ or TOKEN in os.environ
    return Summoner(Routine) if is_wanted and not budget.is_metered(contract) else None


class Routine:
    name = "The routine"

    def __init__(self) -> None:
        self.address = Address.given("the routine", "/fire")

    def fire(self, text: str, key: str) -> str | None:
        """This API has no idempotency key, so a request in doubt is never sent again."""
        return name_in(self.address.post({"text": text}, _HEADERS), "claude_code_session_id")

    def has_ended(self, reference: str) -> bool:
        """A routine's token can read nothing."""
        return False
