"""Lints a GitHub workflow, and runs its steps here."""

import re

from harness import ROOT, run

LINTERS = ROOT / ".tools/actionlint/bin"


def lint(path, status=0):
    run(LINTERS / "actionlint", "-shellcheck", LINTERS / "shellcheck", path, status=status)
    run("check-jsonschema", "--builtin-schema", "vendor.github-workflows", path)


def run_job(steps, folder, env, secrets, status=0):
    """Each step that is a script gets only the secrets that it names. Gives the job's log."""
    log = ""
    for step in (step for step in steps if "run" in step):
        own = {
            name: re.sub(r"\$\{\{ secrets\.(\w+) \}\}", lambda found: secrets[found[1]], value)
            for name, value in step.get("env", {}).items()
        }
        done = run("bash", "-ec", step["run"], cwd=folder, env=env | own, status=status)
        log += done.stdout + done.stderr
    return log
