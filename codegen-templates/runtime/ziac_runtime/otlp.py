"""A run's trace as OpenTelemetry spans, in OTLP's JSON encoding.

Only names, codes and counts go out: no payload, message or note.
"""

import os
import urllib.error
from collections.abc import Collection
from http.client import HTTPException
from urllib.parse import unquote

from . import connectors
from .errors import WorkerError
from .values import Json, hex_digest

_TIMEOUT_SECONDS = 10
_INTERNAL, _OK, _ERROR = 1, 1, 2
_SAFE_FIELDS = {
    *("node", "role", "tool", "operation", "request", "subject", "reviewer", "decision", "code"),
    *("by", "resource", "status", "iteration", "model", "cost", "input", "output", "cache_read"),
}
_NODE_ENDS = {"node_completed": _OK, "node_failed": _ERROR}
FIELDS = (
    "build",
    "customer",
    "status",
    "tokens",
    "cost",
    "tool_calls",
    "iterations",
    "active_ms",
    "events",
)
"""What may be told of a run besides its worker, trigger, id and times."""


def export(trace: dict[str, Json], url: str) -> None:
    post(url, request(trace, FIELDS))


def post(url: str, body: Json) -> None:
    pairs = (h.partition("=") for h in os.environ.get("OTEL_EXPORTER_OTLP_HEADERS", "").split(","))
    headers = {name.strip(): unquote(value.strip()) for name, _, value in pairs if value}
    try:
        connectors.post(url, body, headers, _TIMEOUT_SECONDS)
    except (OSError, ValueError, HTTPException) as error:
        # Other errors may quote the URL or a header, and either may be a secret.
        why = error if isinstance(error, urllib.error.URLError) else type(error).__name__
        raise WorkerError("export_failed", f"the collector did not take the trace: {why}") from None


def request(trace: dict[str, Json], fields: Collection[str]) -> Json:
    """One span for the run and, with `events`, one beneath it for each time that a node ran."""
    events, run_id = trace["events"], trace["run_id"]

    def span(name: str, first: Json) -> dict[str, Json]:
        return {
            "traceId": hex_digest(run_id)[:32],
            "spanId": hex_digest(f"{run_id} {first['seq']}")[:16],
            "name": name,
            "kind": _INTERNAL,
            "startTimeUnixNano": _nanoseconds(first),
            "endTimeUnixNano": _nanoseconds(events[-1]),
            "events": [],
        }

    root = span(f"run {trace['trigger']}", events[0])
    facts = {name: trace[name] for name in ("customer", "status")} | trace["usage"]
    facts = {name: value for name, value in facts.items() if name in fields}
    if "build" in fields:
        facts |= {name: trace[name] for name in ("spec_hash", "build_hash")}
    root["attributes"] = _attributes({"run_id": run_id, **facts})
    if trace["error"] and "status" in fields:
        root["status"] = {"code": _ERROR, "message": trace["error"]["code"]}
    spans, current = [root], dict[str, Json]()
    for event in events if "events" in fields else ():
        kind = event["type"]
        if kind == "node_started":
            current[event["node"]] = span(event["node"], event) | {"parentSpanId": root["spanId"]}
            spans.append(current[event["node"]])
        within = current.get(event.get("node"), root)
        told = _attributes({name: event[name] for name in event if name in _SAFE_FIELDS})
        within["events"].append(
            {"name": kind, "timeUnixNano": _nanoseconds(event), "attributes": told}
        )
        if kind in _NODE_ENDS and within is not root:
            within |= {"endTimeUnixNano": _nanoseconds(event), "status": {"code": _NODE_ENDS[kind]}}
    service = [{"key": "service.name", "value": {"stringValue": trace["worker"]}}]
    scoped = [{"scope": {"name": "ziac_runtime"}, "spans": spans}]
    return {"resourceSpans": [{"resource": {"attributes": service}, "scopeSpans": scoped}]}


def _attributes(fields: dict[str, Json]) -> list[Json]:
    return [
        {
            "key": f"ziac.{name}",
            "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)},
        }
        for name, value in fields.items()
        if value is not None
    ]


def _nanoseconds(event: Json) -> str:
    return str(event["at"] * 1_000_000)
