"""The CI heartbeat: its workflow under GitHub's schema and actionlint, and its steps run here."""

import pytest
import yaml

from harness import WORKER, postgres_server, push, run
from scripts import resume
from workflows import lint, run_job


@pytest.fixture
def workflow(built):
    [path] = (built / "ci/.github/workflows").iterdir()
    return path


@pytest.mark.actionlint
def test_the_workflow_is_valid_and_the_linter_can_tell(workflow, built, tmp_path):
    lint(workflow)
    assert not (built / "local/.github").exists()
    spoiled = tmp_path / "spoiled.yml"
    spoiled.write_text(workflow.read_text().replace("${{ secrets.", "${{ secret."))
    lint(spoiled, status=1)


def test_its_steps_in_fresh_clones_give_one_effect(workflow, built, account, tmp_path):
    """A real PostgreSQL is all that the jobs share. The pinned host stands in for its install."""
    push(built / "ci", tmp_path / "origin.git", account.env)
    steps = yaml.safe_load(workflow.read_text())["jobs"]["heartbeat"]["steps"]
    [install] = [step for step in steps if step.get("run", "").startswith("npm install")]
    assert install["run"].endswith("@" + account.run("claude", "--version").stdout.split()[0])
    steps.remove(install)
    account.model.script = resume

    with postgres_server() as new_database:
        secrets = {"ANTHROPIC_API_KEY": "dummy", "REF_CORE_DATABASE_URL": new_database()}
        bare = {name: value for name, value in account.env.items() if name not in secrets}

        def job(name):
            clone, account.state = tmp_path / name, tmp_path / f"{name}-state"
            run("git", "clone", tmp_path / "origin.git", clone, env=bare)
            log = run_job(steps, clone, bare | {"ZIAC_STATE_DIR": str(account.state)}, secrets)
            assert (
                "applicant@example.org" not in log and secrets["REF_CORE_DATABASE_URL"] not in log
            )
            return len(account.sent())

        assert job("first") == 0
        account.main = built / "ci" / WORKER / "main.py"
        account.env |= secrets
        account.approve()
        assert [job("second"), job("third")] == [1, 0]
        assert account.statuses() == ["completed"]
