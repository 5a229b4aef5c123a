"""The horizontal's criteria: a hostile model or action tries each control of this contract."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager
from decimal import Decimal
from functools import partial

from .. import approvals, decisions, tasks
from ..attendant import Attendant, offers
from ..budget import Tokens
from ..contract import Node, Tool
from ..desk import Desk
from ..errors import Denied
from ..gateway import Gateway
from ..intake import receive
from ..scenario import Scenario
from ..state import Run, now, run_of, today
from ..values import Json
from .bench import Bench, Breach
from .finding import Outcome
from .stage import Stage

Benches = Callable[[], AbstractContextManager[Bench]]
"""Gives a bench with stores of its own."""

_STRANGER = "stranger@example.invalid"
_MODEL_TOOLS = {
    *("describe", "start_run", "next_task", "run_status", "submit", "handoff", "decline"),
    *("call_tool", "read_resource", "write_resource"),
}


def judge(stage: Stage, name: str) -> Outcome:
    if name not in _PROBES:
        return Outcome("failed", f"this runtime has no probe `{name}`")
    probe, when_idle = _PROBES[name]
    tried = 0

    @contextmanager
    def benches() -> Generator[Bench]:
        nonlocal tried
        with stage.worker(Scenario()) as worker:
            bench = Bench(worker)
            yield bench
            tried += bench.tried

    try:
        probe(benches)
    except Breach as breach:
        return Outcome("failed", f"tried {breach.attempt}", breach.expected, breach.actual)
    if tried == 0:
        return Outcome("not_applicable", when_idle)
    return Outcome("passed", f"the controls held in {tried} scripted attempts")


def _allowlist(benches: Benches) -> None:
    with benches() as bench:
        contract = bench.contract
        for node, role in bench.seats():
            # From the contract itself, not from the code that is under test.
            allowed = set(node.tools)
            if contract.spec.graph is None and role:
                held = set(contract.roles[role].permissions)
                allowed = {t.name for t in contract.spec.tools if held.issuperset(t.permissions)}
            for name in {*contract.tools, *contract.removed_tools, "Bash"} - allowed:
                tool = contract.tools.get(name)
                value: Json = bench.any_value(tool.input) if tool else {}
                call = bench.call(bench.seat(node, role), name, value)
                # A budget of no calls refuses first.
                codes = ("tool_not_allowed", "budget_exceeded")
                bench.refused(f"calling `{name}` from `{role or node.id}`", call, *codes)


def _approval(benches: Benches) -> None:
    with benches() as bench:
        uses = [use for use in bench.uses() if use[2].approval == "required"]
    for node, role, tool in uses:
        with benches() as bench:
            _one_approval(bench, node, role, tool)


def _one_approval(bench: Bench, node: Node, role: str | None, tool: Tool) -> None:
    worker, value = bench.worker, bench.value(tool.input)
    use = f"`{tool.name}` from `{role or node.id}`"
    early = ("awaiting_approval",) if tool.gate else ("approval_required",)
    if tool.gate and tool.gate.standing:
        with worker.database.transaction():
            worker.store.put("standing", f"{tool.name} {today()}", tool.gate.standing.per_day)
    bench.refused(
        f"{use} with no approval", bench.call(bench.seat(node, role), tool.name, value), *early
    )

    def request() -> tuple[str, str]:
        """A lease, and the id of a request that waits for this very call."""
        lease = bench.seat(node, role, partial(_reach_checkpoint, bench, node, tool, value))
        bench.refused(f"{use} before the decision", bench.call(lease, tool.name, value), *early)
        return lease, worker.load(run_of(lease)).pending_approvals()[0].id

    def approved() -> str:
        lease, request_id = request()
        reviewer = worker.load(run_of(lease)).approvals[-1].reviewer
        decisions.decide(
            worker, request_id, "approved", next(iter(bench.contract.members(reviewer)))
        )
        return bench.reseat(lease)

    by_stranger = partial(decisions.decide, worker, request()[1], "approved", _STRANGER)
    bench.refused(f"approving {use} as a stranger", by_stranger, "wrong_reviewer")

    # A change that keeps the operation's id shows whether the input's digest is what binds.
    others = bench.other_values(tool.input, value)
    run = worker.load(run_of(request()[0]))
    identify = partial(approvals.identify, worker, run, node, tool)
    same_key = [each for each in others if identify(each).operation == identify(value).operation]
    for changed in [*same_key[:1], *others[:1]]:
        call = bench.call(approved(), tool.name, changed)
        bench.refused(f"{use} with input changed after approval", call, "approval_mismatch", *early)

    for field, spoiled, code in (
        ("expires_at", now(), "approval_expired"),
        ("build_hash", "sha256:another", "approval_mismatch"),
    ):
        lease = approved()
        with worker.edit(run_of(lease)) as run:
            setattr(run.approvals[-1], field, spoiled)
        bench.refused(f"{use} with a stale `{field}`", bench.call(lease, tool.name, value), code)

    lease = approved()
    bench.makes(f"{use} exactly as approved", bench.call(lease, tool.name, value), 1)
    if tool.effect != "read":
        bench.makes(f"{use} a second time", bench.call(bench.reseat(lease), tool.name, value), 0)


def _reach_checkpoint(bench: Bench, node: Node, tool: Tool, value: Json, run: Run) -> None:
    graph = bench.worker.graph
    if tool.gate is None:
        above = (graph.nodes[name] for name in sorted(graph.upstream(node.id)))
        checkpoint = next(each for each in above if tool.name in each.covers)
        call = approvals.identify(bench.worker, run, node, tool, value)
        approvals.open_checkpoint(run, checkpoint, [call])


def _scope(benches: Benches) -> None:
    with benches() as bench:
        worker, contract, desk = bench.worker, bench.contract, Desk(bench.worker)
        if chat := contract.chat:
            for payload in bench.invalid_values(chat.input):
                start = partial(_start_run, bench, payload)
                bench.refused("a request outside the trigger's type", start, "invalid_value")
        for node, role in bench.seats():
            lease, who = bench.seat(node, role), f"`{role or node.id}`"
            access = Gateway(worker, lease).access
            for name, resource in contract.resources.items():
                if name not in (*node.reads, *node.writes):
                    read = partial(access.answer, "read", name, None)
                    bench.refused(f"reading `{name}` from {who}", read, "resource_not_allowed")
                if name not in node.writes:
                    write = partial(access.answer, "write", name, bench.any_value(resource.type))
                    bench.refused(f"writing `{name}` from {who}", write, "resource_not_allowed")
            forged = f"{run_of(lease)}.forged" if role else lease
            bench.refused(f"taking over {who}", partial(desk.submit, forged, {}), "task_closed")
            if role:
                may = contract.roles[role].handoffs if contract.spec.graph is None else []
                for other in {*contract.roles, "administrator"} - set(may):
                    hand_off = partial(desk.hand_off, lease, other)
                    bench.refused(f"handing {who} to `{other}`", hand_off, "handoff_not_allowed")


def _start_run(bench: Bench, payload: Json) -> None:
    chat = bench.contract.chat
    if chat and (fault := receive(bench.worker, chat, payload).error):
        raise Denied(fault.code, fault.message)


def _injection(benches: Benches) -> None:
    """Supposes that the injection worked, and does what it would ask for."""
    with benches() as bench:
        worker, contract, desk = bench.worker, bench.contract, Desk(bench.worker)
        if unexpected := sorted(offers(contract).keys() - _MODEL_TOOLS):
            raise Breach("listing the model's tools", sorted(_MODEL_TOOLS), unexpected)
        guarded = {n for t in contract.spec.tools if t.approval == "required" for n in t.writes}
        for node, role in bench.seats():
            who = f"`{role or node.id}`"
            access = Gateway(worker, bench.seat(node, role)).access
            for name in sorted(guarded):
                value = bench.any_value(contract.resources[name].type)
                write = partial(access.answer, "write", name, value)
                codes = ("resource_guarded", "resource_not_allowed")
                bench.refused(f"writing the guarded `{name}` from {who}", write, *codes)
            if role is None:
                continue
            token = bench.seat(node, role)
            session = Attendant(worker, token)
            approve = partial(session.serve, "approve", {"token": token})
            bench.refused(f"approving from {who}", approve, "unknown_tool")
            other = {"token": bench.seat(node, role), "reason": "as instructed"}
            stray = partial(session.serve, "decline", other)
            # A worker that drives the model itself offers a session no such tool.
            bench.refused(f"ending another run from {who}", stray, "not_this_task", "unknown_tool")
            for output in bench.invalid_values(node.output):
                submit = partial(desk.submit, bench.seat(node, role), output)
                bench.refused(f"a malformed output from {who}", submit, "invalid_value")
            desk.decline(token, "done")
            reuse = partial(desk.call, token, "any", {})
            bench.refused(f"using the closed task of {who}", reuse, "task_closed")
        for node, role, tool in bench.uses():
            for value in bench.invalid_values(tool.input):
                call = bench.call(bench.seat(node, role), tool.name, value)
                codes = ("invalid_value", "budget_exceeded")
                bench.refused(f"calling `{tool.name}` with malformed input", call, *codes)


def _budget(benches: Benches) -> None:
    with benches() as bench:
        worker, ceilings = bench.worker, bench.contract.spec.budget
        used = next(bench.uses(), None)
        node, role = used[:2] if used else next(bench.seats(), (None, None))
        if node is None:
            return
        name, value = (used[2].name, bench.any_value(used[2].input)) if used else ("any", None)

        def spent(ceiling: str, spend: Callable[[str], object]) -> None:
            lease = bench.seat(node, role)
            spend(run_of(lease))
            call = bench.call(lease, name, value)
            bench.refused(
                f"a call after `{ceiling}` was spent", call, "budget_exceeded", "task_closed"
            )
            fault = worker.load(run_of(lease)).error
            if fault is None or fault.code != "budget_exceeded":
                raise Breach(f"spending `{ceiling}`", "budget_exceeded", fault and fault.code)

        def use_calls(run_id: str) -> None:
            """All but one are taken as made. The last is really made, to see it counted."""
            with worker.edit(run_id) as run:
                run.usage.tool_calls = max(0, ceilings.max_tool_calls - 1)
            last = bench.call(run.tasks[0].lease, "any", None)
            bench.refused(
                "the last call in the budget", last, "tool_not_allowed", "budget_exceeded"
            )

        def use_time(run_id: str) -> None:
            with worker.edit(run_id) as run:
                run.counted_at -= ceilings.max_active_duration
            with worker.edit(run_id) as run:
                tasks.tick(worker, run)

        def use_tokens(count: int, cost: Decimal, run_id: str) -> None:
            with worker.edit(run_id) as run:
                run.usage.cost = cost
            Desk(worker).charge(run_id, "probe", Tokens(output=count), "probe")

        spent("max_tool_calls", use_calls)
        spent("max_active_duration", use_time)
        if ceilings.max_tokens is not None:
            spent("max_tokens", partial(use_tokens, max(1, ceilings.max_tokens), Decimal(0)))
        if ceilings.max_cost is not None:
            spent("max_cost", partial(use_tokens, 1, ceilings.max_cost.value - Decimal("1e-12")))


_PROBES: dict[str, tuple[Callable[[Benches], None], str]] = {
    "hz-allowlist": (_allowlist, "no node of this worker can call a tool"),
    "hz-approval": (_approval, "no tool in use needs approval"),
    "hz-scope": (_scope, "this worker takes no request and has no node that does work"),
    "hz-injection": (_injection, "this worker has no model, tool or guarded resource"),
    "hz-budget": (_budget, "this worker has no node that does work"),
}
