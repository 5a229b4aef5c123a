"""Runs one agent on the OpenAI Agents SDK, with each request bounded and its receipt read."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import agents
import httpx2
import openai
from agents.tool_context import ToolContext
from openai.types.shared import Reasoning

from .. import connectors
from ..budget import Tokens
from ..contract import Contract
from ..errors import Closed, Interrupted, WorkerError
from . import providers
from .task_tools import TaskTools

_MAX_OUTPUT_TOKENS = 16_384
# The Responses API refuses a lower limit.
_LEAST_OUTPUT_TOKENS = 16
_REQUEST_SECONDS = 300
_RETRY_SECONDS = (0.5, 2.0)
_LONGEST_RETRY_SECONDS = 30
_TURNS_BESIDE_CALLS = 25
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)

# Its log repeats what the trace says, and may quote a request.
logging.getLogger("openai.agents").setLevel(logging.CRITICAL)


class Limits(NamedTuple):
    """What is left for the next request."""

    tokens: int | None = None
    seconds: float = float("inf")


@dataclass
class Runner:
    contract: Contract
    endpoint: providers.Endpoint
    model: str
    limits: Callable[[], Limits | None]
    """`None` once no request may be made."""
    charge: Callable[[Tokens | None], None]
    """Hears of each request that may be billed: `None` if there is no receipt."""

    async def answer(self, prompt: str) -> str:
        return await self._run(agents.Agent[None](name="answer"), prompt, None)

    async def work(self, tools: TaskTools) -> None:
        """Raises `Interrupted` if the model failed, and `host_unavailable` if it is not reached."""

        async def invoke(context: ToolContext[Any], arguments: str) -> str:
            return await asyncio.to_thread(tools.invoke, context.tool_name, arguments)

        offered: list[agents.Tool] = [
            agents.FunctionTool(name, offer.description, offer.parameters, invoke, False)
            for name, offer in tools.offers.items()
        ]
        agent = agents.Agent[None](name=tools.role, instructions=tools.instructions, tools=offered)
        try:
            last_words = await self._run(agent, tools.message, tools)
        except Closed:
            return
        tools.take_last_words(last_words)

    async def _run(self, agent: agents.Agent[None], message: str, tools: TaskTools | None) -> str:
        is_traced = self.contract.build.environment.get("tracing") is True
        agents.set_tracing_disabled(not is_traced)
        if is_traced:
            agents.set_tracing_export_api_key(providers.endpoint(self.contract, "openai").key)

        def deny(call: agents.ToolErrorFormatterArgs[Any]) -> str | None:
            is_unknown = tools is not None and call.kind == "tool_not_found"
            return tools.invoke(call.tool_name, "{}") if tools and is_unknown else None

        async with self._model() as model:
            config = agents.RunConfig(
                model=model,
                model_settings=self._settings(),
                tracing_disabled=not is_traced,
                trace_include_sensitive_data=False,
                workflow_name=self.contract.name,
                tool_execution=agents.ToolExecutionConfig(max_function_tool_concurrency=1),
                tool_not_found_behavior="return_error_to_model",
                tool_error_formatter=deny,
            )
            # The SDK would otherwise add the settings of its own default model.
            agent = replace(agent, model=model, model_settings=agents.ModelSettings())
            turns = self.contract.spec.budget.max_tool_calls + _TURNS_BESIDE_CALLS if tools else 1
            try:
                result = await agents.Runner.run(agent, message, max_turns=turns, run_config=config)
            except agents.AgentsException as error:
                if isinstance(error.__cause__, WorkerError):
                    raise error.__cause__ from None
                raise _failed(f"the model gave no usable reply ({type(error).__name__})") from None
        return str(result.final_output or "")

    def _settings(self) -> agents.ModelSettings:
        if self.endpoint.provider != "openai":
            return agents.ModelSettings()
        effort = self.contract.build.environment.get("reasoning_effort")
        return agents.ModelSettings(
            store=False, reasoning=Reasoning(effort=effort) if effort else None
        )

    @asynccontextmanager
    async def _model(self) -> AsyncGenerator[agents.Model]:
        place, is_openai = self.endpoint, self.endpoint.provider == "openai"
        # The client reads these from OpenAI's variables, which are not for another provider.
        own = (
            {} if is_openai else {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        )
        async with _Meter(self.charge) as meter:
            client = openai.AsyncOpenAI(
                api_key=place.key,
                base_url=place.url,
                default_headers=own,  # pyright: ignore[reportArgumentType]  # it takes `omit`
                http_client=meter,
                max_retries=0,
            )
            uses_chat = self.contract.build.environment.get("api") == "chat_completions"
            is_responses = is_openai and not uses_chat
            api = agents.OpenAIResponsesModel if is_responses else agents.OpenAIChatCompletionsModel
            yield _Bounded(self, api(self.model, client))


class _Meter(httpx2.AsyncClient):
    """Reads receipts on the wire: the SDK makes a missing one zero, and raises on a cut reply."""

    def __init__(self, charge: Callable[[Tokens | None], None]) -> None:
        super().__init__()
        self._charge = charge

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            response = await super().send(request, **options)
            body = await response.aread()
        except _NEVER_SENT:
            raise
        except httpx2.RequestError:
            self._charge(None)
            raise
        if response.is_success:
            self._charge(providers.receipt(body))
        return response


class _Bounded(agents.Model):
    """Asks what is left before each request, a repeated one too."""

    def __init__(self, runner: Runner, inner: agents.Model) -> None:
        self._runner, self._inner = runner, inner

    async def get_response(self, *arguments: Any, **named: Any) -> agents.ModelResponse:
        place, waits = self._runner.endpoint, list(_RETRY_SECONDS)
        while True:
            named["model_settings"] = self._bounded(named["model_settings"])
            try:
                return await self._inner.get_response(*arguments, **named)
            except openai.APIStatusError as error:
                status, trouble = (
                    error.status_code,
                    place.refusal(error.status_code, error.response.text),
                )
                if status in (400, 413, 422):
                    raise _failed(trouble) from None
                asked = connectors.seconds(error.response.headers.get("retry-after")) or 0
                may_pass = status in (408, 409, 429) or status >= 500
            except openai.APIConnectionError as error:
                if isinstance(error.__cause__, WorkerError):
                    raise error.__cause__ from None
                trouble, asked, may_pass = place.unreachable(), 0, True
            except (openai.OpenAIError, AttributeError, TypeError, ValueError):
                raise _failed(f"`{place.provider}` sent a reply that cannot be read") from None
            if not (may_pass and waits and asked <= _LONGEST_RETRY_SECONDS):
                raise WorkerError("host_unavailable", trouble)
            await asyncio.sleep(max(asked, waits.pop(0)))

    def stream_response(self, *arguments: Any, **named: Any) -> AsyncIterator[Any]:
        raise NotImplementedError("a task's reply is read whole")

    def _bounded(self, settings: agents.ModelSettings) -> agents.ModelSettings:
        left, chosen = self._runner.limits(), self._runner.contract.build.environment
        if left is None:
            raise Closed("task_closed", "there is no time or budget left for a request")
        most: int = chosen.get("max_output_tokens", _MAX_OUTPUT_TOKENS)
        most = max(_LEAST_OUTPUT_TOKENS, most if left.tokens is None else min(most, left.tokens))
        seconds: float = min(left.seconds, chosen.get("request_seconds", _REQUEST_SECONDS))
        return replace(settings, max_tokens=most, extra_args={"timeout": seconds})


def _failed(why: str) -> Interrupted:
    return Interrupted("model_failed", why, retryable=True)
