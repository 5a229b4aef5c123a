"""The example company, as ziac builds it, at work on a copy of this repository's packages."""

import json
import re
import shutil
import subprocess
from functools import partial

import pytest

from harness import ROOT, ZIAC, Account, Project, run, set_up, tree
from scripted_model import tools_in
from scripts import call, task_in
from sdk_worker import SdkAccount, until
from terminal import confirm

MANIFEST = re.compile(r"^\n?manifest:\n(?: .*\n)*", re.M)
REF_CORE = "examples/ref-core/agent.spec.md"


class Client:
    """This repository's examples, with the manifests of `bare` taken out."""

    def __init__(self, tmp_path, account, config, bare):
        self.account, self.folder = account, tmp_path / "client"
        self.project = Project(tmp_path / "source", "company")
        self.project.ziac("approve", "--yes")
        assert self.project.build("--no-eval", config=config)["status"] == "generated"
        out = self.project.folder / "dist" / config
        account.main = out / "worker/main.py"
        for main in (account.main, *out.glob("workers/**/worker/main.py")):
            set_up(main)
        shutil.copytree(
            ROOT / "examples", self.folder / "examples", ignore=shutil.ignore_patterns("dist")
        )
        for spec in self.folder.rglob("agent.spec.md"):
            full = "manifest: {title: A, blurb: B, about: C, tags: [d], status: stub}\n"
            kept = "" if spec.match(bare) else full
            spec.write_text(
                MANIFEST.sub("", spec.read_text()).replace("\n---\n", f"\n{kept}---\n", 1)
            )
        run("git", "init", "--quiet", self.folder)
        (account.home / "bin/ziac").symlink_to(ZIAC)
        account.env["ZIAC_REPOSITORY"] = str(self.folder)

    def files(self):
        return {name: it for name, it in tree(self.folder).items() if not name.startswith(".git/")}

    def usage(self):
        return self.account.worker("org", "usage")

    def approve(self):
        command = ["python3", self.account.main, "approve-batch", "manifest"]
        status, shown = confirm(command, "approve-batch", self.account.env)
        assert status == 0, shown


def test_r13_the_example_fills_this_repositorys_manifests_from_project_to_acceptance(
    tmp_path, model
):
    client = Client(tmp_path, account := Account(tmp_path / "home", model), "local", "*")
    spec = client.folder / REF_CORE
    spec.write_text(spec.read_text().replace("\n---\n", "\nmanifest:\n  title: Better\n---\n", 1))
    before = client.files()
    command = [ZIAC, "run", client.project.folder, "--", "--port", "0"]
    with (log := tmp_path / "serve.log").open("w") as errors:
        serve = subprocess.Popen(command, env=account.env, stderr=errors)
    try:
        # The reviewer's notice, which only the scheduler's own tick can lead to.
        until(lambda: serve.poll() is not None or "waits for a decision" in log.read_text(), 300)
    finally:
        serve.terminate()
    assert serve.wait(300) == 0, log.read_text()
    stages = account.worker("org")["tasks"]
    assert stages["proposed"] == sum(stages.values()) > 1
    assert client.files() == before
    client.approve()
    account.worker("tick")
    assert account.worker("org", "project", "catalog")["state"] == "closed"
    after = client.files()
    changed = {name for name in after if after[name] != before.get(name)}
    assert changed == {name for name in before if name.endswith("/agent.spec.md")}
    for name in changed:
        assert MANIFEST.sub("", after[name].decode()) == MANIFEST.sub("", before[name].decode())
    assert "manifest:\n  title: Better\n  icon: " in spec.read_text()
    assert "  blurb: Answers learners' questions from published course facts" in spec.read_text()
    usage = client.usage()
    assert (usage["jobs"]["models"], usage["money"]["spent"], model.requests) == (0, 0, [])


def answer(given, blurb):
    """As the writer, or as a judge who reads the passage."""
    if "claims" in given:
        said = [claim["text"].rpartition(": ")[2] in claim["passage"] for claim in given["claims"]]
        reasons = {True: "The passage says so.", False: "The passage says nothing of that."}
        verdicts = [{"supported": it, "reason": reasons[it]} for it in said]
        return {"verdicts": verdicts, "objection": None}
    entry = {"file": REF_CORE, "field": "blurb", "value": blurb, "source": REF_CORE}
    return {"entries": [entry | {"passage": "The reference worker."}]}


def play(blurb, request):
    if "submit" in tools_in(request):
        yield "submit", {"output": answer(task_in(request)["input"], blurb)}
    elif task := (yield call("next_task"))["task"]:
        yield call("submit", token=task["token"], output=answer(task["input"], blurb))


@pytest.mark.parametrize(
    ("config", "kind", "blurb", "outcome"),
    [
        ("live", Account, "The reference worker.", "passed review"),
        ("sdk", SdkAccount, "Answers the telephone.", "rejected by the reviewer"),
    ],
    ids=["claude", "sdk"],
)
def test_r13_only_the_configuration_changes_for_a_model(
    tmp_path, model, config, kind, blurb, outcome, record_property
):
    client = Client(tmp_path, account := kind(tmp_path / "home", model), config, REF_CORE)
    # More than a host would pass on to its model, if it were not told to.
    (pages := client.folder / "examples/ref-core/knowledge").mkdir(exist_ok=True)
    for number in range(5):
        (pages / f"page-{number}.md").write_text(f"# Page {number}\n\n" + "A long page. " * 900)
    model.script = partial(play, blurb)
    account.worker("tick")
    assert model.faults == []
    task, usage = account.worker("org", "task", "t1"), client.usage()
    assert task["jobs"][0]["outcome"].startswith(outcome)
    assert f"+  blurb: {blurb}\n" in task["changes"][0]["diff"]
    # The scripted model reports 110 tokens for each request, and the rate is one hundredth.
    assert usage["tokens"]["charged"] == usage["money"]["spent"] == 110 * len(model.requests) > 0
    assert (usage["jobs"]["models"], usage["money"]["held"]) == (2, 0)
    record_property("usage", json.dumps(usage))
