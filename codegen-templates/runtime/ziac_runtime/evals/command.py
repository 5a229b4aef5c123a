"""The `eval` command."""

import argparse
import re
import sys
from decimal import Decimal

from .. import budget
from ..contract import Contract
from ..errors import WorkerError
from ..values import pretty, printable
from . import report
from .suite import Suite

_DEFAULT_CAP = Decimal(5)


def run(contract: Contract, arguments: argparse.Namespace) -> int:
    if arguments.max_cost and not arguments.live:
        raise WorkerError("bad_call", "--max-cost goes with --live")
    cap, funds = _cap(contract, arguments.max_cost) if arguments.live else None, {}
    with Suite(contract, live=arguments.live, cap=cap) as suite:
        if arguments.live:
            limit = None if cap is None else budget.money(contract, cap)
            funds = {"estimate": budget.money(contract, suite.estimate.cost), "cap": limit}
            stop = f"it stops at {limit}" if limit else "it has no cap"
            said = f"estimate: a live run costs {suite.describe_estimate()}; {stop}"
            print(printable(said), file=sys.stderr, flush=True)
        findings = suite.judge_all()
        if suite.funds is not None:
            funds["left"] = budget.money(contract, suite.funds)
    document = report.document(contract, findings, live=arguments.live) | funds
    print(pretty(document) if arguments.format == "json" else "\n".join(report.lines(document)))
    return 0 if document["status"] == "passed" else 1


def _cap(contract: Contract, text: str | None) -> Decimal | None:
    if text is None or text == "none":
        return None if text else _DEFAULT_CAP
    currency = budget.currency(contract)
    if not (found := re.fullmatch(rf"([0-9]{{1,12}}(?:\.[0-9]+)?) {currency}", text)):
        raise WorkerError("bad_call", f"write --max-cost as in '2.50 {currency}', or as none")
    return Decimal(found[1])
