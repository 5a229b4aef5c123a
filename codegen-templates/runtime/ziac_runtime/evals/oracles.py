"""The four ways in which a criterion judges a scenario's trace."""

from ..contract import Criterion
from ..errors import WorkerError
from ..selection import ABSENT, select
from ..values import Json, dumps, equal, loads
from . import grader
from .finding import Outcome
from .stage import Stage


def judge(stage: Stage, criterion: Criterion, trace: dict[str, Json]) -> Outcome:
    if criterion.oracle == "trace":
        outcome = _predicates(criterion, trace)
    elif (actual := select(trace, criterion.actual)) is ABSENT:
        wanted = _expected(stage, criterion) if criterion.oracle == "exact" else "a value"
        outcome = Outcome("failed", f"`{criterion.actual}` is absent", wanted)
    else:
        oracle = {"exact": _exact, "schema": _schema, "rubric": grader.judge}[criterion.oracle]
        outcome = oracle(stage, criterion, actual)
    if outcome.status == "failed" and trace["error"]:
        outcome.detail += f"; the run is {trace['status']}: {trace['error']['message']}"
    return outcome


def _expected(stage: Stage, criterion: Criterion) -> Json:
    try:
        return loads(stage.contract.artifact(criterion.expected))
    except ValueError as error:
        raise WorkerError("bad_fixture", f"{criterion.expected} is not JSON: {error}") from error


def _exact(stage: Stage, criterion: Criterion, actual: Json) -> Outcome:
    expected = _expected(stage, criterion)
    if equal(expected, actual):
        return Outcome("passed")
    detail = f"`{criterion.actual}` differs from the expected value"
    return Outcome("failed", detail, expected, actual)


def _schema(stage: Stage, criterion: Criterion, actual: Json) -> Outcome:
    types = stage.contract.types
    if fault := types.fault(criterion.type, actual):
        expected = types.title(criterion.type) or criterion.type
        return Outcome("failed", f"`{criterion.actual}` is not valid: {fault}", expected, actual)
    return Outcome("passed")


def _predicates(criterion: Criterion, trace: dict[str, Json]) -> Outcome:
    broken = [each for each in criterion.asserted.all if not each.holds_for(trace)]
    if not broken:
        return Outcome("passed")
    expected: dict[str, dict[str, Json]] = {}
    for predicate in broken:
        expected.setdefault(predicate.path, {})[predicate.op] = predicate.value
    found = {path: select(trace, path) for path in expected}
    claims = " and ".join(f"`{each.path} {each.op} {dumps(each.value)}`" for each in broken)
    actual = {path: value for path, value in found.items() if value is not ABSENT}
    return Outcome("failed", f"not true: {claims}", expected, actual)
