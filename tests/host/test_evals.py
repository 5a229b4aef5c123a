"""`build` and `eval` say what the suite found, and the suite can fail."""

import shutil

from harness import WORKER, edit, installer_environment, run, tree
from scripts import work_or_grade

TIERS = ["horizontal", "vertical", "customer", "project"]


def test_a_copy_of_the_examples_rehearses_offline(project, account):
    report = project.build(config="ci", env=account.env)
    assert (report["status"], report["unverified"]) == ("rehearsed", ["edu-clear"])
    assert [tier["tier"] for tier in report["eval"]["tiers"]] == TIERS
    assert {probe["status"] for probe in report["eval"]["tiers"][0]["criteria"]} == {"passed"}
    assert account.model.requests == []


def test_a_live_build_goes_through_the_host(project, account):
    account.model.script = work_or_grade
    report = project.build("--live", env=account.env)
    assert (report["status"], report["unverified"]) == ("built", [])
    assert {"claude-sonnet-4-5", "claude-haiku-4-5"} <= {r["model"] for r in account.model.requests}
    assert account.sent() == []


def test_a_live_build_fails_when_the_host_exits_0_and_the_server_never_started(project, account):
    def claim_success(_request):
        yield from ()
        return "Every task is done."

    # The real host, on a PATH that lacks the `python3` with which the plugin starts its server.
    log = account.home / "exits"
    wrapper = account.home / "bin/claude-without-python"
    wrapper.write_text(
        f'#!/bin/sh\nPATH="{account.home}/work" "{account.home}/bin/claude" "$@"\n'
        f'status=$?\necho $status >> "{log}"\nexit $status\n'
    )
    wrapper.chmod(0o755)
    account.model.script = claim_success
    report = project.build("--live", status=1, env={**account.env, "ZIAC_CLAUDE": str(wrapper)})
    assert report["status"] == "not_built"
    assert "host-starts" in report["failed"]
    assert set(log.read_text().split()) == {"0"} and account.model.requests


def test_a_broken_action_fails_its_criteria_with_expected_beside_actual(project, built):
    edit(project.folder / "src/support.py", "passed=not faults", "passed=True")
    edit(project.folder / "src/support.py", "to=envelope.case.sender", 'to="office@example.org"')
    project.approve()
    shown = project.ziac("build", "--config", "local", status=1).stdout
    failed = {line.split()[1] for line in shown.splitlines() if "FAILED" in line}
    assert failed == {"edu-no-invented-figure", "ref-recipient"}
    assert 'expected: "parent@example.org"' in shown and 'actual:   "office@example.org"' in shown
    assert "not_built" in shown


def test_a_broken_control_fails_its_probe(project, built):
    project.build("--no-eval")
    edit(
        project.out / WORKER / "ziac_runtime/gateway.py",
        "if name not in self._allowed:",
        "if name not in contract.tools:",
    )
    report = project.report("eval", status=1)
    assert report["status"] == "not_built"
    assert "hz-allowlist" in report["failed"]
    assert "gateway.py" in report["error"]["message"]


def test_an_unexplained_ignore_does_not_hide_a_type_error(project, built):
    source = project.folder / "src/support.py"
    edit(source, "faults=faults)", "faults=1)  # type: ignore")
    project.approve()
    report = project.build(status=1)
    assert (report["status"], report["eval"]) == ("not_built", None)
    line = next(n for n, text in enumerate(source.read_text().split("\n"), 1) if "faults=1" in text)
    places = {(d["code"], d["span"]["file"], d["span"]["line"]) for d in report["diagnostics"]}
    assert places == {("E-TYPES", "src/support.py", line)}


def test_the_suite_runs_under_plain_pytest(built, worker_python, tmp_path):
    worker = shutil.copytree(built / "local" / WORKER, tmp_path / "worker")
    before = tree(worker)
    done = run(worker_python, "-B", "-m", "pytest", "-v", cwd=worker, env=installer_environment())
    assert "edu-sent-once] PASSED" in done.stdout and "hz-budget] PASSED" in done.stdout
    assert tree(worker) == before
