"""Everything that a model can do with an agent task. Nothing here approves."""

from . import budget, flow, tasks
from .budget import Tokens
from .delegation import grants
from .errors import Closed, Denied, Held, WorkerError
from .gateway import Gateway
from .state import run_of, today
from .values import Json
from .worker import Worker


class Desk:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._funds = worker.rehearsal.funds if worker.rehearsal else None

    def claim(self, run_id: str) -> str | None:
        """The token of the run's next task for an attached host."""
        worker = self._worker
        with worker.edit(run_id) as run:
            if run.is_halted or run.build_hash != worker.contract.build_hash:
                return None
            for task in [] if worker.store.is_paused() else run.tasks_in("ready"):
                is_for_host = task.role and not worker.graph.is_checker(
                    worker.graph.nodes[task.node]
                )
                if is_for_host and tasks.blocker(worker, run, task) is None:
                    return tasks.claim(worker, run, task)
        return None

    def brief(self, token: str) -> dict[str, Json]:
        """The task as the model sees it, after making any call that it had been waiting for."""
        worker, contract, graph = self._worker, self._worker.contract, self._worker.graph
        gateway = self._gateway(token)
        if waited := worker.load(run_of(token)).open_task(token).unfinished:
            try:
                self.call(token, waited.tool, waited.input)
            except Closed:
                raise
            except WorkerError:
                pass  # The task's history tells the model.
        run, node = worker.load(run_of(token)), gateway.node
        task = run.open_task(token)
        is_checker = graph.is_checker(node)
        return {
            "token": token,
            "run_id": run.id,
            "node": node.id,
            "role": task.role,
            "instructions": contract.artifact(contract.roles[task.role or ""].instructions)
            + (self._criteria() if is_checker else ""),
            "input": task.input,
            "output_schema": contract.types.standalone(node.output),
            "tools": [
                {
                    "name": tool.name,
                    "description": contract.skills.get(tool.name, tool.description),
                    "input_schema": contract.types.standalone(tool.input),
                }
                for tool in (contract.tools[name] for name in graph.tools(node, task.role))
                if grants.allows(run, tool)
            ],
            "reads": node.reads,
            "writes": [name for name in node.writes if not worker.resources.is_guarded(name)],
            "handoffs": graph.handoffs(node, task.role),
            "feedback": [] if is_checker else run.feedback,
            "history": task.history if is_checker else [*run.earlier_turns, *task.history],
        }

    def call(self, token: str, tool: str, args: Json) -> dict[str, Json]:
        gateway = self._gateway(token)
        try:
            outcome = {"result": gateway.call(tool, args)}
        except Held as held:
            return {"awaiting_approval": held.request}
        except WorkerError as error:
            self._remember(token, {"tool": tool[:64], "args": args, "error": error.message})
            raise
        self._remember(token, {"tool": tool, "args": args, **outcome})
        return outcome

    def read(self, token: str, resource: str) -> Json:
        return self._gateway(token).access.answer("read", resource, None)

    def write(self, token: str, resource: str, value: Json) -> None:
        gateway = self._gateway(token)
        gateway.access.answer("write", resource, value)
        with gateway.while_open():
            gateway.access.commit()
        self._worker.flush_writes()

    def submit(self, token: str, output: Json) -> None:
        worker, node = self._worker, self._gateway(token).node
        with worker.edit_task(run_of(token), token) as (run, task):
            try:
                worker.contract.types.require(node.output, output, "the output")
            except Denied as invalid:
                if tasks.spend_attempt(worker, run, task, invalid):
                    run.nodes[node.id].attempts += 1
                raise
            if task.headless:
                task.answered, task.output = True, output
            else:
                tasks.finish(worker, run, task, output)

    def hand_off(self, token: str, role: str) -> None:
        worker, node = self._worker, self._gateway(token).node
        with worker.edit_task(run_of(token), token) as (run, task):
            if role not in worker.graph.handoffs(node, task.role):
                run.log("handoff_denied", by=task.role, to=role[:64])
                raise Denied("handoff_not_allowed", f"`{task.role}` may not hand off to that role")
            # Roles that pass a task back and forth must run out of something.
            ceiling = worker.contract.spec.budget.max_tool_calls
            if sum("handoff" in entry for entry in task.history) >= max(ceiling, 1):
                flow.end(run, "failed", flow.over_budget(f"{ceiling} handoffs"))
                return
            run.log("handoff", by=task.role, to=role)
            task.history.append({"handoff": role, "by": task.role})
            run.role = task.role = role
            task.status = "ready"

    def decline(self, token: str, reason: str) -> None:
        self._gateway(token)
        with self._worker.edit_task(run_of(token), token) as (run, task):
            flow.escalate(self._worker, run, "declined", f"`{task.role}` declined: {reason[:500]}")

    def charge(self, run_id: str, model: str, tokens: Tokens, source: str) -> None:
        """Counts what a model used, and ends the run if that was the last of its budget."""
        worker = self._worker
        if not any(tokens):
            return
        cost = budget.cost(worker.contract, model, tokens)
        with worker.edit(run_id) as run:
            run.usage.tokens += sum(tokens)
            run.usage.cost += cost
            worker.store.add("cost", today(), cost)
            priced = budget.money(worker.contract, cost)
            run.log("model_usage", model=model, source=source, cost=priced, **tokens._asdict())
            flow.stop_if_spent(worker, run)
            if self._funds is not None and worker.store.add("cost", "live", cost) >= self._funds:
                flow.end(run, "failed", WorkerError("cost_cap", "the evaluation reached its cap"))

    def charge_unknown(self, run_id: str, model: str, *, is_in_plan: bool = False) -> None:
        """Counts a request with no receipt. A ceiling cannot be held after one, so the run ends.

        A live evaluation's cap does not cover work that is paid for by a host's plan.
        """
        with self._worker.edit(run_id) as run:
            run.usage.unmetered += 1
            run.log("model_unmetered", model=model)
            if budget.is_metered(self._worker.contract) or (
                self._funds is not None and not is_in_plan
            ):
                message = f"`{model}` gave no usage for a request, so the budget cannot be held"
                flow.end(run, "failed", WorkerError("unmetered", message))

    def _gateway(self, token: str) -> Gateway:
        try:
            gateway = Gateway(self._worker, token)
        except WorkerError as error:
            if error.code != "unknown_run":
                raise
        else:
            if gateway.node.kind == "agent":
                return gateway
        raise Closed("task_closed", "this token opens no task")

    def _remember(self, token: str, entry: Json) -> None:
        with self._worker.edit(run_of(token)) as run:
            if task := run.task_with(token):
                task.history.append(entry)

    def _criteria(self) -> str:
        spec = self._worker.contract.spec
        wanted = spec.loop.checker.criteria if spec.loop else []
        lines = "".join(f"- {each.statement}\n" for each in spec.acceptance if each.id in wanted)
        return f"\nThe work passes only if it meets these criteria:\n{lines}" if lines else ""
