"""Shows on standard error how runs move through the graph, while they do."""

import shutil
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress

from . import budget, narration
from .errors import WorkerError
from .narration import Step
from .state import Run, now
from .values import Json, printable
from .worker import Worker

_POLL_SECONDS = 0.1
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_CLEAR = "\x1b[K"
_MARKS: dict[Step, str] = {
    "not_started": "·",
    "working": "▸",
    "waiting": "…",
    "done": "✓",
    "skipped": "-",
    "failed": "✕",
    "stopped": "✕",
}
_EVENT_MARKS = {
    **dict.fromkeys(("node_started", "iteration_started"), "▸"),
    **dict.fromkeys(("node_waiting", "approval_requested"), "…"),
    **dict.fromkeys(("node_failed", "check_failed", "tool_denied", "access_denied"), "✕"),
    "node_completed": "✓",
    "node_skipped": "-",
}


@contextmanager
def shown(worker: Worker, runs: Callable[[], list[Run]]) -> Generator[None]:
    """`runs` is asked, within a transaction, for those to follow, oldest first."""
    follower, is_over = _Follower(worker, runs), threading.Event()

    def follow() -> None:
        while not is_over.wait(_POLL_SECONDS):
            follower.look()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
        follower.look(is_last=True)


class _Follower:
    """Adds a line for each event. On a terminal, a line below them shows where the graph stands."""

    def __init__(self, worker: Worker, runs: Callable[[], list[Run]]) -> None:
        self._worker, self._runs = worker, runs
        self._told: dict[str, int] = {}
        self._is_terminal = sys.stderr.isatty()

    def look(self, *, is_last: bool = False) -> None:
        # The work itself reports a store that fails.
        with suppress(WorkerError):
            with self._worker.database.transaction():
                runs = self._runs()
                lines = [line for run in runs for line in self._news(run)]
            if is_last and runs:
                lines += ["", *self._board(runs[-1]), ""]
            text = "".join(f"{printable(line)}\n" for line in lines)
            if self._is_terminal:
                text = _CLEAR + text + (f"{_status(runs[-1])}\r" if runs and not is_last else "")
            print(text, end="", file=sys.stderr, flush=True)

    def _news(self, run: Run) -> list[str]:
        told = self._told.get(run.id, 0)
        events = self._worker.store.events(run.id, told) if run.event_count > told else []
        self._told[run.id] = told + len(events)
        return [_line(run, event, said) for event in events if (said := narration.sentence(event))]

    def _board(self, run: Run) -> list[str]:
        steps, nodes = narration.steps(run), self._worker.graph.nodes
        width = max(map(len, steps), default=0)
        rows = [
            f"  {_MARKS[step]} {name:<{width}}  {step.replace('_', ' '):<11}"
            + (f"  after {', '.join(nodes[name].depends_on)}" if nodes[name].depends_on else "")
            for name, step in steps.items()
        ]
        usage, cost = run.usage, budget.money(self._worker.contract, run.usage.cost)
        spent = f"  tool calls: {usage.tool_calls}, tokens: {usage.tokens:,}, cost: {cost}"
        spent += f", and {usage.unmetered} requests without a receipt" if usage.unmetered else ""
        return [*map(str.rstrip, rows), spent]


def _line(run: Run, event: dict[str, Json], said: str) -> str:
    seconds = (event["at"] - run.created_at) / 1000
    return f"{seconds:6.1f}s {_EVENT_MARKS.get(event['type'], ' ')} {said}"


def _status(run: Run) -> str:
    steps, elapsed = narration.steps(run), now() - run.created_at
    finished = sum(step in ("done", "skipped") for step in steps.values())
    marks = "".join(_MARKS[step] for step in steps.values())
    busy = ", ".join(name for name, step in steps.items() if step in ("working", "waiting"))
    spinner = _SPINNER[elapsed // 100 % len(_SPINNER)]
    line = f"{elapsed / 1000:6.1f}s {spinner} {finished}/{len(steps)} {marks} {busy}"
    return line[: shutil.get_terminal_size().columns - 1]
