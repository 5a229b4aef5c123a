"""The example company through `ziac build` and `ziac run`, from a copy of its folder alone."""

import json
import shutil

from harness import Project, edit, installer_environment


def test_the_example_rehearses_each_roles_worker_and_runs(tmp_path):
    project = Project(tmp_path, "company")
    project.folder = project.folder.rename(tmp_path / "alone")
    shutil.rmtree(project.examples)

    report = json.loads(project.ziac("build", "--format", "json").stdout)
    assert report["status"] == "rehearsed"
    workers = {tier["tier"].split("/")[0] for tier in report["eval"]["tiers"]}
    assert workers == {"cataloguer", "fact-checker"}
    assert all(
        any((project.folder / "workers" / name / ".zia/evals").iterdir()) for name in workers
    )

    env = installer_environment() | {"ZIAC_STATE_DIR": str(tmp_path / "state")}
    assert "Employees chartered" in project.ziac("run", "--", "org", env=env).stdout

    edit(project.folder / "company.spec.md", "\nmax_active:", "\nmax_activ:")
    project.ziac("run", "--", "org", env=env, status=1)
    assert "paused" in project.ziac("run", "--", "pause", env=env).stdout.lower()
