"""The type check through `ziac check`, on real exports and on types that are built to explode."""

import json
import sys

import pytest

from harness import ROOT, run
from type_edges import add_edges, findings
from type_shapes import BREAK, EXPLODE, HOLD

SHARED = ROOT / "tests/types"
EXPORTS = sorted(path.stem for path in SHARED.glob("*-*.json"))


def check(project, *edges):
    add_edges(project, edges)
    return findings(project)


@pytest.mark.parametrize("release", EXPORTS)
def test_the_exports_are_what_the_real_tool_prints(release):
    installed = ROOT / ".tools/exporters" / release
    if release.startswith("zod"):
        command = ["env", f"NODE_PATH={installed}/node_modules", "node", "zod_models.mjs"]
    else:
        command = ["env", f"PYTHONPATH={installed}", sys.executable, "-S", "pydantic_models.py"]
    assert run(*command, cwd=SHARED).stdout == (SHARED / f"{release}.json").read_text()


def test_the_pattern_verdicts_are_what_javascript_gives():
    printed = run("node", SHARED / "random_patterns.mjs").stdout
    assert printed == (SHARED / "patterns.json").read_text()


@pytest.mark.parametrize("release", EXPORTS)
def test_exports_check_without_edits(project, release):
    schemas = json.loads((SHARED / f"{release}.json").read_text()).values()
    assert check(project, *((schema, schema) for schema in schemas)) == []


def test_a_mismatch_between_exports_shows_its_path_and_smallest_value(project):
    exports = json.loads((SHARED / f"{EXPORTS[0]}.json").read_text())
    [found] = check(project, (exports["Payout.serialization"], exports["NarrowPayout.validation"]))
    assert found["witness"] == {"payment": {"kind": "cash"}}
    assert found["message"] == (
        '`give0.payment.kind` may be `"cash"`; `take0` takes `card` or `transfer`'
    )


@pytest.mark.parametrize("name", HOLD)
def test_a_large_type_is_proven_to_fit(project, name):
    assert check(project, HOLD[name]) == []


@pytest.mark.parametrize("name", BREAK)
def test_a_large_type_gets_a_short_witness(project, name):
    [found] = check(project, BREAK[name])
    assert found["rule"] == "type-mismatch"
    assert len(found["message"]) < 400
    assert len(json.dumps(found["witness"])) < 200_000


@pytest.mark.parametrize("name", EXPLODE)
def test_a_type_that_explodes_ends_at_the_limit(project, name):
    [found] = check(project, EXPLODE[name])
    assert found["rule"] == "type-undecided"
    assert "limit" in found["message"]


def test_edges_that_explode_share_one_limit_and_hide_no_plain_mismatch(project):
    found = check(
        project, *[EXPLODE["many fields"]] * 60, ({"type": "number"}, {"type": "integer"})
    )
    assert sorted(it["rule"] for it in found) == ["type-mismatch"] + ["type-undecided"] * 60
