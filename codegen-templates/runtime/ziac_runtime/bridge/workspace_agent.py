"""The trigger of a ChatGPT Workspace Agent."""

import time

from ..errors import WorkerError
from .trigger import Address, InDoubt, name_in

_RUNS = {"OpenAI-Beta": "workspace_agent_runs=v1"}
_RESTS_SECONDS = (0.5, 2)


class WorkspaceAgent:
    name = "The Workspace Agent"

    def __init__(self) -> None:
        self.address = Address.given("the Workspace Agent", "/trigger")

    def fire(self, text: str, key: str) -> str | None:
        """A request in doubt is sent again under its key, for which the API starts one run."""
        try:
            return self._send(text, key)
        except InDoubt as doubt:
            for rest in _RESTS_SECONDS:
                time.sleep(rest)
                try:
                    return self._send(text, key)
                except WorkerError:
                    continue  # A refusal now says nothing about the first request.
            raise doubt

    def has_ended(self, reference: str) -> bool:
        url = f"{self.address.url.removesuffix('/trigger')}/runs/{reference}"
        return self.address.get(url, _RUNS).get("status") in ("completed", "failed")

    def _send(self, text: str, key: str) -> str | None:
        # A conversation of its own, so that a task sees no other customer's.
        body = {"input": text, "conversation_key": key}
        answer = self.address.post(body, {"Idempotency-Key": key, **_RUNS})
        return name_in(answer, "agent_trigger_run_id")
