"""The suite's findings by tier, as JSON and as text."""

from collections.abc import Iterator

from .. import budget
from ..contract import Contract
from ..state import Usage
from ..values import Json, pretty, printable
from .finding import Finding

FORMAT = 1
_TIERS = ("horizontal", "vertical", "customer", "project")


def document(contract: Contract, findings: list[Finding], *, live: bool) -> dict[str, Json]:
    def usage(of: list[Finding]) -> dict[str, Json]:
        total = Usage()
        for finding in of:
            total = total.plus(finding.usage)
        shown = budget.shown(contract, total)
        return {name: shown[name] for name in ("tokens", "tool_calls", "cost")}

    def totals(of: list[Finding]) -> dict[str, Json]:
        return {
            "status": "failed" if any(finding.blocks for finding in of) else "passed",
            "duration_ms": sum(finding.duration_ms for finding in of),
            "usage": usage(of),
        }

    tiers: list[Json] = []
    for tier in _TIERS:
        own = [f for f in findings if contract.tiers.get(f.criterion.id, "horizontal") == tier]
        if own:
            criteria = [{**entry(finding), "usage": usage([finding])} for finding in own]
            tiers.append({"tier": tier, **totals(own), "criteria": criteria})
    head = {"format": FORMAT, "worker": contract.name, "live": live}
    return {**head, **totals(findings), "tiers": tiers}


def entry(finding: Finding) -> dict[str, Json]:
    return {
        **finding.criterion.model_dump(include={"id", "statement", "priority", "oracle"}),
        **vars(finding.outcome),
        "duration_ms": finding.duration_ms,
    }


def lines(report: dict[str, Json]) -> Iterator[str]:
    for tier in report["tiers"]:
        yield f"{tier['tier']}: {_totals(tier)}"
        for criterion in tier["criteria"]:
            yield from (f"  {line}" for line in criterion_lines(criterion))
    yield f"\n{report['worker']}: {_totals(report)}"
    if not report["live"]:
        yield "The model was scripted: this proves the controls and the code, not the answers."


def criterion_lines(criterion: dict[str, Json]) -> Iterator[str]:
    status, margin = criterion["status"].replace("_", " "), " " * 16
    optional = "" if criterion["priority"] == "must" else f" ({criterion['priority']})"
    yield f"{status:<15} {criterion['id']}{optional}: {criterion['statement']}"
    if criterion["detail"] and status != "passed":
        yield margin + printable(criterion["detail"])
    if (criterion["expected"], criterion["actual"]) != (None, None):
        yield f"{margin}expected: {pretty(criterion['expected'], margin)}"
        yield f"{margin}actual:   {pretty(criterion['actual'], margin)}"


def _totals(part: dict[str, Json]) -> str:
    known = {name: "unknown" if it is None else it for name, it in part["usage"].items()}
    used = "{tokens} tokens, {tool_calls} tool calls, cost {cost}".format(**known)
    return f"{part['status']} in {part['duration_ms'] / 1000:.1f}s ({used})"
