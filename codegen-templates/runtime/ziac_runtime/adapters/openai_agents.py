"""`openai-agents-sdk`: the worker drives the model itself. The SDK loads at the first request."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from .. import budget, tasks
from ..budget import Tokens
from ..contract import Contract
from ..desk import Desk
from ..errors import Closed, Interrupted, WorkerError
from ..state import now, run_of
from ..worker import Worker
from . import HANDSHAKE, Adapter, Reply, providers
from .task_tools import TaskTools


def adapter(contract: Contract) -> Adapter:
    return AgentsSdk(contract)


class AgentsSdk:
    name = "the OpenAI Agents SDK"

    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        ceilings = contract.spec.budget
        # Side by side, two tasks would each be told that all of the rest is theirs.
        self.at_once = 4 if ceilings.max_tokens is None and ceilings.max_cost is None else 1

    def locate(self) -> str:
        used = {each.provider or "openai" for each in self._contract.role_models}
        for provider in used:
            providers.endpoint(self._contract, provider)
        return f"has a key for {', '.join(sorted(used)) or 'no provider, and needs none'}"

    def ask(
        self, worker: Worker, model: str, prompt: str, should_stop: Callable[[], bool]
    ) -> Reply:
        place, reply = self._endpoint(model), Reply()
        from .openai_runner import Limits, Runner

        def count(tokens: Tokens | None) -> None:
            reply.tokens = reply.tokens.plus(tokens or Tokens())
            reply.is_unmetered |= tokens is None

        runner = Runner(
            self._contract, place, model, lambda: None if should_stop() else Limits(), count
        )
        try:
            reply.text = asyncio.run(runner.answer(prompt))
        except WorkerError as error:
            reply.trouble = error.message
        return reply

    def handshake(
        self, worker: Worker, model: str | None, should_stop: Callable[[], bool]
    ) -> Reply:
        """The tools are in this process, so only the model can be out of reach."""
        self.locate()
        return self.ask(worker, model, HANDSHAKE, should_stop) if model else Reply()

    def work(self, worker: Worker, token: str) -> None:
        try:
            tools = TaskTools(worker, token)
        except Closed:
            return
        contract, run_id, desk = worker.contract, run_of(token), Desk(worker)
        bound = contract.build.models[tools.role]
        place = providers.endpoint(contract, bound.provider or "openai")
        from .openai_runner import Limits, Runner

        def limits() -> Limits | None:
            run = worker.load(run_id)
            task = run.task_with(token)
            if task is None or task.answered or now() >= task.deadline:
                return None
            seconds = (task.deadline - now()) / 1000
            return Limits(budget.output_left(contract, run, bound.model), seconds)

        def charge(tokens: Tokens | None) -> None:
            if tokens is None:
                desk.charge_unknown(run_id, bound.model)
            else:
                desk.charge(run_id, bound.model, tokens, "provider")

        try:
            asyncio.run(Runner(contract, place, bound.model, limits, charge).work(tools))
        except Interrupted as error:
            with suppress(Closed), worker.edit_task(run_id, token) as (run, task):
                tasks.fail(worker, run, task, error)

    def _endpoint(self, model: str) -> providers.Endpoint:
        bound = (each for each in self._contract.build.models.values() if each.model == model)
        return providers.endpoint(self._contract, next((b.provider for b in bound), "") or "openai")
