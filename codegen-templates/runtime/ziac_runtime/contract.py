"""`contract.json` as typed records. The compiler has checked it, so this only reads."""

import re
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Protocol, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, Field

from . import environment
from .errors import WorkerError
from .schema import Schema, Types
from .selection import holds, select
from .values import Json, loads

FORMAT = 1
BOTH_DAYS = " (where both days match)"
_UNIT_MS = {"s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}


class Amount(NamedTuple):
    value: Decimal
    currency: str


def milliseconds(text: str) -> int:
    return sum(int(count) * _UNIT_MS[unit] for count, unit in re.findall(r"(\d+)([smhd])", text))


def is_company(root: Path) -> bool:
    return (root / "company.json").exists()


@contextmanager
def reading(file: Path, known_format: int, what: str) -> Generator[Json]:
    """The document that a build wrote. A fault in it, or in what is made of it, has one remedy."""
    try:
        document = loads(file.read_bytes())
        if document["format"] != known_format:
            raise ValueError(f"it has format {document['format']}, not {known_format}")
        yield document
    except (OSError, ValueError, KeyError, TypeError) as error:
        message = f"cannot read {file.name}, so build the {what} again: {error}"
        raise WorkerError("bad_contract", message) from error


class _Named(Protocol):
    id: str


_Item = TypeVar("_Item", bound=_Named)


def by_id(items: Iterable[_Item]) -> dict[str, _Item]:
    return {item.id: item for item in items}


def _amount(text: str) -> Amount:
    value, currency = text.split()
    return Amount(Decimal(value), currency)


Duration = Annotated[int, BeforeValidator(milliseconds)]
Money = Annotated[Amount, BeforeValidator(_amount)]


class Predicate(BaseModel):
    path: str
    op: str
    value: Json

    def holds_for(self, subject: Json) -> bool:
        return holds(select(subject, self.path), self.op, self.value)


class Predicates(BaseModel):
    all: list[Predicate]


class Standing(Predicates):
    per_day: int
    until: str


class Gate(BaseModel):
    reviewer: str
    expiry: Duration
    standing: Standing | None = None


class Tool(BaseModel):
    name: str
    description: str = ""
    effect: Literal["read", "reversible", "irreversible"]
    approval: Literal["none", "required"]
    input: Schema
    output: Schema
    permissions: list[str] = []
    reads: list[str] = []
    writes: list[str] = []
    gate: Gate | None = None
    operation_key: str | None = None
    kind: str = "function"
    auth: str = "none"

    @property
    def needs_approval(self) -> bool:
        return self.approval == "required" or self.gate is not None


class Action(BaseModel):
    id: str
    input: Schema
    output: Schema


class Role(BaseModel):
    id: str
    instructions: str
    permissions: list[str] = []
    handoffs: list[str] = []


class Delegate(BaseModel):
    id: str
    permissions: list[str]


class Resource(BaseModel):
    id: str
    scope: str
    type: Schema = Field(alias="schema")
    mutable: bool


class Member(BaseModel):
    identity: str
    key: str | None = None


class Reviewer(BaseModel):
    id: str
    members: list[Member] = []


class When(BaseModel):
    path: str
    among: list[Json] = Field(alias="in")

    def holds_for(self, scope: Json) -> bool:
        return any(holds(select(scope, self.path), "eq", value) for value in self.among)


class ForEach(BaseModel):
    source: str = Field(alias="in")
    name: str = Field(alias="as")
    max: int


class Wait(BaseModel):
    until: str
    every: Duration
    expiry: Duration


class Node(BaseModel):
    id: str
    kind: Literal["deterministic", "agent", "human_checkpoint"]
    depends_on: list[str] = []
    reads: list[str] = []
    writes: list[str] = []
    tools: list[str] = []
    join: Literal["all", "any"] = "all"
    when: When | None = None
    mapping: str | dict[str, Json] = Field(alias="with", default="trigger")
    action: str | None = None
    tool: str | None = None
    role: str | None = None
    input: Schema = True
    output: Schema = True
    for_each: ForEach | None = None
    wait: Wait | None = None
    timeout: Duration | None = None
    max_attempts: int = 3
    reviewer: str = ""
    expiry: Duration = 0
    covers: list[str] = []
    apart_from: list[str] = []
    """The checkpoints whose approvers may not approve this one too."""


class GraphSpec(BaseModel):
    nodes: list[Node]
    result: dict[str, str] | None = None


class Each(BaseModel):
    action: str
    reads: list[str] = []
    key: str
    max: int


class Trigger(BaseModel):
    id: str
    kind: str
    input: Schema = True
    cron: str = ""
    fires: str = ""
    """`cron` as the compiler read it, in a spelling that has one meaning in every dialect."""
    timezone: str = "UTC"
    tolerance: Duration = 300_000
    """How late its scheduler may be before a period counts as missed."""
    misfire: str = "skip"
    overlap: str = "allow"
    each: Each | None = None
    source: str = ""
    dedup_key: str = ""
    public: bool = False

    @property
    def is_event(self) -> bool:
        return self.kind not in ("chat", "schedule")

    @property
    def cron_fields(self) -> str:
        """A plain cron that matches every period, and may match more."""
        return (self.fires or self.cron).removesuffix(BOTH_DAYS)


class Checker(BaseModel):
    kind: Literal["deterministic", "model", "human"]
    action: str | None = None
    role: str | None = None
    reviewer: str | None = None
    criteria: list[str] = []


class Stop(BaseModel):
    max_iterations: int
    no_progress_after: int
    on_failure: Literal["escalate", "fail"]
    progress: str
    escalate_to: str | None = None


class Loop(BaseModel):
    spine: str
    checker: Checker
    stop: Stop


class Inbound(BaseModel):
    per_customer: int | None = None
    per_conversation: int | None = None
    per_day: int | None = None
    max_cost_per_day: Money | None = None


class Budget(BaseModel):
    max_cost: Money | None = None
    max_active_duration: Duration = 30 * _UNIT_MS["m"]
    max_tool_calls: int = 200
    max_iterations: int | None = None
    max_tokens: int | None = None
    inbound: Inbound = Inbound()


class Criterion(BaseModel):
    id: str
    statement: str
    priority: str
    oracle: str
    scenario: str = ""
    actual: str = ""
    expected: str = ""
    type: Schema = Field(alias="schema", default=True)
    asserted: Predicates = Field(alias="assert", default=Predicates(all=[]))
    rubric: str = ""
    threshold: Decimal = Decimal(1)


class Spec(BaseModel):
    identity: dict[str, Json] = {}
    settings: dict[str, Json] = {}
    reviewers: list[Reviewer] = []
    resources: list[Resource] = []
    tools: list[Tool] = []
    roles: list[Role] = []
    entry: str | None = None
    delegation: list[Delegate] = []
    actions: list[Action] = []
    acceptance: list[Criterion] = []
    triggers: list[Trigger] = []
    graph: GraphSpec | None = None
    loop: Loop | None = None
    budget: Budget = Budget()


class Price(BaseModel):
    """Per million tokens."""

    input: Money
    output: Money


class Model(BaseModel):
    provider: str = ""
    model: str
    price: Price | None = None


class ToolBinding(BaseModel):
    function: str | None = None
    url: str | None = None
    command: list[str] | None = None
    worker: str | None = None
    secrets: list[str] = []
    test: str | None = None


class ResourceBinding(BaseModel):
    store: str = "sqlite:state.db"
    partition: str | None = None


class ReviewerBinding(BaseModel):
    notify: str = "console"
    members: list[Member | str] | None = None


class Isolation(BaseModel):
    environment: Literal["process", "worktree"] = "process"


class Telemetry(BaseModel):
    endpoint: str
    fields: list[str]


class Bindings(BaseModel):
    actions: dict[str, str] = {}
    tools: dict[str, ToolBinding] = {}
    resources: dict[str, ResourceBinding] = {}
    triggers: dict[str, dict[str, Json]] = {}
    reviewers: dict[str, ReviewerBinding] = {}
    isolation: Isolation = Isolation()


class Build(BaseModel):
    target: str = "host-plugin/claude-code"
    environment: dict[str, Json] = {}
    service_url: str | None = None
    models: dict[str, Model] = {}
    bindings: Bindings = Bindings()
    secrets: dict[str, str] = {}
    telemetry: Telemetry | Literal["off"] = "off"


class Profile(BaseModel):
    """What sets the target apart. The compiler's `Profile` explains each field."""

    adapter: str
    drives_its_model: bool = False
    has_host: bool = True
    callback: str | None = None
    visits_from: tuple[str, ...] = ()


class Contract(BaseModel):
    root: Path
    name: str
    plugin: str
    description: str | None = None
    owner: str
    spec_hash: str
    build_hash: str
    layers: list[dict[str, Any]]
    tiers: dict[str, str] = {}
    spec: Spec
    build: Build
    profile: Profile
    definitions: dict[str, Schema] = Field(alias="$defs", default={})
    removed_tools: list[str] = []
    skills: dict[str, str] = {}
    """The authored `SKILL.md` of each `skill` tool that has one."""

    @staticmethod
    def load(root: Path) -> "Contract":
        if is_company(root):
            from .company import office

            return office.load(root)
        with reading(root / "contract.json", FORMAT, "worker") as document:
            return Contract.model_validate({**document, "root": root})

    @property
    def file(self) -> Path:
        return self.root / ("company.json" if is_company(self.root) else "contract.json")

    @property
    def state_dir(self) -> Path:
        """Where its own command keeps its state. A rehearsal or a company chooses another place."""
        return environment.state_dir(self.name, self.layers)

    @cached_property
    def types(self) -> Types:
        return Types(self.definitions)

    @cached_property
    def customer(self) -> str:
        return environment.customer_of(self.layers)

    @cached_property
    def tools(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.spec.tools}

    @cached_property
    def actions(self) -> dict[str, Action]:
        return by_id(self.spec.actions)

    @cached_property
    def roles(self) -> dict[str, Role]:
        return by_id(self.spec.roles)

    @cached_property
    def role_models(self) -> list[Model]:
        """Without the rubrics' grader, unless a role has that name too."""
        return [bound for name, bound in self.build.models.items() if name in self.roles]

    @cached_property
    def resources(self) -> dict[str, Resource]:
        return by_id(self.spec.resources)

    @cached_property
    def triggers(self) -> dict[str, Trigger]:
        return by_id(self.spec.triggers)

    @cached_property
    def chat(self) -> Trigger | None:
        return next((trigger for trigger in self.spec.triggers if trigger.kind == "chat"), None)

    @cached_property
    def version(self) -> str:
        return self.build_hash.removeprefix("sha256:")[:12]

    @cached_property
    def mcp_path(self) -> str:
        url = self.build.service_url
        return (urlsplit(url).path or "/") if url else "/mcp"

    def events(self, *kinds: str) -> list[Trigger]:
        return [trigger for trigger in self.spec.triggers if trigger.kind in kinds]

    def schedules(self, *, builtin: bool) -> list[Trigger]:
        """Those that the worker's own service fires, or those that it leaves to another."""
        bound = self.build.bindings.triggers
        return [
            trigger
            for trigger in self.events("schedule")
            if (bound.get(trigger.id, {}).get("scheduler", "builtin") == "builtin") == builtin
        ]

    def endpoint(self, trigger: Trigger) -> str:
        return self.build.bindings.triggers[trigger.id]["endpoint"]

    def signing_secrets(self, trigger: Trigger) -> list[str]:
        return self.build.bindings.triggers[trigger.id].get("secrets", [])

    def artifact(self, reference: str) -> str:
        layer, _, path = reference.partition(":")
        return (self.root / "artifacts" / layer / path).read_text(encoding="utf-8")

    def functions(self) -> list[str]:
        """Every `path.py:function` that the build binds."""
        bindings = self.build.bindings
        of_tools = (name for tool in bindings.tools.values() for name in (tool.function, tool.test))
        return sorted({*bindings.actions.values(), *filter(None, of_tools)})

    def is_in_vault(self, secret: str) -> bool:
        return self.build.secrets[secret].startswith("vault:")

    def sign_in_secret(self, tool: str) -> str | None:
        """The secret that the runtime trades for the tool's access tokens, if it does."""
        auth, binding = self.tools[tool].auth, self.build.bindings.tools[tool]
        signs_in = auth == "oauth" or (auth == "service_account" and binding.url)
        name = binding.secrets[0] if signs_in and binding.secrets else None
        return None if name is None or self.is_in_vault(name) else name

    def members(self, reviewer: str) -> dict[str, Member]:
        """Who may decide for a reviewer. The build may narrow the spec's list, and drop no key."""
        listed = (r.members for r in self.spec.reviewers if r.id == reviewer)
        declared = {member.identity: member for member in next(listed, list[Member]())}
        bound = self.build.bindings.reviewers.get(reviewer, ReviewerBinding()).members
        if bound is None:
            return declared
        members = (Member(identity=each) if isinstance(each, str) else each for each in bound)
        return {member.identity: declared.get(member.identity, member) for member in members}
