"""Keeps a long-lived process at work on what DBOS hands it: visits to runs, and triggers' ticks.

DBOS decides when and in which process. What is then done follows from the store alone.
"""

import threading
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Self

from . import presence, schedules, submissions, telemetry
from .driver import Driver
from .errors import WorkerError
from .log import log
from .queues import Queues
from .state import now

_LOOK_SECONDS = 0.5
_UPKEEP_SECONDS = 1
_AUDIT_SECONDS = 10
_REST_MS = 1000
_REST_AFTER_FAULT_MS = 30_000
_QUIET_SECONDS = 300
_SESSION_MS = 3000


class Dispatcher:
    def __init__(
        self,
        driver: Driver,
        customer: str | None = None,
        on_superseded: Callable[[], None] = lambda: None,
        *,
        every_schedule: bool = False,
    ) -> None:
        """With `customer`, it works on that customer's runs alone, and starts none.

        With `every_schedule`, it also fires those that are bound to an outside scheduler.
        """
        # Here, as DBOS is slow to import.
        from .alarms import Alarms

        contract = driver.worker.contract
        fired = contract.events("schedule") if every_schedule else contract.schedules(builtin=True)
        self._driver = driver
        self._customer = customer
        self._on_superseded = on_superseded
        self._superseded: WorkerError | None = None
        self._alarms = Alarms(driver.worker, customer, [] if customer else fired)
        self._queues = Queues(driver.worker)
        self._has_begun = False
        self._audit_at = 0.0
        self._idle = threading.Condition()
        self._under_way: list[str] = []
        self._reported: dict[str, float] = {}
        self._changed = threading.Event()
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=each) for each in (self._relay, self._keep_up)]

    def __enter__(self) -> Self:
        self._driver.take_over()
        self._driver.listen(self._alarms.queues, {"visit": self._visit, "trigger": self._tick})
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *raised: object) -> None:
        """Waits for the attempts under way, and leaves the rest in the store."""
        self._driver.stop()
        self._stopping.set()
        self._changed.set()
        for thread in self._threads:
            thread.join()
        with self._idle:
            self._idle.wait_for(lambda: not self._under_way)
        self._queues.close()
        if self._superseded is not None:
            raise self._superseded

    def start(self, run_id: str) -> None:
        """Has a run that was just stored handed to DBOS at once."""
        self._changed.set()

    def _relay(self) -> None:
        while not self._stopping.is_set():
            self._changed.clear()
            # DBOS drops a tick that it cannot store, so a fault is followed by a new beginning.
            self._has_begun = self._guarded(self._hand_over)
            self._changed.wait(_LOOK_SECONDS)

    def _hand_over(self) -> None:
        if not self._has_begun:
            self._driver.take_over()
            self._alarms.begin()
        if self._alarms.set_missing():
            self._changed.set()

    def _keep_up(self) -> None:
        while not self._stopping.is_set():
            if self._guarded(self._driver.take_over):
                self._guarded(self._mend)
                self._guarded(self._take_messages)
            self._stopping.wait(_UPKEEP_SECONDS)

    def _mend(self) -> None:
        self._alarms.recover()
        if time.monotonic() >= self._audit_at:
            self._alarms.audit(set(self._under_way))
            self._audit_at = time.monotonic() + _AUDIT_SECONDS
            telemetry.report(self._driver.worker)

    def _take_messages(self) -> None:
        worker = self._driver.worker
        with worker.database.transaction():
            is_paused = worker.store.is_paused()
        if self._customer is None and not is_paused and self._queues.drain():
            self._changed.set()

    def _visit(self, run_id: str, alarm: str) -> None:
        def visit() -> None:
            if self._alarms.accept(run_id, alarm):
                went_well = self._guarded(partial(self._drive, run_id))
                rest = _REST_MS if went_well else _REST_AFTER_FAULT_MS
                self._alarms.renew(run_id, alarm, now() + rest)
            self._alarms.make_room()

        with self._working(alarm) as may_start:
            if may_start:
                self._guarded(visit)

    def _drive(self, run_id: str) -> None:
        driver, worker, chat = self._driver, self._driver.worker, self._driver.worker.contract.chat
        if any(node.kind == "agent" for node in worker.graph.nodes.values()):
            run = worker.load(run_id)
            if presence.is_awaited(worker, run):
                driver = driver.attached()
            # A person's session that is carrying the run gets its next task first.
            if chat and run.trigger == chat.id and 0 <= now() - run.counted_at < _SESSION_MS:
                return
        driver.drive([run_id], sits_out_retries=False)

    def _tick(self, trigger: str, at: datetime | None = None) -> None:
        with self._working(trigger) as may_start:
            if not (may_start and self._guarded(partial(self._look_at, trigger, at))):
                self._guarded(partial(self._alarms.call_again, trigger, _REST_AFTER_FAULT_MS))

    def _look_at(self, name: str, at: datetime | None) -> None:
        worker = self._driver.worker
        trigger = worker.contract.triggers[name]
        with worker.database.transaction():
            if worker.store.is_paused():
                worker.store.call_for(name)
                return
            if trigger.is_event:
                submissions.release(worker)
                return
        # This machine's clock may be behind that of the one which made the tick.
        moment = datetime.now(UTC)
        schedules.fire_due(worker, trigger, max(moment, at or moment))

    @contextmanager
    def _working(self, name: str) -> Generator[bool]:
        """Whether the work may start. A process that is stopping leaves it to another."""
        with self._idle:
            self._under_way.append(name)
        try:
            yield not self._stopping.is_set()
        finally:
            with self._idle:
                self._under_way.remove(name)
                self._idle.notify_all()
            self._changed.set()

    def _guarded(self, job: Callable[[], object]) -> bool:
        """Whether it went well. One fault, even a bug, must not stop the other work."""
        try:
            job()
        except WorkerError as error:
            if error.code == "old_build":
                self._superseded = error
                # A caller's session may stay connected, and must not keep work from others.
                self._stopping.set()
                self._driver.stop()
                self._on_superseded()
            # A run may be erased while it waits its turn.
            elif error.code != "unknown_run":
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
        with self._idle:
            self._reported = {text: at for text, at in self._reported.items() if at > moment}
            if message in self._reported:
                return
            self._reported[message] = moment + _QUIET_SECONDS
        log(f"error: {message}")
