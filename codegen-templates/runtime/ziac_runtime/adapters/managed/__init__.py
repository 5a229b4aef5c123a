"""Claude Managed Agents: each agent task is one session, whose only tools are answered here."""

from collections.abc import Callable
from functools import cached_property

from anthropic.types.beta import AgentCreateParams

from ... import flow
from ...contract import Contract
from ...errors import Closed, WorkerError
from ...state import run_of
from ...values import dumps
from ...worker import Worker
from .. import Adapter, Reply
from ..task_tools import TaskTools
from . import api, plan, sessions
from .session import Session, require_metered, unreached
from .workspace import Workspace


def adapter(contract: Contract) -> Adapter:
    return ManagedAgents(contract)


class ManagedAgents:
    name = "Claude Managed Agents"
    at_once = 4

    def __init__(self, contract: Contract) -> None:
        self._contract = contract

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(plan.of(self._contract))

    def locate(self) -> str:
        return f"{self.workspace.client.base_url}, at {api.VERSION}"

    def ask(
        self, worker: Worker, model: str, prompt: str, should_stop: Callable[[], bool]
    ) -> Reply:
        agent: AgentCreateParams = {"name": f"{self._contract.name} grader", "model": model}
        with sessions.opened(self.workspace, worker, "grader", agent) as session:
            session.say(prompt)
            for _ in session.follow(should_stop):
                raise api.drift("an agent without tools made a call")
        require_metered(session)
        return session.reply

    def handshake(
        self, worker: Worker, model: str | None, should_stop: Callable[[], bool]
    ) -> Reply:
        if model is None:
            return Reply(text=self.locate())
        agent: AgentCreateParams = {
            "name": f"{self._contract.name} connection test",
            "model": model,
            "tools": [
                {
                    "type": "custom",
                    "name": "ready",
                    "description": "Ends the connection test.",
                    "input_schema": {"type": "object", "properties": {}},
                }
            ],
        }
        with sessions.opened(self.workspace, worker, "connection test", agent) as session:
            session.say("This is a connection test. Call the tool `ready`.")
            is_called = any(True for _ in session.follow(should_stop))
        require_metered(session)
        if not session.has_spoken:
            session.reply.trouble = unreached(session).message
        elif not is_called:
            session.reply.trouble = "the session's call to a tool never reached the worker"
        return session.reply

    def work(self, worker: Worker, token: str) -> None:
        workspace, run_id, session = self.workspace, run_of(token), None
        try:
            task = TaskTools(worker, token)
        except Closed:
            return
        part = f"role {task.role}"
        agent = workspace.plan.agents[part]
        try:
            with sessions.opened(workspace, worker, part, agent, run_id, task) as session:
                _serve(task, session)
            require_metered(session)
        except WorkerError as error:
            if session is None or not session.has_spoken:
                raise
            # What a changed API lets through cannot be trusted to have been metered.
            if error.code == "api_drift":
                with worker.edit(run_id) as run:
                    flow.escalate(worker, run, error.code, error.message)
        if not session.has_spoken and session.reply.trouble:
            raise unreached(session)


def _serve(task: TaskTools, session: Session) -> None:
    session.say(task.message)
    for call in session.follow(lambda: not task.is_open()):
        if call.type != "agent.custom_tool_use":
            raise api.drift("a session has a tool that it was not given")
        result = task.invoke(call.name, dumps(call.input))
        # An answer would start a turn that nobody needs.
        if not task.is_open():
            return
        session.answer(call, result)
    if task.is_open() and not session.reply.trouble:
        task.take_last_words(session.reply.text)
