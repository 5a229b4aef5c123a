"""How a run moves through its graph: branches, joins, the checker's loop and the stop rules.

Every function changes a run inside its transaction, and none runs bound code.
"""

from collections.abc import Iterable

from . import approvals, budget
from .contract import Node
from .errors import Denied, WorkerError
from .selection import ABSENT, assemble, roots, select
from .state import EVERY_NODE, Ending, Fault, NodeState, Notice, Run, Task
from .values import Json, digest, is_array
from .worker import Worker

_OPEN_TASKS = 8
_READY_TASKS = 32
"""While so many wait for their turn, no node starts: each is rewritten with every step."""


def advance(worker: Worker, run: Run) -> None:
    """Starts every node that can start, and ends the run when none is left."""
    if run.failed_checks and not (run.ending or run.unknown or run.tasks_in("running")):
        _iterate(worker, run)
    _follow(worker, run)
    mapping = worker.graph.result_mapping
    result = assemble(scope(worker, run, roots(mapping)), mapping)
    run.result = None if result is ABSENT else result
    if run.is_halted:
        return
    if run.to_follow or any(state.is_open for state in run.unshelved.values()):
        stop_if_spent(worker, run)
    elif not run.in_flight:
        end(run, "completed")


def scope(worker: Worker, run: Run, names: Iterable[str | int]) -> dict[str, Json]:
    """What selectors start at. Of the nodes, it has only those that are named."""
    states, nodes = run.nodes, worker.graph.nodes
    outputs = {
        node.id: states[node.id].output
        for node in (nodes[name] for name in map(str, names) if name in nodes)
        if states[node.id].status == "completed" and node.kind != "human_checkpoint"
    }
    return {**outputs, "trigger": run.payload, "settings": worker.contract.spec.settings}


def take_output(worker: Worker, run: Run, task: Task, output: Json) -> None:
    node, state = worker.graph.nodes[task.node], run.nodes[task.node]
    run.tasks = [each for each in run.tasks if each is not task]
    state.history += task.history
    if node.for_each:
        run.elements[_element(node, task.index)] = output
    else:
        state.output = output
    _open_tasks(worker, run, node)


def complete(worker: Worker, run: Run, node: Node, output: Json) -> None:
    state = run.nodes[node.id]
    state.status, state.output = "completed", output
    run.to_follow[node.id] = 0
    run.log("node_completed", node=node.id, output_digest=digest(output))
    if worker.graph.is_checker(node) and select(output, "passed") is not True:
        fail_check(run, node.id, output)


def fail_check(run: Run, node: str, verdict: Json) -> None:
    run.failed_checks.append({"node": node, "verdict": verdict})
    run.log("check_failed", node=node, verdict=verdict)


def fail_node(run: Run, node: str, error: WorkerError) -> None:
    run.nodes[node].status = "failed"
    run.log("node_failed", node=node, code=error.code)
    end(run, "failed", WorkerError(error.code, f"`{node}`: {error.message}", error.contract))


def stop_if_spent(worker: Worker, run: Run) -> bool:
    if ceiling := budget.spent(worker.contract, run):
        end(run, "failed", over_budget(ceiling))
    return ceiling is not None


def over_budget(ceiling: str) -> Denied:
    return Denied("budget_exceeded", f"the run has spent its budget: {ceiling}")


def escalate(worker: Worker, run: Run, code: str, message: str) -> None:
    loop = worker.contract.spec.loop
    end(run, "escalated", WorkerError(code, message), loop.stop.escalate_to if loop else None)


def end(run: Run, ending: Ending, error: WorkerError | None = None, to: str | None = None) -> None:
    """The first ending is final. It closes every task and every open request."""
    if run.ending:
        return
    run.ending, run.tasks = ending, []
    for approval in run.pending_approvals():
        approval.decision = "void"
    if error is not None:
        run.error = Fault(code=error.code, contract=error.contract, message=error.message)
        run.referred_to = to
        run.notices.append(Notice(reviewer=to, text=f"run {run.id} {ending} ({error.code})"))
    run.log("run_ended", status=ending, error=run.error and run.error.model_dump())


def _follow(worker: Worker, run: Run) -> None:
    """Takes the latest finished node first, which keeps `to_follow` short in a wide graph."""
    graph, states = worker.graph, run.nodes
    while run.to_follow and not run.is_halted and len(run.tasks_in("ready")) < _READY_TASKS:
        finished, seen = run.to_follow.popitem()
        dependents = graph.dependents[finished]
        if seen + 1 < len(dependents):
            run.to_follow[finished] = seen + 1
        for name in dependents[seen : seen + 1]:
            is_awaiting = any(states[each].status == "pending" for each in graph.awaited[name])
            if not (is_awaiting or states[name].started):
                _start(worker, run, graph.nodes[name])


def _start(worker: Worker, run: Run, node: Node) -> None:
    before, above = run.nodes[node.id], {run.nodes[name].status for name in node.depends_on}
    state = run.nodes[node.id] = NodeState(
        started=True, attempts=before.attempts, round=before.round
    )
    values = scope(worker, run, _sources(node))
    fed = "skipped" not in above or (node.join == "any" and "completed" in above)
    if not fed or (node.when and not node.when.holds_for(values)):
        state.status = "skipped"
        run.to_follow[node.id] = 0
        run.log("node_skipped", node=node.id)
        return
    run.log("node_started", node=node.id)
    if node.kind == "human_checkpoint":
        state.attempts += 1
        values = scope(worker, run, worker.graph.nodes)
        approvals.open_checkpoint(run, node, approvals.covered_calls(worker, run, node, values))
        return
    if fan := node.for_each:
        items = select(values, fan.source)
        if not is_array(items) or len(items) > fan.max:
            message = f"`{fan.source}` must be an array of at most {fan.max} elements"
            fail_node(run, node.id, WorkerError("too_many_elements", message))
            return
    _open_tasks(worker, run, node)


def _sources(node: Node) -> set[str | int]:
    """The names at which the node's selectors start."""
    selectors = node.mapping, node.when and node.when.path, node.for_each and node.for_each.source
    return {name for each in selectors if each for name in roots(each)}


def _open_tasks(worker: Worker, run: Run, node: Node) -> None:
    """Keeps a few of the node's tasks open, and completes it when none is left."""
    state, values, fan = run.nodes[node.id], scope(worker, run, _sources(node)), node.for_each
    items = select(values, fan.source) if fan else [None]
    role = run.role if run.role and not worker.graph.is_checker(node) else node.role
    room = _OPEN_TASKS - sum(task.node == node.id for task in run.tasks)
    for item in items[state.opened : state.opened + room]:
        value = assemble({**values, fan.name: item} if fan else values, node.mapping)
        try:
            if value is ABSENT:
                raise WorkerError("missing_input", f"`{node.mapping}` has no value")
            worker.contract.types.require(worker.graph.signature(node)[0], value, "its input")
        except WorkerError as error:
            fail_node(run, node.id, error)
            return
        run.tasks.append(Task(node=node.id, role=role, input=value, index=state.opened))
        state.opened += 1
    if all(task.node != node.id for task in run.tasks):
        complete(worker, run, node, _gather(run, node, len(items)) if fan else state.output)


def _element(node: Node, index: int) -> str:
    return f"{node.id} {index}"


def _gather(run: Run, node: Node, count: int) -> list[Json]:
    """A run of an earlier store format has the first of them in the node's output."""
    outputs: list[Json] = run.nodes[node.id].output or [None] * count
    for index in range(count):
        name = _element(node, index)
        outputs[index] = run.elements.pop(name, run.shelved_elements.get(name, outputs[index]))
    return outputs


def _iterate(worker: Worker, run: Run) -> None:
    """After a failed check: stops by a stop rule, or has the work done again."""
    if rule := _stop_rule(worker, run):
        loop = worker.contract.spec.loop
        if loop and loop.stop.on_failure == "fail":
            end(run, "failed", rule)
        else:
            escalate(worker, run, rule.code, rule.message)
        return
    ceiling = worker.contract.spec.budget.max_iterations
    if ceiling is not None and run.usage.iterations >= ceiling:
        end(run, "failed", over_budget(f"max_iterations ({ceiling})"))
        return
    again = _to_redo(worker, run)
    run.usage.iterations += 1
    run.feedback, run.failed_checks = run.failed_checks, []
    run.tasks = [task for task in run.tasks if task.node not in again]
    for name in again:
        run.nodes[name] = NodeState(attempts=run.nodes[name].attempts, round=run.usage.iterations)
    run.to_follow = {EVERY_NODE: 0}
    for approval in run.approvals:
        if approval.node in again and approval.decision in ("pending", "approved"):
            approval.decision = "void"
    run.log("iteration_started", iteration=run.usage.iterations, nodes=sorted(again))


def _stop_rule(worker: Worker, run: Run) -> WorkerError | None:
    if (loop := worker.contract.spec.loop) is None:
        return None
    values = {**scope(worker, run, roots(loop.stop.progress)), "result": run.result}
    signal = select(values, loop.stop.progress)
    progress = digest(run.result if signal is ABSENT else signal)
    run.stalls = run.stalls + 1 if progress == run.progress else 0
    run.progress = progress
    if run.usage.iterations >= loop.stop.max_iterations:
        message = f"the check still fails after {run.usage.iterations} iterations"
        return WorkerError("max_iterations", message)
    if run.stalls >= loop.stop.no_progress_after:
        message = f"`{loop.stop.progress}` has not changed in {run.stalls} iterations"
        return WorkerError("no_progress", message)
    return None


def _to_redo(worker: Worker, run: Run) -> set[str]:
    """The failed checks, the agent nodes above them, and all that rests on either."""
    graph = worker.graph
    again = {check["node"] for check in run.failed_checks}
    again |= {name for name in graph.upstream(*again) if graph.nodes[name].kind == "agent"}
    while True:
        below = {node.id for node in graph.downstream(*again)}
        covering = {
            approval.subject
            for approval in run.approvals
            if approval.kind == "checkpoint" and any(call.node in again for call in approval.calls)
        }
        if below | covering <= again:
            return again
        again |= below | covering
