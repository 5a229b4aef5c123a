"""A contract opened on its state: what every other part of the runtime works through."""

from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, lru_cache
from pathlib import Path

from . import docket, environment, workspaces
from .contract import Contract
from .database import Database
from .errors import Denied, WorkerError
from .graph import Graph
from .resources import Resources, database_url, store_of
from .sandbox import Sandbox
from .scenario import Rehearsal
from .state import Run, Task, now
from .store import Locks, Store
from .values import dumps, loads

REHEARSAL_FILE = "rehearsal.json"


@lru_cache
def _under(folder: Path, name: str) -> Path:
    """Every call of bound code names its folders, and a new `Path` is slow to make."""
    return folder / name


class Worker:
    def __init__(
        self, contract: Contract, state_dir: Path | None = None, sandbox: Sandbox | None = None
    ) -> None:
        self.contract = contract
        self.graph = Graph(contract)
        self.state_dir = state_dir or environment.state_dir(contract.name, contract.layers)
        self.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker = self.state_dir / REHEARSAL_FILE
        self.rehearsal = Rehearsal(**loads(marker.read_bytes())) if marker.exists() else None
        scenario = self.rehearsal.scenario if self.rehearsal else None
        loop = contract.spec.loop
        spine = store_of(contract, loop.spine)[0] if loop else "sqlite:state.db"
        own = f"sqlite:///{self.state_dir / 'state.db'}"
        self.database = Database(own if scenario else database_url(contract, self.state_dir, spine))
        self.name = f"{contract.customer}/{contract.name}"
        self.store = Store(self.database, self.name)
        self.resources = Resources(contract, self.state_dir, self.database, self.store, scenario)
        self.sandbox = sandbox or Sandbox(contract)
        self.calling: list[str] = []
        """The operations that a thread of this process is making right now."""

    def edit(self, run_id: str) -> AbstractContextManager[Run]:
        """A run, alone, saved on the way out. A denial is saved too, so that it is traced."""
        return self._editing(self.store.open(run_id))

    def edit_again(self, run: Run) -> AbstractContextManager[Run]:
        """As `edit`, on the run as this thread last saved it. See `Store.resume`."""
        return self._editing(self.store.resume(run))

    @contextmanager
    def _editing(self, transaction: AbstractContextManager[Run]) -> Generator[Run]:
        denial: Denied | None = None
        with transaction as run:
            self._count_active_time(run)
            try:
                yield run
            except Denied as raised:
                denial = raised
            self.save(run)
        if run.ending and not run.in_flight:
            workspaces.remove(self.workspace(run.id))
        if denial is not None:
            raise denial

    @contextmanager
    def edit_task(self, run_id: str, lease: str) -> Generator[tuple[Run, Task]]:
        with self.edit(run_id) as run:
            task = run.open_task(lease)
            self.require_own(run)
            yield run, task

    def require_own(self, run: Run) -> None:
        if run.build_hash != self.contract.build_hash:
            message = f"{run.id} belongs to another build of this worker"
            raise WorkerError("other_build", f"{message}; use the build that is deployed")

    def load(self, run_id: str) -> Run:
        with self.store.open(run_id) as run:
            return run

    def find(self, run_id: str) -> Run | None:
        with self.database.transaction():
            return self.store.find(run_id)

    def save(self, run: Run) -> None:
        held: Locks = {}
        for task in run.tasks_in("running"):
            for name, writing in self.locks(run, task).items():
                held[name] = held.get(name, False) or writing
        has_ended = any(event["type"] == "run_ended" for event in run.new_events)
        if has_ended and self.contract.build.telemetry != "off" and not self.rehearsal:
            self.store.put("telemetry", run.id, True)
        trigger = self.contract.triggers.get(run.trigger)
        if trigger and trigger.overlap == "queue_one" and run.status != "running":
            self.store.call_for(trigger.id)
        docket.update(self.store, run)
        self.store.save(run, held)

    def locks(self, run: Run, task: Task) -> Locks:
        """The mutable resources that the task shares with other runs."""
        if run.build_hash != self.contract.build_hash:
            return {}
        reads, writes = self.graph.footprint(self.graph.nodes[task.node], task.role)
        declared = self.contract.resources
        return {
            dumps(list(self.resources.place(name, run))): name in writes
            for name in sorted(reads | writes, key=writes.__contains__)
            if declared[name].mutable and declared[name].scope != "run"
        }

    def files(self, customer: str) -> Path:
        """The folder for the bound code's own files."""
        is_own = customer == self.contract.customer
        return _under(self.state_dir, "files" if is_own else f"files.customers/{customer}")

    def workspace(self, run_id: str) -> Path:
        """The working folder of a run's bound code, which is removed when the run ends."""
        return _under(self.state_dir, f"workspaces/{run_id}")

    @cached_property
    def repository(self) -> Path | None:
        """What each run gets a worktree of, under that isolation."""
        if self.contract.build.bindings.isolation.environment != "worktree":
            return None
        return workspaces.stand_in(self.state_dir) if self.rehearsal else workspaces.repository()

    def flush_writes(self) -> None:
        if self.resources.has_unflushed:
            with self.database.transaction():
                self.resources.flush()

    def close(self) -> None:
        self.resources.close()
        self.database.close()

    def _count_active_time(self, run: Run) -> None:
        """Time counts while a living process works on the run, so downtime spends no budget."""
        moment = now()
        owners = {task.owner for task in run.tasks_in("running") if task.owner}
        if any(map(self.database.is_alive, owners)):
            run.usage.active_ms += max(0, moment - run.counted_at)
        run.counted_at = moment
