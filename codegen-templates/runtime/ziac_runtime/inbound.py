"""The MCP tools through which another agent starts work and follows it. None does the work."""

from collections.abc import Callable

from . import submissions
from .contract import Contract
from .errors import Denied
from .tokens import Caller
from .toolset import Offer, Tools, taking
from .values import Json, dumps
from .worker import Worker

INSTRUCTIONS = """\
This is an AI worker. A start tool stores the request and answers at once with an `operation_id`; \
the work goes on after you disconnect. Follow it with `get_status`, then read `get_result`. Only \
`completed` means that it was done. Only a person can approve."""

STATUS: dict[str, Json] = {
    "type": "object",
    "properties": {
        "operation_id": {"type": "string"},
        "status": {"type": "string", "enum": list(submissions.STATUSES)},
        "message": {"type": "string", "description": "What the status means."},
        "reason": {"type": ["string", "null"], "description": "Why it is held or unfinished."},
        "repeat": {"type": "boolean", "description": "On a start: the key was already known."},
    },
    "required": ["operation_id", "status", "message", "reason"],
}
_BY_ID = taking({"operation_id": {"type": "string"}})


def tools(worker: Worker, caller: Caller, on_accepted: Callable[[str], None]) -> Tools:
    def serve(name: str, arguments: dict[str, Json], call_id: str) -> Json:
        return _serve(worker, caller, name, arguments, on_accepted)

    return Tools(lambda: _offers(worker.contract, caller), serve)


def _offers(contract: Contract, caller: Caller) -> dict[str, Offer]:
    starts = {
        contract.endpoint(trigger): Offer(
            f"Starts `{trigger.id}` of {contract.name}. The input's `{trigger.dedup_key}` is its"
            " key: a repeat gives the same operation, and other input under that key is refused.",
            taking({"input": contract.types.standalone(trigger.input)}),
            STATUS,
        )
        for trigger in contract.events("mcp")
        if caller.may_use(trigger)
    }
    return starts | {
        "get_status": Offer("Says how far an operation is.", _BY_ID, STATUS),
        "get_result": Offer(
            "Gives its status and `result`, which is null until `completed`.", _BY_ID
        ),
    }


def _serve(
    worker: Worker,
    caller: Caller,
    name: str,
    arguments: dict[str, Json],
    on_accepted: Callable[[str], None],
) -> Json:
    contract = worker.contract
    if name in ("get_status", "get_result"):
        contract.types.require(_BY_ID, arguments, "the call")
        status, result = submissions.observe(worker, caller, arguments["operation_id"])
        return status if name == "get_status" else status | {"result": result}
    trigger = next((t for t in contract.events("mcp") if contract.endpoint(t) == name), None)
    if trigger is None or not caller.may_use(trigger):
        raise Denied("unknown_tool", "this worker has no such tool")
    contract.types.require(taking({"input": True}), arguments, "the call")
    if len(dumps(arguments["input"])) > submissions.MAX_BYTES:
        raise submissions.too_large()
    receipt = submissions.submit(worker, caller, trigger, arguments["input"])
    answer = submissions.acknowledge(worker, caller, receipt)
    on_accepted(receipt.operation)
    return answer
