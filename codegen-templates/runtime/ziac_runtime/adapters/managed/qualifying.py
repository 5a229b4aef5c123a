"""What `qualify` tries on Claude Managed Agents: does the API still do what this adapter needs?"""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from anthropic.types.beta import BetaManagedAgentsDeployment

from ...contract import Contract
from ...errors import WorkerError
from ...evals.stage import Stage
from ...scenario import Scenario
from ...state import now
from . import ManagedAgents, api, deploying
from .session import McpResult, Session, text_of
from .workspace import Workspace, require_same


def checks(contract: Contract, wait_ms: int) -> Iterator[tuple[str, Callable[[], str]]]:
    adapter = ManagedAgents(contract)
    yield "credentials", adapter.locate
    yield "definitions", lambda: _definitions(adapter.workspace)
    yield "session", partial(_session, adapter, contract, wait_ms)
    for trigger in adapter.workspace.plan.schedules:
        yield f"schedule {trigger}", partial(_schedule, adapter.workspace, trigger, wait_ms)


def _definitions(workspace: Workspace) -> str:
    with api.calling():
        for name in workspace.plan.vaults:
            workspace.vault(name)
        return f"{workspace.read_back()} come back as they were sent"


def _session(adapter: ManagedAgents, contract: Contract, wait_ms: int) -> str:
    models, deadline = adapter.workspace.plan.agents.values(), now() + wait_ms
    model = next((str(agent["model"]) for agent in models), None)
    with closing(Stage(contract, live=True)) as stage, stage.worker(Scenario()) as worker:
        reply = adapter.handshake(worker, model, lambda: now() > deadline)
    if reply.trouble:
        raise WorkerError("no_session", reply.trouble)
    return f"a call reached the worker, and {sum(reply.tokens)} tokens were metered"


def _schedule(workspace: Workspace, trigger: str, wait_ms: int) -> str:
    """Runs the deployed schedule once. The service fires only what is due, so this adds no work."""
    part, deadline = f"schedule {trigger}", now() + wait_ms
    with api.calling():
        deployed = deploying.schedules_of(workspace)
        found = next((each for each in deployed if each.metadata["ziac_part"] == part), None)
        if found is None or found.status != "active":
            state = "paused" if found else "not deployed"
            raise WorkerError("no_schedule", f"it is {state}; run `deploy` beside the service")
        wanted = {"schedule": workspace.plan.schedules[trigger]}
        require_same(part, BetaManagedAgentsDeployment, found, wanted)
        started = workspace.client.beta.deployments.run(found.id)
        if started.session_id is None:
            raise WorkerError("no_schedule", f"it started no session: {started.error}")
        session = Session(workspace.client, started.session_id, lambda tokens: None)
        try:
            events = session.follow(lambda: now() > deadline)
            result = next((each for each in events if isinstance(each, McpResult)), None)
        finally:
            session.close()
    if result is None or result.is_error:
        why = text_of(result) if result else session.reply.trouble or "it made no call"
        raise WorkerError("no_schedule", f"its session did not reach the service: {why}")
    return "its session reached the service, with the vault's token"
