"""Which of the builds that share a store is the deployed one.

A build that the store has not met replaces the deployed one. A build that has been replaced does
not come back by merely running, or two of them would end each other's runs in turn.
"""

from pydantic import BaseModel

from . import flow
from .contract import Contract
from .errors import WorkerError
from .state import now, timestamp
from .worker import Worker


class _Deployment(BaseModel):
    build: str
    folder: str
    replaced: dict[str, int] = {}
    """When each earlier build was replaced."""


def take_over(worker: Worker, *, even_if_replaced: bool = False) -> list[str]:
    """Makes this the deployed build, and gives the unfinished runs of others, which it ends.

    Their approvals do not carry over.
    """
    contract, store = worker.contract, worker.store
    if Contract.load(contract.root).build_hash != contract.build_hash:
        raise WorkerError("old_build", "the worker was built again; restart this session")
    with worker.database.transaction():
        if not even_if_replaced:
            require_not_replaced(worker)
        stale, before = store.of_other_builds(contract.build_hash), _deployed(worker)
        if before is None or before.build != contract.build_hash:
            others = [before.build] if before else stale.values()
            replaced = (before.replaced if before else {}) | dict.fromkeys(others, now())
            replaced.pop(contract.build_hash, None)
            ours = _Deployment(
                build=contract.build_hash, folder=str(contract.root), replaced=replaced
            )
            store.put("operator", "deployment", ours.model_dump())
        # What a process recorded, and died before it could copy over.
        worker.resources.flush()
    for run_id in stale:
        with worker.edit(run_id) as run:
            require_not_replaced(worker)
            message = "a new build was deployed before the run finished; `rerun` starts it again"
            flow.end(run, "failed", WorkerError("superseded", message))
    return list(stale)


def require_not_replaced(worker: Worker) -> None:
    """Needs a transaction."""
    contract, deployed = worker.contract, _deployed(worker)
    if deployed is None or (at := deployed.replaced.get(contract.build_hash)) is None:
        return
    written = contract.file.stat().st_mtime_ns // 1_000_000
    # Building it again over its successor is a deployment too, as after a change is reverted.
    if str(contract.root) != deployed.folder or written <= at:
        message = (
            f"this build ({contract.version}) was replaced at {timestamp(at)}; use the one in"
            f" {deployed.folder}, or go back to this one with its `deploy` command"
        )
        raise WorkerError("old_build", message)


def _deployed(worker: Worker) -> _Deployment | None:
    found = worker.store.get("operator", "deployment")
    return found and _Deployment.model_validate(found)
