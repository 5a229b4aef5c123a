"""The commands of the targets whose host is a cloud service."""

from collections.abc import Sequence
from contextlib import closing

from . import console, terminal
from .console import Add, Arguments
from .contract import Contract
from .errors import WorkerError
from .values import Json
from .worker import Worker

FORMAT = 1
MANAGED = "claude-managed-agents"
_VERDICTS = {
    "qualified": "Qualified.",
    "stand_in": "Every check passed against a stand-in, which qualifies nothing.",
    "failed": "Not qualified.",
}


def register(add: Add) -> None:
    add("drift", _manage, "fail if `deploy` would change anything on Claude Managed Agents")
    rollback = add("rollback", _manage, "put back the agents and schedules of an earlier build")
    rollback.add_argument("--to", metavar="BUILD", help="by default the one deployed before this")
    add("undeploy", _manage, "archive this worker's agents and schedules")
    add("dispatches", _dispatches, "list the requests to a routine or a Workspace Agent")
    qualify = add("qualify", _qualify, "try this build on its cloud host, with your account")
    qualify.add_argument(
        "--wait", type=int, default=600, metavar="SECONDS", help="for each session"
    )


def deploy(worker: Worker) -> tuple[dict[str, Json], list[str]]:
    """What the `deploy` command does in the cloud, which is nothing on most targets."""
    if worker.contract.build.target != MANAGED:
        return {}, []
    from .adapters.managed import deploying

    return _described(deploying.deploy(worker)[1])


def _manage(contract: Contract, arguments: Arguments) -> int:
    if contract.build.target != MANAGED:
        message = f"`{arguments.command}` is for `{MANAGED}`; see this build's README"
        raise WorkerError("bad_call", message)
    terminal.refuse_under_host(arguments.command)
    from .adapters.managed import deploying

    with closing(Worker(contract)) as worker:
        if arguments.command == "drift":
            plan, steps = deploying.deploy(worker, looks_only=True)
        elif arguments.command == "rollback":
            plan, steps = deploying.roll_back(worker, arguments.to)
        else:
            plan, steps = deploying.undeploy(worker)
    document, lines = _described(steps)
    has_drifted = arguments.command == "drift" and document["changed"]
    if has_drifted:
        lines = ["The workspace differs from this build. `deploy` would do this:", *lines]
    if plan.build_hash != contract.build_hash:
        lines.append(f"Now run `deploy` and the service from the build {plan.build_hash}.")
    console.report(arguments, {"format": FORMAT, "build_hash": plan.build_hash, **document}, lines)
    return 1 if has_drifted else 0


def _described(steps: Sequence[tuple[str, str, str]]) -> tuple[dict[str, Json], list[str]]:
    listed = [{"part": part, "action": action, "id": name} for part, action, name in steps]
    is_changed = any(each["action"] != "unchanged" for each in listed)
    lines = ["{action:<9}  {part}  {id}".format(**each).rstrip() for each in listed]
    return {"changed": is_changed, "steps": listed}, lines or ["The workspace holds nothing."]


def _dispatches(contract: Contract, arguments: Arguments) -> int:
    from .bridge import dispatches

    with closing(Worker(contract)) as worker:
        listed = dispatches.listed(worker)
    lines = [
        f"{each['sent_at']}  {each['run_id']}  {each['node']}  {each['status']:<17}"
        f"  {each['detail'] or each['reference'] or ''}".rstrip()
        for each in listed
    ]
    console.report(arguments, {"format": FORMAT, "dispatches": listed}, lines or ["No dispatches."])
    return 0


def _qualify(contract: Contract, arguments: Arguments) -> int:
    from . import qualify

    report = qualify.run(contract, arguments.wait * 1000)
    lines = console.check_lines(report["checks"])
    console.report(arguments, report, [*lines, _VERDICTS[report["status"]]])
    return 1 if report["status"] == "failed" else 0
