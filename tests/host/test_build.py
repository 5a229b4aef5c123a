"""What `ziac build` writes, and that it writes nothing when it refuses."""

import os
import subprocess
import time

import pytest

from harness import WORKER, ZIAC, Project, edit, tree

REFUSALS = {
    "no front matter": ("agent.spec.md", "---\naf_spec: 1", "af_spec: 1", "E-SCHEMA"),
    "broken YAML": ("agent.spec.md", "mode: 2", "mode: [2", "E-SCHEMA"),
    "missing parent": ("agent.spec.md", "../example-academy", "../nowhere", "E-SCHEMA"),
    "missing artifact": ("agent.spec.md", "fixtures/rejected.json", "fixtures/no.json", "E-SCHEMA"),
    "loosened budget": ("agent.spec.md", "max_tool_calls: 10", "max_tool_calls: 50", "E-LOOSEN"),
    "superseded spec": ("agent.spec.md", "max_tool_calls: 10", "max_tool_calls: 9", "E-APPROVAL"),
    "superseded configuration": ("local.build.yaml", "haiku", "sonnet", "E-APPROVAL"),
    "changed code": ("src/support.py", "SAME_WORD = 85", "SAME_WORD = 1", "E-APPROVAL"),
    "changed expectation": ("fixtures/heartbeat.expected.json", "parent", "other", "E-FIXTURE"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_gives_one_error_with_its_step_and_writes_nothing(project, case):
    path, old, new, code = REFUSALS[case]
    edit(project.folder / path, old, new)
    before = tree(project.examples)
    report = project.build("--no-eval", status=1)
    [fault] = report["diagnostics"]
    assert (report["status"], fault["code"]) == ("not_built", code)
    assert fault["action"]
    assert tree(project.examples) == before and not (project.folder / "dist").exists()


def test_a_wrong_call_exits_2(project):
    assert "local" in project.ziac("build", status=2).stderr
    assert "local" in project.ziac("build", "--config", "locl", status=2).stderr
    project.ziac("build", "--config", "local", "--no-eval", "--live", status=2)
    project.spec.unlink()
    assert "agent.spec.md" in project.ziac("build", "--config", "local", status=2).stderr


def test_without_python_only_no_eval_builds(project):
    nothing = {"PATH": str(project.folder)}
    report = project.build(status=1, env=nothing)
    fault = report["error"]
    assert report["status"] == "not_built"
    assert "Python 3.11" in fault["message"] and "--no-eval" in fault["action"]
    assert not (project.folder / "dist").exists()
    assert project.build("--no-eval", env=nothing)["status"] == "generated"


def test_what_the_runtime_cannot_enforce_is_refused_by_field(project):
    config = project.folder / "local.build.yaml"
    edit(config, "environment: process", "environment: container")
    project.approve()
    faults = project.build("--no-eval", status=1)["diagnostics"]
    assert {(fault["code"], fault["field"]) for fault in faults} == {
        ("E-CAP", "bindings.isolation.environment"),
    }
    assert not (project.folder / "dist").exists()


def test_eval_before_a_build_says_to_build(project):
    fault = project.report("eval", status=1)["error"]
    assert "ziac build" in fault["action"]


@pytest.mark.parametrize("config", ["local", "ci"])
def test_builds_from_two_places_are_byte_identical(built, tmp_path, config):
    project = Project(tmp_path / "autre café")
    for path, text in tree(project.examples).items():
        (project.examples / path).write_bytes(text.replace(b"\n", b"\r\n"))
    elsewhere = {"TZ": "Pacific/Auckland", "LANG": "tr_TR.UTF-8", "HOME": str(tmp_path)}
    project.build("--no-eval", "--out", tmp_path / "out", config=config, env=elsewhere)
    assert tree(tmp_path / "out") == tree(built / config)


def test_a_rebuild_reports_its_changes_and_stops_at_a_hand_edit(project):
    project.build("--no-eval")
    (project.out / "notes.txt").write_text("mine")
    assert project.build("--no-eval")["changes"]["modified"] == []

    edit(project.folder / "src/support.py", "Hello,", "Dear learner,")
    project.approve()
    assert f"{WORKER}/bound/src/support.py" in project.build("--no-eval")["changes"]["modified"]
    assert (project.out / "notes.txt").read_text() == "mine"

    (project.out / "README.md").write_text("also mine")
    before = tree(project.out)
    fault = project.build("--no-eval", status=1)["error"]
    assert "README.md" in fault["message"] and tree(project.out) == before


def test_the_output_may_not_hold_the_project_or_stand_among_its_inputs(project):
    before = tree(project.examples)
    for out in (".", "..", "src/out"):
        project.ziac("build", "--config", "local", "--no-eval", "--out", out, status=2)
    assert tree(project.examples) == before


def test_a_killed_build_leaves_the_old_output_or_the_new(project, built, tmp_path):
    out = tmp_path / "out"
    whole = [tree(built / "local"), tree(built / "ci")]
    replace = [ZIAC, "build", project.folder, "--config", "ci", "--no-eval", "--out", out]
    killed = 0
    for delay in range(20):
        project.build("--no-eval", "--out", out)
        with subprocess.Popen(replace, stdout=subprocess.DEVNULL) as build:
            # The mirror exists from the first write to the last.
            while build.poll() is None and ".out.ziac-mirror" not in os.listdir(tmp_path):
                pass
            time.sleep(delay / 4000)
            build.kill()
        killed += build.returncode != 0
        assert tree(out) in whole
    assert killed


def test_notices_by_email_build_and_their_heartbeat_gets_the_mail_settings(project):
    edit(project.folder / "ci.build.yaml", "notify: console", 'notify: "mailto:desk@example.org"')
    project.approve()
    assert project.build("--no-eval", config="ci")["status"] == "generated"
    (workflow,) = (project.folder / "dist/ci/.github/workflows").iterdir()
    assert "secrets.ZIAC_SMTP_URL" in workflow.read_text()
