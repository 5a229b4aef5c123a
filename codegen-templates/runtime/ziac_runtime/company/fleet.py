"""The roles' workers, reached as any caller reaches a worker. Each runs as its own process.

No function here may be called within a transaction: on PostgreSQL they all take turns.
"""

import os
import subprocess
import sys
from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from .. import environment, receipts, submissions
from ..contract import Contract
from ..errors import WorkerError
from ..tokens import Caller
from ..worker import Worker
from .jobs import Outcome
from .office import Company, unknown
from .tasks import Job


def root_of(company: Company, role: str) -> Path:
    if (built := company.charter.roles.get(role)) is None:
        raise unknown("role", role, company.charter.roles)
    return (company.worker.contract.root / built.root).resolve()


def roots(company: Company) -> list[Path]:
    return sorted({root_of(company, role) for role in company.charter.roles})


@contextmanager
def opened(company: Company, root: Path) -> Generator[Worker]:
    contract = Contract.load(root)
    with closing(Worker(contract, _state_dir(company, contract))) as worker:
        yield worker


def command(company: Company, root: Path) -> tuple[list[str], dict[str, str]]:
    """The worker's own command, and the environment in which it finds its state."""
    state = _state_dir(company, Contract.load(root))
    return [sys.executable, str(root / "main.py")], os.environ | {"ZIAC_STATE_DIR": str(state)}


def submit(worker: Worker, job: Job) -> str:
    """The job's run, which is the same however often this is called."""
    caller = Caller(name="company", customer=worker.contract.customer)
    return submissions.submit(worker, caller, worker.contract.triggers["task"], job.brief).operation


def perform(company: Company, root: Path) -> None:
    """One heartbeat of the worker, which ends when all that is left waits."""
    program, variables = command(company, root)
    for name in ("heartbeat",) if environment.find_python(root) else ("setup", "heartbeat"):
        done = subprocess.run(
            [*program, name],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if done.returncode != 0:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            why = said.removeprefix("error: ")[:500] or f"it exited with {done.returncode}"
            raise WorkerError(
                "worker_failed", f"the worker `{Contract.load(root).name}` stopped: {why}"
            )


def outcome(worker: Worker, run_id: str) -> Outcome | str:
    """How the job has ended, or else its run's status."""
    run = worker.load(run_id)
    if run.unknown or run.in_flight or not run.ending:
        return run.status
    trouble = f"its run ended {run.ending}{f': {run.error.message}' if run.error else ''}"
    receipt = receipts.of(worker, run)
    return Outcome(
        result=run.result,
        trouble=None if run.ending == "completed" else trouble,
        tokens=receipt.tokens,
        used_model=receipt.used_model,
        has_receipt=receipt.is_whole,
    )


def _state_dir(company: Company, contract: Contract) -> Path:
    return company.worker.state_dir / "workers" / contract.name
