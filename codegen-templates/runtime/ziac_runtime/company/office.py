"""The head office: the worker that gives a company its store, clock, approvals and inbox.

Its runs are ticks and proposals. A proposal is a checkpoint for each approval, then one tool.
"""

from collections.abc import Iterable
from pathlib import Path

from ..contract import Contract, When, reading
from ..errors import WorkerError
from ..selection import ABSENT, select
from ..values import Json, digest, dumps
from ..worker import Worker
from .charter import FORMAT, Charter

TICK = "tick"
PROPOSAL = "proposal"
"""No declared trigger has this name, so only the company starts one, and none can be rerun."""


class Office(Contract):
    charter: Charter


class Company:
    def __init__(self, worker: Worker) -> None:
        if not isinstance(worker.contract, Office):
            raise WorkerError("bad_contract", "this worker is no company")
        self.worker, self.store = worker, worker.store
        self.charter = worker.contract.charter
        self.transaction = worker.database.transaction


class _WhenPresent(When):
    def holds_for(self, scope: Json) -> bool:
        return select(scope, self.path) is not ABSENT


def unknown(kind: str, name: str, known: Iterable[str] | None = None) -> WorkerError:
    others = "" if known is None else f"; there are: {', '.join(known) or 'none'}"
    return WorkerError(f"unknown_{kind}", f"there is no {kind} {dumps(name[:64])}{others}")


def load(root: Path) -> Office:
    with reading(root / "company.json", FORMAT, "company") as document:
        charter = Charter.model_validate(document)
        derived = {
            "root": root,
            "charter": charter,
            "plugin": document["name"],
            # Editing a guard in place is then a new build, to which no approval carries over.
            "build_hash": digest([document["build_hash"], document["spec"], document["roles"]]),
            "layers": document.get("layers", []),
            "spec": _spec(charter),
            "build": _build(charter),
            "profile": {"adapter": "company"},
        }
        return Office.model_validate(document | derived)


def _spec(charter: Charter) -> dict[str, Json]:
    policy = charter.spec.publish
    sign_offs = [f"approval_{number + 1}" for number in range(policy.approvals)]
    checkpoints = [
        {
            "id": name,
            "kind": "human_checkpoint",
            "depends_on": sign_offs[:number],
            "apart_from": sign_offs[:number],
            "when": _when_present("trigger.changes"),
            "reviewer": policy.reviewer,
            "expiry": policy.expiry,
            "covers": ["publish"],
        }
        for number, name in enumerate(sign_offs)
    ]
    publish = {"id": "publish", "kind": "deterministic", "depends_on": sign_offs}
    publish |= {"tool": "publish", "tools": ["publish"]}
    tick = {"id": TICK, "kind": "agent", "role": TICK, "when": _when_present("trigger.period")}
    schedule = {"id": TICK, "kind": "schedule", "misfire": "catch_up_once", "overlap": "forbid"}
    stop = {"max_iterations": 1, "no_progress_after": 1, "on_failure": "escalate"}
    return {
        "reviewers": charter.spec.reviewers,
        "triggers": [schedule | charter.spec.heartbeat],
        "roles": [{"id": TICK, "instructions": ""}],
        "tools": [
            {
                "name": "publish",
                "description": "Writes these changes to the repository's files, and commits none.",
                "effect": "reversible",
                "approval": "required",
                "input": {"type": "object", "required": ["title", "summary", "changes", "claims"]},
                "output": {"type": "object"},
            }
        ],
        "graph": {"nodes": [*checkpoints, publish, tick], "result": {"tick": TICK}},
        # Sending a proposal back ends its run, and the company has the work done again.
        "loop": {
            "spine": "state",
            "checker": {"kind": "human", "reviewer": policy.reviewer},
            "stop": stop | {"progress": "trigger"},
        },
        "budget": {"max_active_duration": "7d"},
    }


def _build(charter: Charter) -> dict[str, Json]:
    bindings: dict[str, Json] = charter.build.get("bindings") or {}
    return {
        "target": "company",
        "secrets": charter.build.get("secrets") or {},
        "bindings": bindings | {"tools": {"publish": {"function": "publishing.py:publish"}}},
    }


def _when_present(path: str) -> When:
    return _WhenPresent.model_validate({"path": path, "in": []})
