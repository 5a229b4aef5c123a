"""Finds the stored values of a worker's resources. Needs a transaction."""

from collections.abc import Iterable
from typing import NamedTuple

from ..resources import Place
from ..state import Run
from ..values import Json
from ..worker import Worker


class Holding(NamedTuple):
    """One value, named without its store, so that it can be put back in another."""

    resource: str
    customer: str
    run: str | None
    value: Json


def find(worker: Worker, customers: Iterable[str], runs: list[Run]) -> dict[Place, Holding]:
    resources = worker.resources
    shared: list[tuple[str, Run | None]] = [(customer, None) for customer in customers]
    own: list[tuple[str, Run | None]] = [(run.customer, run) for run in runs]
    owners = {
        resources.place(resource.id, run, customer): (resource.id, customer, run and run.id)
        for resource in worker.contract.spec.resources
        if not resources.is_shipped(resource.id)
        for customer, run in (own if resource.scope in ("run", "conversation") else shared)
    }
    return {at: Holding(*owners[at], value) for at, value in resources.values(owners).items()}
