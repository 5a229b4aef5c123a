"""From a new package to a handover, with real workers."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import jsonschema
import pytest

from harness import ROOT, WORKER, ZIAC, edit, installer_environment, run, tree

SHAPES = ["conversational", "pipeline", "maker_checker", "triage", "monitor"]
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def ziac(folder, *words, status=0):
    done = run(ZIAC, *words, status=status, cwd=folder, env=installer_environment())
    return done.stdout + done.stderr


def assert_fits(name, document):
    jsonschema.validate(document, json.loads((ROOT / f"grammar/{name}.schema.json").read_text()))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_new_package_of_each_shape_passes_against_its_sample(tmp_path, shape):
    ziac(tmp_path, "new", "mine", "--kind", "vertical", "--shape", shape, "--owner", "me")
    before = tree(tmp_path)
    assert "mine 0.1.0 is valid" in ziac(tmp_path, "package", "mine")
    assert tree(tmp_path) == before


def test_a_package_whose_sample_fails_is_not_valid(project):
    edit(project.folder / "src/support.py", "passed=not faults", "passed=True")
    flags = ["--sample", "ref-core", "--config", "local"]
    said = ziac(project.examples, "package", "education-support", *flags, status=1)
    assert "fails `edu-no-invented-figure`" in said


def test_a_killed_build_resumes_and_attempts_keep_unknown_costs_apart(tmp_path):
    ziac(tmp_path, "new", "mine", "--shape", "pipeline", "--owner", "me")
    folder = tmp_path / "mine"
    ziac(folder, "approve", "--yes")
    progress = folder / ".zia/progress/local.json"
    options = {"cwd": folder, "env": installer_environment(), "start_new_session": True}
    with subprocess.Popen([ZIAC, "build"], stdout=subprocess.DEVNULL, **options) as build:
        while not progress.exists() and build.poll() is None:
            time.sleep(0.01)
        os.killpg(build.pid, signal.SIGKILL)
    assert_fits("project-record", json.loads(progress.read_text()))
    report = json.loads(ziac(folder, "build", "--format", "json"))
    assert [step["state"] for step in report["steps"]] == ["done", "done", "resumed", "done"]
    assert report["changes"]["added"] == [] and not progress.exists()

    flags = ["--attempts", "3", "--hosting-cost", "0.01 USD", "--junit", "out/results.xml"]
    figures = json.loads(ziac(folder, "eval", *flags, "--format", "json"))["attempts"]
    assert (figures["successes"], figures["hosting"]["all_attempts"]) == (3, "0.03 USD")
    assert figures["host"]["per_success"] is None and figures["total"]["per_success"] is None
    suites = ElementTree.parse(folder / "out/results.xml").getroot()
    assert [suite.get("name") for suite in suites] == ["horizontal", "project"]
    assert [case.get("name") for case in suites[1]] == ["masks-first"]
    for entry in (folder / ".zia/evals").iterdir():
        assert_fits("project-record", json.loads(entry.read_text()))


def test_a_refused_build_is_an_error_in_junit(project):
    edit(project.spec, "max_tool_calls: 10", "max_tool_calls: 50")
    project.build("--junit", "results.xml", status=1)
    [[case]] = ElementTree.parse(project.folder / "results.xml").getroot()
    assert (case.get("name"), case[0].tag) == ("E-LOOSEN", "error")


def test_a_handover_needs_fresh_evidence_and_reproduces_alone(project, account, tmp_path):
    def handover(status):
        return project.report("handover", "--out", tmp_path / "handover", status=status)

    hostile = "<script>alert(1)</script>"
    edit(project.spec, "description: Answers", f"description: {hostile} Answers")
    (project.folder / ".env").write_text(f"TOKEN={SECRET}")
    (project.folder / "src/notes.txt").write_text(SECRET)
    project.approve()
    project.build("--no-eval")
    stray = project.out / WORKER / "bound/src/greeting.py"
    stray.write_text("")
    assert "greeting.py" in project.build(status=1)["error"]["message"]
    stray.unlink()
    assert "`edu-sent-once` is unverified" in handover(1)["blockers"]
    assert "Not ready for release" in (tmp_path / "handover/report.html").read_text()

    project.build(env={**installer_environment(), "REF_CORE_DATABASE_URL": SECRET})
    assert handover(0)["blockers"] == []
    clean = shutil.copytree(tmp_path / "handover", tmp_path / "client/handover")
    assert not [name for name, content in tree(clean).items() if SECRET.encode() in content]
    assert str(tmp_path) not in "".join(text.decode() for text in tree(clean).values())
    assert "<script" not in (clean / "report.html").read_text()

    edit(project.folder / "src/support.py", "Hello,", "Hi,")
    project.approve()
    assert "`edu-sent-once` is unverified" in handover(1)["blockers"]
    (project.folder / "handover.yaml").unlink()
    assert "duties.incidents" in handover(1)["blockers"][-1]

    shutil.rmtree(project.examples)
    main = clean / "build" / WORKER / "main.py"
    again = json.loads(account.run("python3", main, "eval", "--format", "json").stdout)
    [recorded] = json.loads((clean / "handover.json").read_text())["evidence"]
    assert {c["id"]: c["status"] for tier in again["tiers"] for c in tier["criteria"]} == {
        name: result["status"] for name, result in recorded["results"].items()
    }
    flags = ["--config", "local", "--no-eval", "--out", "../rebuilt"]
    ziac(clean, "build", "source/ref-core", *flags)
    run("diff", "-r", "-x", ".ziac-files.json", clean / "build", tmp_path / "client/rebuilt")


def test_a_trace_fits_its_published_schema(project, account, built):
    account.main = built / "local" / WORKER / "main.py"
    script = project.folder / "fixtures/heartbeat.json"
    case = json.dumps(json.loads(script.read_text())["input"])
    run(sys.executable, account.main, "run", "--input", case, "--script", script, env=account.env)
    [started] = account.worker("runs")["runs"]
    assert_fits("trace", account.worker("trace", started["run_id"]))
