"""`ziac check --format sarif` against the published SARIF 2.1.0 schema."""

import json
import shutil
import subprocess

import jsonschema

from harness import ROOT, ZIAC

SCHEMA = ROOT / ".tools/sarif/package/lib/schemas/sarif-2.1.0-rtm.5.json"


def sarif(folder):
    command = [ZIAC, "check", "--format", "sarif"]
    log = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)
    jsonschema.validate(log, json.loads(SCHEMA.read_text("utf-8")))
    return log["runs"][0]


def test_a_clean_check_is_a_valid_log_with_no_results():
    assert sarif(ROOT / "examples/ref-core")["results"] == []


def test_errors_related_places_and_fixes_are_valid(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "my specs")
    spec = tmp_path / "my specs/ref-core/agent.spec.md"
    text = spec.read_text().replace("max_tool_calls: 10", "max_tool_calls: 99")
    spec.write_text(text.replace("priority: must", "priority: Must", 1))

    run = sarif(tmp_path)

    raised, misspelt = run["results"]
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {
        "budget-raised",
        "invalid-value",
    }
    parent = raised["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert parent == "my%20specs/example-academy/agent.spec.md"
    assert misspelt["fixes"][0]["artifactChanges"][0]["replacements"][0]["insertedContent"] == {
        "text": "must"
    }
