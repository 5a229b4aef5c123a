"""What a configuration may bind: it is built and runs, or it is refused by its field."""

import json

import pytest
import yaml

from harness import WORKER, edit

SPEC, CONFIG = "../education-support/agent.spec.md", "local.build.yaml"
SEND = '{function: "src/destination.py:send_reply"}'
SIGNS_IN = "auth: none\n    permissions: [replies.send]"
OAUTH = (SPEC, SIGNS_IN, SIGNS_IN.replace("none", "oauth"))
WORKTREE = (CONFIG, "environment: process", "environment: worktree")


def added(text):
    return CONFIG, "\nmodels:", f"\n{text}\nmodels:"


def of_kind(tool, fields):
    return SPEC, f"- name: {tool}\n", f"- name: {tool}\n    {fields}\n"


def change(project, *edits):
    for path, old, new in edits:
        edit(project.folder / path, old, new)
    project.approve()


@pytest.mark.parametrize(
    ("field", "edits"),
    [
        ("bindings.isolation.environment", [WORKTREE]),
        ("secrets.mail", [added('secrets: {mail: "vault:mail"}')]),
        ("bindings.tools.send_reply", [OAUTH, (CONFIG, SEND, '{url: "https://example.org/s"}')]),
        (
            "tools[send_reply].protocol_version",
            [of_kind("send_reply", "kind: mcp\n    protocol_version: 2031-01-01")],
        ),
    ],
)
def test_a_binding_that_cannot_be_honored_is_refused(project, field, edits):
    change(project, *edits)
    faults = project.build("--no-eval", status=1)["diagnostics"]
    assert [(fault["code"], fault["field"]) for fault in faults] == [("E-CAP", field)]


def test_oauth_mcp_at_a_url_a_skill_a_worktree_and_telemetry_build_and_rehearse(project):
    page = project.folder / "extra/skills/search-courses/SKILL.md"
    page.parent.mkdir(parents=True)
    page.write_text("---\nname: search-courses\ndescription: Finds facts.\n---\nUse few words.\n")
    change(
        project,
        OAUTH,
        WORKTREE,
        (SPEC, "isolated_process", "exclusive_workspace"),
        of_kind("send_reply", "kind: mcp\n    protocol_version: 2025-11-25"),
        of_kind("search_courses", 'kind: skill\n    format_version: "1"'),
        (CONFIG, SEND, '{url: "https://mail.example.org/mcp", secrets: [mail]}'),
        added('overlay: extra\nsecrets: {mail: "env:MAIL"}'),
        added('telemetry: {endpoint: "https://otel.example.org/v1/traces", fields: [cost]}'),
    )
    assert project.build()["status"] == "rehearsed"
    contract = json.loads((project.out / WORKER / "contract.json").read_text())
    assert contract["skills"] == {"search_courses": page.read_text()}
    statement = (project.out / "DATA-HANDLING.md").read_text()
    assert "otel.example.org/v1/traces | Of each run that ends" in statement
    assert "times, cost." in statement


def test_the_heartbeats_workflow_names_its_checkout_as_the_repository(project):
    change(
        project, (SPEC, "isolated_process", "exclusive_workspace"), ("ci.build.yaml", *WORKTREE[1:])
    )
    project.build("--no-eval", config="ci")
    (workflow,) = (project.folder / "dist/ci/.github/workflows").iterdir()
    step = yaml.safe_load(workflow.read_text())["jobs"]["heartbeat"]["steps"][-1]
    assert step["env"]["ZIAC_REPOSITORY"] == "${{ github.workspace }}"
