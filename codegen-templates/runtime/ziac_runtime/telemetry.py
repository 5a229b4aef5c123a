"""Reports each ended run to the build's collector, with the approved fields and no others."""

import sys

from . import credentials, otlp, views
from .errors import WorkerError
from .state import now
from .values import Json
from .worker import Worker

_BATCH = 100
_REST_MS = 60_000


def report(worker: Worker) -> None:
    """At least once. While the collector is down the reports wait, and no run does."""
    telemetry, store = worker.contract.build.telemetry, worker.store
    while telemetry != "off":
        with worker.database.transaction():
            is_resting = now() < (store.get("telemetry_rests", "until") or 0)
            owed = [] if is_resting else store.names("telemetry", _BATCH)
        if not owed:
            return
        reports = [_spans(worker, run_id, telemetry.fields) for run_id in owed]
        try:
            url = credentials.address(worker.contract, worker.state_dir, telemetry.endpoint)
            otlp.post(url, {"resourceSpans": [each for spans in reports for each in spans]})
        except WorkerError as error:
            print(f"warning: telemetry is kept for later: {error.message}", file=sys.stderr)
            with worker.database.transaction():
                store.put("telemetry_rests", "until", now() + _REST_MS)
            return
        with worker.database.transaction():
            for run_id in owed:
                store.delete("telemetry", run_id)


def _spans(worker: Worker, run_id: str, fields: list[str]) -> list[Json]:
    try:
        trace = views.trace(worker, run_id)
    except WorkerError as error:
        if error.code == "unknown_run":
            return []
        raise
    return otlp.request(trace, fields)["resourceSpans"]
