"""The ledger of operations: intent before a call, its outcome after, and doubt in between."""

from typing import Literal

from . import owed
from .state import Call, Notice, Operation, Run
from .values import Json
from .worker import Worker


def is_in_flight(worker: Worker, operation: Operation) -> bool:
    """Whether somebody is making the call right now. Any other intent is in doubt."""
    if operation.status != "intent":
        return False
    if operation.owner == worker.database.process:
        return operation.call.operation in worker.calling
    return worker.database.is_alive(operation.owner)


def record_intent(worker: Worker, run: Run, call: Call) -> None:
    owner = worker.database.announce()
    worker.store.save_operation(Operation(call=call, run=run.id, status="intent", owner=owner))
    if call.operation not in run.in_flight:
        run.in_flight.append(call.operation)


def record_outcome(
    worker: Worker,
    run: Run,
    call: Call,
    status: Literal["committed", "not_made", "unknown"],
    output: Json = None,
) -> None:
    owner = worker.database.process
    operation = Operation(call=call, run=run.id, status=status, owner=owner, output=output)
    worker.store.save_operation(operation)
    run.in_flight = [each for each in run.in_flight if each != call.operation]
    run.log(f"operation_{status}", node=call.node, tool=call.tool, operation=call.operation)
    if status != "unknown":
        owed.forget(worker, call)
    if status == "committed":
        run.tools[call.tool].committed += 1
    elif status == "unknown":
        _doubt(run, call)


def notice_strays(worker: Worker, run: Run) -> None:
    """Finds calls whose process died and that no task will take up again."""
    expected = {task.unfinished.operation for task in run.tasks if task.unfinished}
    for operation_id in [each for each in run.in_flight if each not in expected]:
        operation = worker.store.operation(operation_id)
        if operation is None or operation.run != run.id:
            run.in_flight.remove(operation_id)
        elif not is_in_flight(worker, operation):
            record_outcome(worker, run, operation.call, "unknown")


def _doubt(run: Run, call: Call) -> None:
    if call.operation not in run.unknown:
        run.unknown.append(call.operation)
        text = f"run {run.id}: `{call.tool}` may have gone through; find out, then `settle` it"
        run.notices.append(Notice(reviewer=None, text=text))
