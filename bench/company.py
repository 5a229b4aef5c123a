"""Times a tick and an employee's page with 100,000 employees chartered, against 100.

usage: company.py     (`make bench-company`)

Eight employees are active in each tick. A stand-in does their work at once, in this process, so
that no model's time and no process's start hides the company's own.
"""

import contextlib
import importlib
import io
import os
import statistics
import sys
import time
from collections.abc import Callable, Generator
from functools import partial
from typing import Any

from runtime import ROUNDS, Bench, on_each_database

from ziac_runtime.company import cycle

FEW, MANY, ACTIVE, LIMIT = 100, 100_000, 8, 2.0
# The tests' rigs, which have no annotations.
companies: Any = importlib.import_module("companies")
browsing: Any = importlib.import_module("browsing")


@contextlib.contextmanager
def founded(bench: Bench, chartered: int) -> Generator[Any]:
    url = bench.new_database()
    os.environ["ZIAC_DATABASE_URL"] = url = "" if url.startswith("sqlite") else url
    staff = [companies.CHIEF, companies.seat("lead", "manager")]
    staff += [companies.seat("checker", "checker", 10**6)]
    staff += [companies.seat("w", count=chartered - len(staff))]
    began = time.perf_counter()
    firm = companies.Firm(
        bench.new_folder(), None, None, employees=staff, projects=[], allowance=10**10
    )
    bench.report(f"chartering {chartered:,}, once", f"{time.perf_counter() - began:6.1f} s")
    firm.url, firm.executor = url, companies.Executor(firm.worker.database, "bench")
    assert firm.view()["chartered"] == chartered
    with contextlib.closing(firm.worker):
        yield firm


def tick_ms(firm: Any) -> float:
    os.environ.update(ZIAC_DATABASE_URL=firm.url, ZIAC_REPOSITORY=str(firm.client))
    names = [firm.post("docs/a.md") for _ in range(ACTIVE)]
    began = time.perf_counter()
    done = cycle.tick(firm.company, firm.perform)
    spent = time.perf_counter() - began
    tasks = [firm.task(name) for name in names]
    assert not done.faults and {task["stage"] for task in tasks} == {"proposed"}
    assert len({task["employee"] for task in tasks}) == ACTIVE
    return spent * 1000


@contextlib.contextmanager
def page(firm: Any) -> Generator[Callable[[], object]]:
    """Over HTTP, of an employee who has worked."""
    with contextlib.closing(browsing.Site(firm)) as site:
        get = partial(site.client().get, f"org/employee/{firm.task('t1')['employee']}")
        assert "Passed review" in get().text
        yield get


def measure(bench: Bench) -> bool:
    what = f"{MANY:,} / {FEW} chartered"
    with founded(bench, FEW) as few, founded(bench, MANY) as many:
        with contextlib.redirect_stderr(io.StringIO()):
            pairs = [(tick_ms(few), tick_ms(many)) for _ in range(ROUNDS)]
        before, after = (statistics.median(side) for side in zip(*pairs, strict=True))
        figure = f"{after:6.1f} ms / {before:6.1f} ms = {after / before:.2f} (limit {LIMIT})"
        bench.report(f"a tick, {ACTIVE} active, {what}", figure)
        with page(few) as base, page(many) as ours:
            is_held = bench.compare(f"an employee's page, {what}", base, ours, LIMIT)
    return is_held and after / before <= LIMIT


if __name__ == "__main__":
    sys.exit(on_each_database(measure))
