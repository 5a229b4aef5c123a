"""Tells DBOS what the store says is wanted: a visit to a run, or a look at a trigger.

Any transaction may change when a run next needs attention, even that of a command which never
starts DBOS. It then leaves the run without an alarm, and a process that keeps at work sets one:
a workflow on a DBOS queue, delayed until that time. Only a run's latest alarm counts.
"""

import secrets
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from . import deployments, durable, submissions
from .contract import Trigger
from .schedules import latest_period
from .state import now
from .values import short_id
from .worker import Worker

_RUNS_AT_ONCE = 8
_TICKS_AT_ONCE = 4
_PAGE = 20
_SOON_MS = 60_000


class Alarms:
    def __init__(self, worker: Worker, customer: str | None, schedules: list[Trigger]) -> None:
        """With `customer`, it is for that customer's runs alone."""
        self._worker = worker
        self._customer = customer
        self._prefix = f"{worker.name} "
        self._schedules = list(map(self._schedule, schedules))
        self._timed = schedules
        self._periods = self._latest_periods()
        """Each schedule's last period for which a look is known to have been asked."""
        self._runs = self._prefix + (short_id("runs", customer) if customer else "runs")
        events = (each.id for each in worker.contract.spec.triggers if each.is_event)
        self._queue_of = dict.fromkeys(events, self._runs)
        self._queue_of |= {each.trigger: each.queue for each in self._schedules}
        self.queues = dict.fromkeys(self._queue_of.values(), _TICKS_AT_ONCE)
        """How much of each queue one process takes at once."""
        self.queues[self._runs] = _RUNS_AT_ONCE

    def begin(self) -> None:
        """Gives DBOS the schedules, and asks for a look at what came due while no process ran."""
        worker = self._worker
        if self._customer is None:
            declared = list(map(self._schedule, worker.contract.events("schedule")))
            durable.keep_schedules(self._prefix, self._schedules, declared)
        with worker.database.transaction():
            for trigger in self._queue_of:
                worker.store.call_for(trigger)

    def set_missing(self) -> bool:
        """Sets a page of them, nearest first. Whether more are left that will soon be due."""
        store, woken = self._worker.store, set[str]()
        with store.begin():
            deployments.require_not_replaced(self._worker)
            if store.is_paused():
                return False
            unset = store.without_alarm(self._customer, _PAGE)
            named = [(run_id, self._name(run_id), at) for run_id, at in unset]
            for trigger in store.take_calls(self._queue_of):
                self._call(trigger, secrets.token_hex(8), 0)
                woken.add(self._queue_of[trigger])
        for run_id, alarm, at in named:
            self._set(run_id, alarm, at)
            woken.add(self._runs)
        for queue in woken:
            durable.wake(queue)
        return len(unset) == _PAGE and unset[-1][1] < now() + _SOON_MS

    def accept(self, run_id: str, alarm: str) -> bool:
        """Whether the run is to be visited now. A paused worker gives the alarm up."""
        store = self._worker.store
        with store.begin():
            deployments.require_not_replaced(self._worker)
            if store.is_paused():
                store.clear_alarm(run_id, alarm)
            return store.wake_for(run_id, alarm) is not None

    def renew(self, run_id: str, alarm: str, not_before: int) -> None:
        """After a visit that has left the run's time as it was."""
        with self._worker.database.transaction():
            if (wake_at := self._worker.store.wake_for(run_id, alarm)) is None:
                return
            following = self._name(run_id)
        self._set(run_id, following, max(wake_at, not_before))

    def make_room(self) -> None:
        durable.wake(self._runs)

    def call_again(self, trigger: str, rest_ms: int) -> None:
        """Named by its time, so that many failed looks at a trigger leave one to follow."""
        at = (now() // rest_ms + 1) * rest_ms
        self._call(trigger, f"{self._worker.contract.version} {at}", at)

    def recover(self) -> None:
        """DBOS cannot tell that a process has died. The store can."""
        database = self._worker.database
        executors = {each.executor for each in durable.started(list(self.queues)) if each.is_ours}
        with database.transaction():
            dead = [each for each in executors if not database.is_alive(each)]
        for executor in dead:
            durable.recover(executor)

    def audit(self, visiting: set[str]) -> None:
        """Drops each overdue alarm that will never ring, as when the store was down at its time."""
        worker = self._worker
        with worker.database.transaction():
            overdue = worker.store.overdue_alarms(self._customer)
        for each in durable.find(list(overdue)):
            is_dropped = each.is_started and each.executor == worker.database.process
            is_held = each.is_ours and each.queue == self._runs and not each.is_finished
            if each.id in visiting or (is_held and not is_dropped):
                del overdue[each.id]
        with worker.database.transaction():
            for alarm, run_id in overdue.items():
                worker.store.clear_alarm(run_id, alarm)
        self._make_up_for_lost_calls()
        if self._customer is None and not durable.gets_ticks():
            self.begin()
        durable.forget_spent()

    def _make_up_for_lost_calls(self) -> None:
        """DBOS drops a tick that it cannot store, or that comes before it has read the schedule.

        A caller's session may also end with a look at a trigger still on its own queue.
        """
        store, periods = self._worker.store, self._latest_periods()
        with store.begin():
            if store.is_paused():
                return
            submissions.release(self._worker)
            for trigger, due in periods.items():
                if due != self._periods[trigger] and (store.get("fired", trigger) or 0) < due:
                    store.call_for(trigger)
        self._periods = periods

    def _latest_periods(self) -> dict[str, int]:
        moment, periods = datetime.fromtimestamp(now() / 1000, UTC), dict[str, int]()
        for each in self._timed:
            _, instant = latest_period(each.fires or each.cron, ZoneInfo(each.timezone), moment)
            periods[each.id] = int(instant.timestamp())
        return periods

    def _schedule(self, trigger: Trigger) -> durable.Schedule:
        is_builtin = trigger in self._worker.contract.schedules(builtin=True)
        queue = self._prefix + ("schedules" if is_builtin else "outside schedules")
        return durable.Schedule(trigger.id, trigger.cron_fields, trigger.timezone, queue)

    def _name(self, run_id: str) -> str:
        """Records a run's next alarm. If it is then never set, `audit` finds out."""
        alarm = f"{run_id} {secrets.token_hex(8)}"
        self._worker.store.set_alarm(run_id, alarm)
        return alarm

    def _set(self, run_id: str, alarm: str, at: int) -> None:
        """Outside a transaction, or a backlog would keep every other process from the store."""
        durable.enqueue(self._runs, alarm, at, "visit", run_id, alarm)

    def _call(self, trigger: str, mark: str, at: int) -> None:
        workflow = f"{self._prefix}{trigger} {mark}"
        durable.enqueue(self._queue_of[trigger], workflow, at, "trigger", trigger)
