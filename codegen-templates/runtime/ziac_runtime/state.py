"""What the worker remembers about a run and an operation. Times are epoch milliseconds.

A run is stored without the fields that have their default, so a default is part of the format.
"""

import time
from collections import ChainMap
from collections.abc import MutableMapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, Field

from .errors import Closed
from .values import Json

Ending = Literal["completed", "rejected", "escalated", "failed", "cancelled"]
Decision = Literal["pending", "approved", "rejected", "sent_back", "expired", "void"]
EVERY_NODE = ""
"""Stands for a node that all others depend on."""


def now() -> int:
    return time.time_ns() // 1_000_000


def timestamp(at: int) -> str:
    return datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec="seconds")


def today() -> str:
    return timestamp(now())[:10]


class Call(BaseModel):
    """One exact tool call."""

    node: str
    tool: str
    input: Json
    operation: str
    digest: str


class Approval(BaseModel):
    id: str
    kind: Literal["checkpoint", "gate"]
    subject: str
    """The checkpoint's id, or the gated tool's name."""
    reviewer: str
    calls: list[Call]
    spec_hash: str
    build_hash: str
    requested_at: int
    expires_at: int
    decision: Decision = "pending"
    identity: str | None = None
    decided_at: int | None = None
    note: str | None = None
    signature: str | None = None

    @property
    def node(self) -> str:
        """Where in the graph it was asked for."""
        return self.subject if self.kind == "checkpoint" else self.calls[0].node

    @property
    def is_standing(self) -> bool:
        return self.identity == "standing"

    @property
    def outcome(self) -> Decision:
        """The decision as it was made, though an approval may have been used up or voided since."""
        return "approved" if self.decision == "void" and self.decided_at else self.decision


class Task(BaseModel):
    """A node's work on one input, across its attempts."""

    node: str
    role: str | None = None
    input: Json
    index: int = 0
    """Its place among the elements of a `for_each`."""
    status: Literal["ready", "running", "held", "sleeping"] = "ready"
    output: Json = None
    lease: str = ""
    """Names the open attempt. Whoever presents it may act for the task."""
    workflow: str = ""
    """The DBOS workflow that performs the attempt, named by the lease of its first one."""
    owner: str | None = None
    """The process that works on the attempt."""
    deadline: int = 0
    wake_at: int = 0
    wait_ends_at: int | None = None
    failures: int = 0
    interruptions: int = 0
    headless: bool = False
    answered: bool = False
    """A headless host gave its output, which counts once the session has been metered."""
    unfinished: Call | None = None
    """A call that waits for a person, or whose outcome is not recorded yet."""
    called: list[str] = []
    """The operations that this attempt has completed."""
    effects: list[str] = []
    """A model's operations that write, across its attempts, in the order in which it made them."""
    calls: int = 0
    """The tool calls since it began, or since a wait last found that it must go on."""
    history: list[Json] = []


class NodeState(BaseModel):
    status: Literal["pending", "skipped", "completed", "failed"] = "pending"
    started: bool = False
    round: int = 1
    """The iteration in which the node was last made to start over."""
    attempts: int = 0
    output: Json = None
    opened: int = 0
    """How many of the node's inputs have had a task."""
    history: list[Json] = []
    """What its model asked of tools and was told, for a reviewer to see."""

    @property
    def is_open(self) -> bool:
        return self.started and self.status == "pending"


class ToolCounts(BaseModel):
    requested: int = 0
    denied: int = 0
    committed: int = 0


class Usage(BaseModel):
    tokens: int = 0
    tool_calls: int = 0
    iterations: int = 1
    active_ms: int = 0
    cost: Decimal = Decimal(0)
    unmetered: int = 0
    """Requests with no receipt. With any, `tokens` and `cost` are only lower bounds."""

    def plus(self, more: "Usage") -> "Usage":
        """Iterations are counted within a run, so the larger count stands."""
        summed = {name: value + getattr(more, name) for name, value in self}
        return Usage.model_validate(summed | {"iterations": max(self.iterations, more.iterations)})


class Fault(BaseModel):
    code: str
    contract: str | None = None
    message: str


class Notice(BaseModel):
    reviewer: str | None
    text: str
    request: str | None = None
    due_at: int = 0
    failures: int = 0


class Closure(BaseModel):
    """A person's word that a run which escalated or failed has been dealt with."""

    identity: str
    at: int
    note: str | None


class Grant(BaseModel, extra="forbid", strict=True):
    """What a delegated run may do."""

    permissions: list[str]
    reads_only: bool
    chain: list[str] = Field(min_length=1)
    """The workers that handed it on, the first one first."""


class Run(BaseModel, serialize_by_alias=True):
    id: str
    customer: str
    """Whose run it is. It reaches only that customer's resources and operations."""
    trigger: str
    key: str
    """The deduplication key, which a rerun shares."""
    conversation: str
    payload: Json
    spec_hash: str
    build_hash: str
    created_at: int
    counted_at: int
    """When `usage.active_ms` was last brought up to date."""
    role: str | None = None
    """In a conversation, the role that has it."""
    earlier_turns: list[Json] = []
    unshelved: dict[str, NodeState] = Field(alias="nodes")
    """Every open node, and all others unless the run is large. See `node_pages`."""
    shelved: dict[str, NodeState] = Field(default_factory=dict[str, NodeState], exclude=True)
    elements: dict[str, Json] = Field(default_factory=dict[str, Json])
    """The outputs that each open `for_each` has so far, by its node and the element's place."""
    shelved_elements: dict[str, Json] = Field(default_factory=dict[str, Json], exclude=True)
    shelf: tuple[int, str] = (0, "")
    """The number and the mark of its last page."""
    to_follow: dict[str, int] = {EVERY_NODE: 0}
    """The finished nodes whose dependents may start, each with how many have been looked at."""
    tasks: list[Task] = []
    approvals: list[Approval] = []
    tools: dict[str, ToolCounts]
    usage: Usage = Field(default_factory=Usage)
    failed_checks: list[Json] = []
    """Verdicts that start the next iteration, once running nodes have finished."""
    feedback: list[Json] = []
    progress: str | None = None
    stalls: int = 0
    busy_until: dict[str, int] = {}
    """When each tool that has asked for a pause may be called again."""
    in_flight: list[str] = []
    unknown: list[str] = []
    """Operations that a person must settle before the run goes on."""
    ending: Ending | None = None
    error: Fault | None = None
    result: Json = None
    rerun_as: str | None = None
    reruns: int = 0
    """How many runs came before it under its key."""
    is_inbound: bool = False
    """The inbound limits apply to it, as they do not to a schedule's run or a person's rerun."""
    queued: bool = False
    """It waits for its trigger's active run to stop being active."""
    restored: bool = False
    """It came from a backup, so it may have made calls that the ledger does not know."""
    referred_to: str | None = None
    """The reviewer who answers for its error, where that is not the owner."""
    grant: Grant | None = None
    closure: Closure | None = None
    notices: list[Notice] = []
    docketed: list[tuple[str, str]] = []
    event_count: int = 0
    new_events: list[Json] = Field(default=[], exclude=True)
    saved_as: str = Field(default="", exclude=True)
    """The document that was last stored from this object."""
    stored_size: int = Field(default=0, exclude=True)
    """The length of its document when that was last read or stored."""

    @property
    def nodes(self) -> MutableMapping[str, NodeState]:
        """Only an open node's state may be changed in place."""
        return ChainMap(self.unshelved, self.shelved) if self.shelved else self.unshelved

    def self_contained(self) -> "Run":
        whole = {"unshelved": dict(self.nodes), "shelved": {}, "shelf": (0, "")}
        elements = {"elements": self.shelved_elements | self.elements, "shelved_elements": {}}
        return self.model_copy(update=whole | elements)

    @property
    def status(self) -> str:
        if self.unknown:
            return "outcome_unknown"
        if self.ending:
            return self.ending
        if self.tasks_in("running", "ready"):
            return "running"
        return "awaiting_approval" if self.pending_approvals() else "waiting"

    @property
    def is_open(self) -> bool:
        """Whether it went wrong in a way that no person has dealt with yet."""
        return bool(self.unknown or (self.error and not (self.closure or self.rerun_as)))

    @property
    def is_halted(self) -> bool:
        """Whether nothing new may start."""
        return bool(self.ending or self.unknown or self.failed_checks or self.queued)

    def wake_at(self) -> int | None:
        """When the run next needs attention if nobody acts."""
        if self.in_flight or self.status == "running":
            return 0
        times = [notice.due_at for notice in self.notices]
        if not (self.ending or self.unknown):
            times += (approval.expires_at for approval in self.pending_approvals())
            times += (task.wake_at for task in self.tasks_in("sleeping"))
        return min(times, default=None)

    def tasks_in(self, *statuses: str) -> list[Task]:
        return [task for task in self.tasks if task.status in statuses]

    def pending_approvals(self) -> list[Approval]:
        return [approval for approval in self.approvals if approval.decision == "pending"]

    def task_with(self, lease: str) -> Task | None:
        return next((task for task in self.tasks_in("running") if task.lease == lease), None)

    def task_in(self, workflow: str) -> Task | None:
        return next((task for task in self.tasks_in("running") if task.workflow == workflow), None)

    def open_task(self, lease: str) -> Task:
        task = self.task_with(lease)
        if task is None or task.answered:
            why = f": the run is {self.status}" + (f" ({self.error.message})" if self.error else "")
            raise Closed("task_closed", f"this token opens no task{why}")
        return task

    def log(self, kind: str, **fields: Json) -> None:
        self.event_count += 1
        self.new_events.append({"seq": self.event_count, "at": now(), "type": kind, **fields})


class Operation(BaseModel):
    """The ledger's entry for one effect. `intent` is stored before the call is made."""

    call: Call
    run: str
    status: Literal["intent", "committed", "not_made", "unknown"]
    owner: str
    output: Json = None


def run_of(lease: str) -> str:
    """The run to which a lease or a request belongs."""
    return lease.partition(".")[0]
