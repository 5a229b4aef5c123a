"""The worker's eval suite as pytest tests: one for each acceptance criterion."""

import importlib.util
import shutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import pytest

# The worker's folder stays as it was built. Only this file was cached before this line ran.
sys.dont_write_bytecode = True
shutil.rmtree(Path(importlib.util.cache_from_source(__file__)).parent, ignore_errors=True)

from ziac_runtime.contract import Contract, Criterion  # noqa: E402
from ziac_runtime.evals.suite import Suite, explain  # noqa: E402

CONTRACT = Contract.load(Path(__file__).resolve().parent.parent)


@pytest.fixture(scope="module")
def suite() -> Iterator[Suite]:
    with Suite(CONTRACT, live=False) as opened:
        yield opened


@pytest.mark.parametrize(
    "criterion",
    CONTRACT.spec.acceptance,
    ids=[f"{CONTRACT.tiers[each.id]}-{each.id}" for each in CONTRACT.spec.acceptance],
)
def test_criterion(suite: Suite, criterion: Criterion) -> None:
    finding = suite.judge(criterion)
    assert not finding.blocks, explain(finding)
    if finding.status != "passed":
        warnings.warn(explain(finding), stacklevel=1)
