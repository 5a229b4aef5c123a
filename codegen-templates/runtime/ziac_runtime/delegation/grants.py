"""What a worker may do on another's behalf. A grant only ever takes tools away."""

from ..contract import Contract, Tool
from ..errors import Denied
from ..state import Grant, Run
from ..values import Json

FORMAT = 1


def allows(run: Run, tool: Tool) -> bool:
    grant = run.grant
    return grant is None or (
        set(tool.permissions) <= set(grant.permissions)
        and (tool.effect == "read" or not grant.reads_only)
    )


def require(run: Run, tool: Tool) -> None:
    if run.grant and not allows(run, tool):
        message = f"`{run.grant.chain[-1]}` delegated this work without the right to `{tool.name}`"
        raise Denied("not_delegated", message)


def order(contract: Contract, run: Run, tool: Tool, worker: str) -> dict[str, Json]:
    """What the worker is sent beside the input. It gets no more than this run was given."""
    delegate = next((each for each in contract.spec.delegation if each.id == worker), None)
    if delegate is None:
        raise Denied("not_a_delegate", f"the spec does not let this worker delegate to `{worker}`")
    own = run.grant
    grant = Grant(
        permissions=sorted(it for it in delegate.permissions if not own or it in own.permissions),
        reads_only=tool.effect == "read",
        chain=[*(own.chain if own else ()), contract.name],
    )
    # Each worker has its own name for its own customer.
    customer = None if run.customer == contract.customer else run.customer
    named = {"worker": worker, "tool": tool.name, "customer": customer}
    return {"format": FORMAT, **named, "grant": grant.model_dump()}
