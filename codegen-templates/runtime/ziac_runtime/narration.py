"""A run in plain words, for the inbox and for a terminal that follows it."""

import re
from typing import Literal

from .state import Run
from .values import Json

Step = Literal["not_started", "working", "waiting", "done", "skipped", "failed", "stopped"]

STATES = {
    "running": "In progress",
    "waiting": "Waiting",
    "awaiting_approval": "Waiting for a decision",
    "completed": "Finished",
    "rejected": "Rejected",
    "escalated": "Escalated",
    "failed": "Failed",
    "cancelled": "Cancelled",
    "outcome_unknown": "Outcome unknown",
    "pending": "Waiting for a decision",
    "approved": "Approved",
    "sent_back": "Sent back",
    "expired": "Expired",
    "void": "Withdrawn",
    "closed": "Closed",
}
CAUSES = {
    "approval_expired": "An approval ran out of time",
    "budget_exceeded": "The run used up its budget",
    "inbound_limit": "More requests came than the limit allows",
    "invalid_value": "Some data did not have the expected form",
    "max_iterations": "The work kept failing its check",
    "no_progress": "The work stopped improving",
    "superseded": "The worker was updated while this was under way",
    "unmetered": "The model did not say what it used, so the budget could not be held",
    "wait_expired": "What the run waited for never came",
    "declined": "The AI said that this is outside its job",
}
_SENTENCES = {
    "run_started": "The run began",
    "run_ended": "The run ended: {status}",
    "node_started": "{node} began",
    "node_completed": "{node} is done",
    "node_skipped": "{node} was not needed",
    "node_failed": "{node} failed",
    "node_waiting": "{node} is waiting, and will look again",
    "retry": "{node} will be tried again",
    "check_failed": "The work did not pass {node}",
    "iteration_started": "Round {iteration} began",
    "delegated": "{by} asked for this work, and limited the tools for it",
    "model_unmetered": "The model did not say what a request cost",
    "handoff": "{by} passed the work to {to}",
    "resource_read": "{by} read {resource}",
    "resource_write": "{by} updated {resource}",
    "resource_not_written": "{by} did not update {resource}, as {why}",
    "tool_result": "{node} used {tool}",
    "tool_failed": "{tool} reported a problem",
    "tool_denied": "{node} was not allowed to use a tool as it asked",
    "access_denied": "{by} was not allowed to reach some data",
    "handoff_denied": "{by} was not allowed to pass the work on",
    "approval_requested": "{reviewer} was asked to decide {subject}",
    "approval_decided": "{decision} by {identity}",
    "decision_denied": "A decision by {identity} was not accepted",
    "operation_committed": "{tool} went through",
    "operation_replayed": "{tool} had gone through before, and was not repeated",
    "operation_not_made": "{tool} did not go through",
    "operation_unknown": "It is not known whether {tool} went through",
    "settled": "{identity} recorded what happened",
    "closed": "Closed by {identity}",
    "started_again": "Started again by {identity}",
}
_NAMES = ("node", "tool", "resource", "by", "to", "reviewer", "subject")


def words(name: str) -> str:
    """`send_reply` as `Send reply`. What is no plain name stays as it is."""
    if not re.fullmatch(r"[a-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*", name):
        return name
    spaced = re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.sub(r"\b(Id|id|Url|url)\b", lambda found: found[0].upper(), spaced.capitalize())


def plainly(message: str) -> str:
    """An error's message as a sentence, with its names in words."""
    said = re.sub(r"`([^`]+)`", lambda found: f"“{words(found[1])}”", message)
    return said[:1].upper() + said[1:]


def sentence(event: dict[str, Json]) -> str | None:
    """`None` for an event that only an engineer needs."""
    if (template := _SENTENCES.get(event["type"])) is None:
        return None
    fields = event | {name: f"“{words(event[name])}”" for name in _NAMES if event.get(name)}
    fields["decision"] = STATES.get(event.get("decision", ""))
    fields["status"] = STATES.get(event.get("status", ""), "").lower()
    identity = event.get("identity") or "The operator"
    fields["identity"] = "a standing rule" if identity == "standing" else identity
    return template.format_map(fields)


def steps(run: Run) -> dict[str, Step]:
    return {name: _step(run, name) for name in run.nodes}


def duration(milliseconds: int) -> str:
    """In its two largest units, rounded down."""
    left = max(0, milliseconds) // 1000
    parts: list[str] = []
    for unit, seconds in (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, left = divmod(left, seconds)
        if count or parts:
            parts.append(f"{count} {unit}{'' if count == 1 else 's'}" if count else "")
    return " ".join(parts[:2]).strip() or "under a second"


def _step(run: Run, name: str) -> Step:
    state = run.nodes[name]
    if state.status != "pending":
        has_failed = state.status == "failed" or any(c["node"] == name for c in run.failed_checks)
        return "failed" if has_failed else "skipped" if state.status == "skipped" else "done"
    if not state.started:
        return "not_started"
    if run.ending:
        return "stopped"
    is_at_work = any(task.node == name for task in run.tasks_in("running", "ready"))
    return "working" if is_at_work else "waiting"
