"""Finds a period's inputs among those that the accounts office has loaded."""

from typing import TypeVar

from models import Budget, Firing, Ledger, Readiness, Request, Terms
from ziac_runtime import Context, PermanentError

Input = TypeVar("Input", Terms, Ledger, Budget)


def approved_periods(_firing: Firing, context: Context) -> list[Request]:
    """The runtime starts one run for a period, however many mornings it is listed."""
    calendar: list[Terms] = context.read("calendar", list[Terms] | None) or []
    return [Request(period=terms.period) for terms in calendar]


def find_inputs(request: Request, context: Context) -> Readiness:
    terms = _find(context, "calendar", Terms, request)
    if terms is None:
        raise PermanentError(f"{request.period} is not an approved period", "Calendar")
    ledger = _find(context, "ledgers", Ledger, request)
    budget = _find(context, "budgets", Budget, request)
    return Readiness(ready=ledger is not None and budget is not None, terms=terms)


def read_ledger(request: Request, context: Context) -> Ledger:
    return _require(context, "ledgers", Ledger, request)


def read_budget(request: Request, context: Context) -> Budget:
    return _require(context, "budgets", Budget, request)


def _require(context: Context, resource: str, kind: type[Input], request: Request) -> Input:
    found = _find(context, resource, kind, request)
    if found is None:
        raise PermanentError(f"{request.period} was withdrawn from `{resource}`", kind.__name__)
    return found


def _find(context: Context, resource: str, kind: type[Input], request: Request) -> Input | None:
    loaded: list[dict[str, object]] = context.read(resource) or []
    found = [each for each in loaded if each["period"] == request.period]
    if len(found) > 1:
        raise PermanentError(f"`{resource}` has {request.period} more than once", kind.__name__)
    return kind.model_validate(found[0]) if found else None
