"""`ziac run`, and the worker's own `run`, on a copy of the example."""

import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import time

import pytest
from playwright.sync_api import sync_playwright

from harness import WORKER, ZIAC, edit, tree
from terminal import confirm

SCENARIO = "fixtures/heartbeat.json"
CASE = {"id": "case-7", "sender": "parent@example.org", "question": "When do Python classes start?"}


@pytest.fixture
def ziac_run(project, account):
    def run(*flags, status=0):
        return project.ziac("run", "--config", "local", *flags, status=status, env=account.env)

    account.main = project.out / WORKER / "main.py"
    return run


def test_a_scenario_is_built_for_followed_and_leaves_nothing(project, account, ziac_run):
    done = ziac_run("--scenario", SCENARIO, "--format", "json")
    report = json.loads(done.stdout)
    assert report["runs"][0]["status"] == report["trace"]["status"] == "completed"
    told = ["generated the worker", "“Draft” is done", "Approved by", "“Send reply” went through"]
    assert re.search(".*".join([*told, "✓ send +done"]), done.stderr, re.DOTALL)
    assert not account.state.exists() and account.model.requests == []

    before, stamp = tree(project.out), account.main.stat().st_mtime_ns
    shutil.copy(project.folder / SCENARIO, account.home / "broken.json")
    edit(account.home / "broken.json", '"draft": [', '"nobody": [')
    failed = ziac_run("--scenario", account.home / "broken.json", status=1)
    assert "generated" not in failed.stderr and "✕ draft" in failed.stderr
    assert (tree(project.out), account.main.stat().st_mtime_ns) == (before, stamp)


def test_progress_shows_while_a_node_is_still_at_work(project, account, ziac_run):
    """The action ends only once the terminal has shown that it is running."""
    shown = account.home / "shown"
    signature = re.search(r"def check_draft\(.*\n", (project.folder / "src/support.py").read_text())
    waits = f"    while not __import__('os').path.exists({str(shown)!r}):\n"
    waits += "        __import__('time').sleep(0.05)\n"
    edit(project.folder / "src/support.py", signature[0], signature[0] + waits)
    project.approve()
    project.build("--no-eval")
    command = ["python3", account.main, "run", "--scenario", project.folder / SCENARIO]
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=account.env) as process:
        os.close(terminal)
        screen = b""
        try:
            while "3/7 ✓✓✓▸··· check\r".encode() not in screen:
                assert select.select([keyboard], [], [], 120)[0] and len(screen) < 50_000
                screen += os.read(keyboard, 4096)
        finally:
            shown.touch()
        while b"completed" not in screen:
            screen += os.read(keyboard, 4096)
    os.close(keyboard)
    assert process.returncode == 0


def test_an_input_waits_and_goes_out_once_approved_in_the_served_inbox(project, account, ziac_run):
    (account.home / "case.json").write_text(json.dumps(CASE))
    done = ziac_run("--input", f"@{account.home}/case.json", "--script", SCENARIO)
    assert "awaiting_approval" in done.stdout and "… sign_off" in done.stderr
    command = [ZIAC, "run", project.folder, "--config", "local", "--", "--port", "0"]
    with subprocess.Popen(command, env=account.env, stdout=subprocess.PIPE, text=True) as serving:
        try:
            url = re.search(r"http://\S+", serving.stdout.readline())[0]
            asking = ["python3", account.main, "sign-in", "--as", "support-lead@example.org"]
            code = re.search(r"\w{4}-\w{4}-\w{4}\b", confirm(asking, "sign-in", account.env)[1])[0]
            with sync_playwright() as playwright:
                only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=[only_loopback]
                )
                page = browser.new_page()
                page.goto(f"{url}/inbox")
                page.get_by_label("Your code").fill(code)
                page.keyboard.press("Enter")
                page.get_by_role("link", name=CASE["sender"]).click()
                exact = page.inner_text(".exact")
                assert account.sent() == []
                page.get_by_role("button", name="Approve").click()
                assert "Approved" in page.get_by_role("status").inner_text()
            deadline = time.monotonic() + 120
            while not account.sent() and time.monotonic() < deadline:
                time.sleep(0.1)
        finally:
            serving.send_signal(signal.SIGTERM)
    (sent,) = account.sent()
    assert sent["body"] in exact and serving.returncode == 0


def test_what_cannot_run_is_refused_before_anything_starts(project, account, ziac_run):
    for flags in (
        ["--live"],
        ["--trigger", "ask"],
        ["--input", "{}", "--scenario", SCENARIO],
        ["--input", "{}", "--", "--port", "0"],
    ):
        ziac_run(*flags, status=2)
    assert not project.out.exists()
    assert "not JSON" in ziac_run("--input", "hello", status=2).stderr
    assert "absent.json" in ziac_run("--input", "@absent.json", status=1).stderr
    assert "valid Case" in ziac_run("--input", "{}", status=1).stderr
    assert "--fire" in ziac_run("--input", "{}", "--trigger", "heartbeat", status=1).stderr
    assert account.statuses() == []
    edit(project.spec, "max_tool_calls: 10", "max_tool_calls: 9")
    report = json.loads(ziac_run("--scenario", SCENARIO, "--format", "json", status=1).stdout)
    assert report["status"] == "not_built"
