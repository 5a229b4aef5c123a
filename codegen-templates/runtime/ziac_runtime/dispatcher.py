"""Keeps a long-lived process at work: takes up whatever is due, without one run holding up another.

It remembers nothing that matters. What is due is in the store, for any process to find.
"""

import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from typing import Self

from . import schedules, submissions
from .driver import Driver
from .errors import WorkerError
from .log import log
from .queues import Queues
from .state import now

_RUNS_AT_ONCE = 8
_LOOK_SECONDS = 0.5
_REST_SECONDS = 1
_REST_AFTER_FAULT_SECONDS = 30
_SESSION_MS = 3000


class Dispatcher:
    """With `customer`, it works on that customer's runs alone, and starts none."""

    def __init__(
        self,
        driver: Driver,
        customer: str | None = None,
        on_superseded: Callable[[], None] = lambda: None,
    ) -> None:
        self._driver = driver
        self._customer = customer
        self._on_superseded = on_superseded
        self._superseded: WorkerError | None = None
        self._queues = Queues(driver.worker)
        self._runs = ThreadPoolExecutor(_RUNS_AT_ONCE)
        self._triggers = ThreadPoolExecutor()
        self._lock = threading.Lock()
        self._not_before: dict[str, float] = {}
        self._reported: dict[str, float] = {}
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._driver.take_over()
        self._watcher.start()
        return self

    def __exit__(self, *raised: object) -> None:
        """Waits for the attempts under way, and leaves the rest in the store."""
        with self._lock:
            self._stopping.set()
        self._driver.stop()
        self._watcher.join()
        for pool in (self._triggers, self._runs):
            pool.shutdown(cancel_futures=True)
        self._queues.close()
        if self._superseded is not None:
            raise self._superseded

    def start(self, run_id: str) -> None:
        self._begin(self._runs, run_id, partial(self._drive, run_id))

    def _watch(self) -> None:
        while True:
            self._guarded(self._look)
            if self._stopping.wait(_LOOK_SECONDS):
                return

    def _look(self) -> None:
        worker = self._driver.worker
        try:
            self._driver.take_over()
        except WorkerError as error:
            if error.code != "other_build":
                raise
            self._superseded = error
            self._on_superseded()
            return
        with worker.database.transaction():
            if worker.store.is_paused():
                return
            submissions.release(worker)
            due = worker.store.due(self._customer)
        with self._lock:
            moment = time.monotonic()
            self._not_before = {name: at for name, at in self._not_before.items() if at > moment}
        for run_id in due:
            self.start(run_id)
        if self._customer is None:
            for trigger in worker.contract.schedules(builtin=True):
                fire = partial(schedules.fire_due, worker, trigger, datetime.now(UTC))
                self._begin(self._triggers, f"schedule {trigger.id}", fire)
            self._begin(self._triggers, "queues", self._queues.drain)

    def _drive(self, run_id: str) -> None:
        worker = self._driver.worker
        run, chat = worker.load(run_id), worker.contract.chat
        # A person's session that is carrying the run gets its next task first.
        if not (chat and run.trigger == chat.id and 0 <= now() - run.counted_at < _SESSION_MS):
            self._driver.drive([run_id])

    def _begin(self, pool: ThreadPoolExecutor, name: str, job: Callable[[], object]) -> None:
        def work() -> None:
            rest = _REST_SECONDS if self._guarded(job) else _REST_AFTER_FAULT_SECONDS
            with self._lock:
                self._not_before[name] = time.monotonic() + rest

        with self._lock:
            if not self._stopping.is_set() and name not in self._not_before:
                self._not_before[name] = float("inf")
                pool.submit(work)

    def _guarded(self, job: Callable[[], object]) -> bool:
        """Whether it went well. One fault, even a bug, must not stop the other work."""
        try:
            job()
        except WorkerError as error:
            # A run may be erased while it waits its turn here.
            if error.code != "unknown_run":
                self._report(error.message)
            return False
        except Exception as error:
            # Its text may quote a value or a secret.
            place = traceback.extract_tb(error.__traceback__)[-1]
            self._report(f"{type(error).__name__} at {place.filename}:{place.lineno}")
            return False
        return True

    def _report(self, message: str) -> None:
        moment = time.monotonic()
        with self._lock:
            self._reported = {text: at for text, at in self._reported.items() if at > moment}
            if message in self._reported:
                return
            self._reported[message] = moment + 10 * _REST_AFTER_FAULT_SECONDS
        log(f"error: {message}")
