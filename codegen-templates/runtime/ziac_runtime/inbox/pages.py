"""The pages that a person reads. None changes anything."""

from starlette.responses import FileResponse, Response

from .. import budget, decisions, docket, narration
from ..docket import Tray
from ..state import Approval, Call, Run, now, run_of
from ..values import Json
from . import evidence, picture, receipt
from .display import Shown
from .web import FOLDER, Handler, Refusal, Visit

PAGE_SIZE = 20
_TIMELINE_LENGTH = 300


def stylesheet(visit: Visit) -> Response:
    return FileResponse(FOLDER / "style.css")


def missing(visit: Visit) -> Response:
    raise _not_found()


def tray(name: Tray) -> Handler:
    def show(visit: Visit) -> Response:
        store, query = visit.worker.store, visit.request.query_params
        after = query.get("after", "")
        after = after if after.isascii() and after.isalnum() else ""
        with visit.worker.database.transaction():
            entries = docket.page(store, name, visit.person.audiences(name), after, PAGE_SIZE + 1)
            frame = frame_of(visit)
        return visit.show(
            "tray.html",
            tray=name,
            entries=entries[:PAGE_SIZE],
            more=entries[PAGE_SIZE - 1].place if entries[PAGE_SIZE:] else None,
            is_first=not after,
            done=_just_done(visit, query["done"]) if "done" in query else None,
            **frame,
        )

    return show


def request(visit: Visit, problem: str | None = None, command: str | None = None) -> Response:
    """`command` is what a member with a key runs to sign the verdict that they chose."""
    found, approval = find_request(visit)
    contract = visit.worker.contract
    is_pending = approval.decision == "pending" and now() < approval.expires_at
    member = contract.members(approval.reviewer).get(visit.person.identity)
    node = visit.worker.graph.nodes.get(approval.node)
    return visit.show(
        "request.html",
        409 if problem else 200,
        approval=approval,
        calls=[_call(visit, call) for call in approval.calls],
        is_pending=is_pending,
        may_decide=is_pending and member is not None,
        has_key=member is not None and member.key is not None,
        model_goes_on=node is not None and node.role is not None,
        problem=problem,
        command=command,
        **_story(visit, found, approval),
    )


def run(visit: Visit, problem: str | None = None) -> Response:
    worker, found = visit.worker, find_run(visit, visit.request.path_params["id"])
    doubted = decisions.in_doubt(worker, found.id) if found.unknown else None
    tool = worker.contract.tools.get(doubted.tool) if doubted else None
    return visit.show(
        "run.html",
        409 if problem else 200,
        doubted=doubted and _call(visit, doubted),
        blanks=receipt.blanks(worker.contract.types, tool.output if tool else True),
        may_close=found.is_open and visit.person.may_close(found),
        problem=problem,
        **_story(visit, found, None),
    )


def find_run(visit: Visit, run_id: str) -> Run:
    """Someone else's run is as absent as one that never was."""
    found = visit.worker.find(run_id)
    if found is None or not visit.person.may_read(found):
        raise _not_found()
    return found


def find_request(visit: Visit) -> tuple[Run, Approval]:
    wanted = visit.request.path_params["id"]
    found = find_run(visit, run_of(wanted))
    for approval in found.approvals:
        if approval.id == wanted:
            return found, approval
    raise _not_found()


def _not_found() -> Refusal:
    advice = "It may be for another reviewer, or its records may have been deleted."
    return Refusal(404, "There is nothing here for you", advice)


def frame_of(visit: Visit) -> dict[str, Json]:
    """What stands above every page. Needs a transaction."""
    store = visit.worker.store
    trays: tuple[Tray, ...] = ("waiting", "attention")
    sizes = {name: docket.size(store, name, visit.person.audiences(name)) for name in trays}
    return {"sizes": sizes, "is_paused": store.is_paused()}


def _just_done(visit: Visit, id: str) -> tuple[str, Run] | None:
    """Read from the run, so that no link can make the page claim a decision."""
    try:
        found = find_run(visit, run_of(id))
    except Refusal:
        return None
    for approval in found.approvals:
        if approval.id == id and approval.identity == visit.person.identity:
            return approval.outcome, found
    return ("closed", found) if found.closure and found.id == id else None


def _call(visit: Visit, call: Call) -> dict[str, Json]:
    contract = visit.worker.contract
    tool = contract.tools.get(call.tool)
    shown = Shown(call.input, tool.input if tool else True, contract.types)
    return {"name": call.tool, "tool": tool, "input": shown, "operation": call.operation}


def _story(visit: Visit, found: Run, approval: Approval | None) -> dict[str, Json]:
    worker, contract = visit.worker, visit.worker.contract
    with worker.database.transaction():
        events, frame = worker.store.events(found.id), frame_of(visit)
    # A company's proposals and ticks share one graph, and each skips the other's nodes.
    dull = ("node_started", "node_skipped") if visit.is_company else ("node_started",)
    notable = (event for event in events if event["type"] not in dull)
    told = [(event, said) for event in notable if (said := narration.sentence(event))]
    trigger, ceiling = contract.triggers.get(found.trigger), contract.spec.budget.max_cost
    # The run keeps its latest work only, which is not what an earlier request was about.
    is_current = approval is None or not _is_redone(approval, events)
    return {
        "run": found,
        "asked": Shown(found.payload, trigger.input if trigger else True, contract.types),
        "turns": Shown(found.earlier_turns, True, contract.types),
        "evidence": evidence.gather(worker, found, events, approval) if is_current else None,
        "picture": picture.draw(worker.graph, found),
        "timeline": told[-_TIMELINE_LENGTH:],
        "untold": max(0, len(told) - _TIMELINE_LENGTH),
        "cost": budget.shown(contract, found.usage)["cost"] or "Unknown",
        "is_estimate": any(event.get("source") == "estimate" for event in events),
        "ceiling": ceiling and f"{ceiling.value} {ceiling.currency}",
        "customer": None if found.customer == contract.customer else found.customer,
        "owner": contract.owner,
        **frame,
    }


def _is_redone(approval: Approval, events: list[Json]) -> bool:
    asked = (event["seq"] for event in events if event.get("request") == approval.id)
    since, node = next(asked, 0), approval.node
    return any(
        event["type"] == "iteration_started" and event["seq"] > since and node in event["nodes"]
        for event in events
    )
