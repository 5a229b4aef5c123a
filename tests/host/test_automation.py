"""The release workflow, the GitHub Action and the pre-commit hooks."""

import os
import shlex
from pathlib import Path

import pytest
import yaml

from harness import ROOT, ZIAC, edit, run
from workflows import lint


@pytest.mark.actionlint
def test_the_release_workflow_and_the_action_are_valid():
    lint(ROOT / ".github/workflows/release.yml")
    run("check-jsonschema", "--builtin-schema", "vendor.github-actions", ROOT / "action.yml")


def test_the_action_annotates_a_fault_and_fails(project, tmp_path):
    """The tested binary stands in for the one that the action builds."""
    (tmp_path / "ziac/bin").mkdir(parents=True)
    (tmp_path / "ziac/bin/ziac").symlink_to(Path(ZIAC).resolve())
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]

    def check(locked, status):
        env = {"RUNNER_TEMP": str(tmp_path), "FOLDER": "month-end", "LOCKED": locked}
        return run("/bin/bash", "-ec", script, cwd=project.examples, env=env, status=status).stdout

    assert check("true", 0) == ""
    (project.examples / "month-end/af.lock").unlink()
    assert check("false", 0) == ""
    assert check("true", 1).startswith("::error file=month-end/agent.spec.md,line=")


def test_the_hooks_check_and_format_the_tree(project):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    check, tidy = (shlex.split(hook["entry"]) for hook in hooks)
    options = {"cwd": project.folder, "env": {"PATH": os.path.dirname(os.path.abspath(ZIAC))}}
    edit(project.spec, "\nmode: 2", "\nmode:    3")
    run(*check, status=1, **options)
    run(*tidy, **options)
    assert "\nmode: 3" in project.spec.read_text()
