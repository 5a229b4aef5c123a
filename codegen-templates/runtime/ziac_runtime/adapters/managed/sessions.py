"""Opens sessions and sees that each is charged and deleted, even after the process dies."""

import math
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from typing import cast

from anthropic import Omit, omit
from anthropic.types.beta import (
    AgentCreateParams,
    BetaManagedAgentsAgentWithOverridesParams,
    BetaManagedAgentsBudgetLimitParam,
    BetaManagedAgentsCustomToolInputSchemaParam,
)

from ...budget import Tokens
from ...desk import Desk
from ...errors import WorkerError
from ...values import Json
from ...worker import Worker
from ..task_tools import TaskTools
from . import api
from .session import Session
from .workspace import UNEDITED, Workspace

_KIND = "managed_session"


@contextmanager
def opened(
    workspace: Workspace,
    worker: Worker,
    part: str,
    agent: AgentCreateParams,
    run_id: str | None = None,
    task: TaskTools | None = None,
    vaults: Sequence[str] = (),
) -> Generator[Session]:
    """With `run_id`, what the session uses is charged to that run."""
    model = str(agent["model"])
    try:
        with api.calling():
            _close_leftovers(workspace, worker)
            pinned = workspace.agent(part, agent)
            # With no first message, a session that a retried request makes twice costs nothing.
            made = workspace.client.beta.sessions.create(
                agent=_for_task(pinned["id"], task) if task else pinned,
                environment_id=workspace.environment(),
                title=f"{workspace.plan.owner} {run_id or part}",
                vault_ids=list(vaults),
                budget=_what_is_left(worker, run_id, model),
            )
    except WorkerError:
        workspace.forget()
        raise
    record: dict[str, Json] = {"run": run_id, "model": model, "tokens": list(Tokens())}
    session = _recorded(workspace, worker, made.id, record)
    try:
        with api.calling():
            yield session
    finally:
        _close(worker, session)


def _for_task(agent: str, task: TaskTools) -> BetaManagedAgentsAgentWithOverridesParams:
    """A role's tools differ from node to node, so they are the session's and not the agent's."""
    return {
        "type": "agent_with_overrides",
        "id": agent,
        "version": UNEDITED,
        "system": task.instructions,
        "tools": [
            {
                "type": "custom",
                "name": name,
                "description": offer.description or name,
                "input_schema": cast(BetaManagedAgentsCustomToolInputSchemaParam, offer.parameters),
            }
            for name, offer in task.offers.items()
        ],
    }


def _recorded(workspace: Workspace, worker: Worker, name: str, record: dict[str, Json]) -> Session:
    def save(tokens: Tokens) -> None:
        with worker.database.transaction():
            held = {"owner": worker.database.announce(), "tokens": list(tokens)}
            worker.store.put(_KIND, name, record | held)

    def charge(tokens: Tokens) -> None:
        if record["run"]:
            Desk(worker).charge(record["run"], record["model"], tokens, "host")
        save(session.reply.tokens)

    session = Session(workspace.client, name, charge)
    session.reply.tokens = Tokens(*record["tokens"])
    save(session.reply.tokens)
    return session


def _close(worker: Worker, session: Session) -> None:
    """One that cannot be closed now is left to the next session's opening."""
    is_closed = False
    with suppress(WorkerError), api.calling():
        session.close()
        is_closed = True
    with worker.database.transaction():
        if is_closed:
            worker.store.delete(_KIND, session.id)
        elif record := worker.store.get(_KIND, session.id):
            worker.store.put(_KIND, session.id, record | {"owner": None})


def _close_leftovers(workspace: Workspace, worker: Worker) -> None:
    database = worker.database
    with database.transaction():
        records = worker.store.records(_KIND)
        left = [
            r for r in records if not (r.value["owner"] and database.is_alive(r.value["owner"]))
        ]
        for _, name, record in left:
            worker.store.put(_KIND, name, record | {"owner": database.announce()})
    for _, name, record in left:
        _close(worker, _recorded(workspace, worker, name, record))


def _what_is_left(
    worker: Worker, run_id: str | None, model: str
) -> BetaManagedAgentsBudgetLimitParam | Omit:
    """A second fence, which holds while this process is down. It knows only list prices."""
    contract = worker.contract
    ceiling = contract.spec.budget.max_cost
    is_listed = not any(m.model == model and m.price for m in contract.build.models.values())
    if not (run_id and ceiling and ceiling.currency == "USD" and is_listed):
        return omit
    return limit(math.ceil((ceiling.value - worker.load(run_id).usage.cost) * 100))


def limit(cents: int) -> BetaManagedAgentsBudgetLimitParam:
    return {"type": "limit", "max_list_cost": {"amount": str(max(cents, 1)), "currency": "USD"}}
