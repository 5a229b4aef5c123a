"""A promotion from end to end, and the table of criteria."""

import json

from harness import ROOT, WORKER, edit, tree


def test_a_promotion_reruns_the_suite_and_leaves_the_approvals_to_people(project):
    project.only("local").ziac("lock")
    sources = project.spec.read_text(), tree(project.folder / "fixtures")
    promote = ["promote", "--to", "claude-managed-agents", "--name", "next", "--allow-preview"]
    promote += ["--service-url", "https://worker.example.org/mcp", "--format", "json"]
    report = json.loads(project.ziac(*promote).stdout)
    assert (report["status"], report["eval"]["status"]) == ("rehearsed", "passed")
    assert {"target", "service_url"} <= {each["field"] for each in report["data_flows"]}
    needed = [each["subject"] for each in report["approvals"]]
    assert needed == ["the data flows of `next`", "the build of `next`"]
    assert (project.spec.read_text(), tree(project.folder / "fixtures")) == sources
    [refusal] = project.build("--no-eval", config="next", status=1)["diagnostics"]
    assert refusal["code"] == "E-APPROVAL"


def test_a_promotion_whose_suite_fails_is_withdrawn(project):
    edit(project.folder / "src/support.py", "passed=not faults", "passed=True")
    project.only("local").ziac("lock")
    before = tree(project.folder)
    assert "edu-no-invented-figure" in project.ziac("promote", "--to", "codex", status=1).stderr
    assert tree(project.folder) == before


def test_the_table_has_every_criterion_and_configuration(project):
    page = (ROOT / "docs/criteria.md").read_text()
    criteria = json.loads(project.ziac("resolve").stdout)["spec"]["acceptance"]
    configs = json.loads((project.folder / "af.lock").read_text())["configurations"]
    names = [*(each["id"] for each in criteria), *configs]
    assert [name for name in names if f"| `{name}` |" not in page] == [], "run `make criteria`"


def test_smoke_names_the_revision_and_both_hashes(project, account):
    build = project.build("--no-eval")["build"]
    account.main = project.out / WORKER / "main.py"
    report = account.worker("smoke")
    assert [report[name] for name in ("spec_hash", "build_hash")] == [
        build["spec_hash"],
        build["build_hash"],
    ]
    assert report["ok"] and report["source_revision"].startswith("sha256:")

    git = ["git", "-C", project.out, "-c", "user.name=Tests", "-c", "user.email=tests@example.org"]
    edit(project.out / WORKER / "bound/src/support.py", "passed=not faults", "passed=True")
    for arguments in (["init"], ["add", "--all"], ["commit", "--message=Deploy"]):
        account.run(*git, *arguments)
    report = account.worker("smoke", status=1)
    assert (
        report["source_revision"] == "git:" + account.run(*git, "rev-parse", "HEAD").stdout.strip()
    )
    assert [each["name"] for each in report["checks"] if not each["ok"]] == ["suite"]
