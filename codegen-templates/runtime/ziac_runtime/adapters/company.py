"""A company's head office asks no model. Its one task is the tick, which this does in code."""

from collections.abc import Callable

from .. import schedules
from ..company import copies, cycle, shelves
from ..company.office import Company
from ..contract import Contract
from ..desk import Desk
from ..errors import WorkerError
from ..git import git
from ..state import run_of
from ..worker import Worker
from . import Reply

_TICKS_KEPT = 60


class Clock:
    name = "the company"
    at_once = 1

    def work(self, worker: Worker, token: str) -> None:
        company = Company(worker)
        try:
            done = cycle.tick(company)
        except OSError as error:
            raise WorkerError("io_error", str(error)) from error
        if done.faults:
            raise done.faults[0]
        Desk(worker).submit(token, done.summary())
        _forget_old_ticks(company, run_of(token))

    def locate(self) -> str:
        repository = copies.client()
        return f"works on {git(repository, 'rev-parse', '--show-toplevel')}"

    def ask(
        self, worker: Worker, model: str, prompt: str, should_stop: Callable[[], bool]
    ) -> Reply:
        return self.handshake(worker, model, should_stop)

    def handshake(
        self, worker: Worker, model: str | None, should_stop: Callable[[], bool]
    ) -> Reply:
        return Reply(trouble="a company has no model of its own; ask one of its roles' workers")


def adapter(contract: Contract) -> Clock:
    return Clock()


def _forget_old_ticks(company: Company, latest: str) -> None:
    """What a tick did is in the ledger, and a run a minute would fill the store."""
    with company.transaction():
        ticks: list[str] = [*(shelves.get(company.store, "turn", "past") or []), latest]
        for run_id in ticks[:-_TICKS_KEPT]:
            if (run := company.store.find(run_id)) and run.ending == "completed":
                schedules.forget_period(company.worker, run)
        shelves.put(company.store, "turn", "past", ticks[-_TICKS_KEPT:])
