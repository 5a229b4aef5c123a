"""`ziac decide` on a real terminal, and its drafts on the real runtime with a scripted model."""

import json
import os
import pty
import re
import subprocess

import pytest

from harness import ZIAC, installer_environment, run

WORKER = {"problem": "Handle the case.", "judgment": True, "reuse": True, "assume": ["all"]}
OWNER = "owner@example.org"
BODIES = {
    "Figures": "models.Figures(figures=[])",
    "Readiness": "models.Readiness(ready=True)",
    "Receipt": "models.Receipt(id=context.operation_id)",
    "Found": "models.Found(records=[])",
    "Case": 'models.Case(text="")',
}


def typed(folder, lines, *flags):
    """What a terminal shows when these lines are typed, and then Ctrl-D."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, "".join(f"{line}\n" for line in lines).encode() + b"\x04")
    command, env = [ZIAC, "decide", folder, *flags], {"USER": OWNER}
    done = subprocess.run(command, stdin=terminal, capture_output=True, env=env, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 0, done.stderr
    return (done.stderr + done.stdout).decode()


def test_a_person_answers_stops_and_resumes(tmp_path):
    shown = typed(tmp_path / "rates", ["Work out the rates.", "perhaps", "no", "A rate table"])
    assert "give `true` or `false`" in shown
    assert "Default: no. Ordinary code is recommended" in shown

    (tmp_path / "policy.md").write_text("Rates must have four places.\n")
    lines = ["yes", "Costs, by pool", "Hours", "", ""]
    shown = typed(tmp_path / "rates", lines, "--policy", tmp_path / "policy.md")
    assert shown.index("Never give production records") < shown.index("[inputs]")
    assert "[judgment]" not in shown and "next: read AUTOMATION.md" in shown
    brief = (tmp_path / "rates/AUTOMATION.md").read_text()
    assert "A rate table" in brief and "- Costs, by pool\n- Hours\n" in brief
    assert "four places. (../policy.md, line 1)" in brief


@pytest.mark.parametrize(
    ("answers", "controls"),
    [
        (
            {"duty": "recurring", "cron": "0 9 * * 1", "waits": "replies", "calculation": True}
            | {"flow": "triage", "routes": ["refund"], "effect": "money", "amount_limit": "50 EUR"},
            {"rejected", "no-evidence", "over-limit", "referred"},
        ),
        ({"flow": "conversational", "effect": "irreversible", "lookups": True}, {"rejected"}),
    ],
    ids=["graph", "conversation"],
)
def test_a_draft_passes_its_own_suite_once_its_stubs_are_written(tmp_path, answers, controls):
    def ziac(*words):
        return run(ZIAC, *words, cwd=tmp_path, env=installer_environment()).stdout

    ziac("decide", "--json", json.dumps(WORKER | answers | {"owner": OWNER, "name": "desk"}))
    code = tmp_path / "src/worker.py"
    stub = r"(-> models\.(\w+):\n    )raise NotImplementedError.*"
    code.write_text(re.sub(stub, lambda it: f"{it[1]}return {BODIES[it[2]]}", code.read_text()))
    ziac("approve", "--yes")
    ziac("build", "--no-eval")
    main = tmp_path / "dist/local/plugins/desk/worker/main.py"
    done = run("python3", main, "eval", "--format", "json", env=installer_environment())
    own = json.loads(done.stdout)["tiers"][-1]["criteria"]
    assert {it["id"] for it in own if it["status"] == "passed"} == {"usual-case", *controls}
