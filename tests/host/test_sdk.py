"""ref-core on the real OpenAI Agents SDK, with a scripted model on loopback."""

import json
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest

from cloud_worker import managed
from harness import Project, edit, set_up
from scripts import CASE, work_or_grade
from sdk_worker import SdkAccount, instructions, until

INPUT = "input: education-support:schemas/support.json#/$defs/Case"
KINDS = {"queue": "cases", "api": "/cases", "webhook": "/hooks/cases", "mcp": "take_case"}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path).only("sdk")


@pytest.fixture
def account(tmp_path, project, model):
    model.script = work_or_grade
    return SdkAccount(tmp_path / "home", model, project.out)


def test_the_whole_suite_passes_live_with_nothing_of_anthropics(project, account):
    project.approve()
    project.build("--no-eval", config="sdk")
    python = Path(set_up(project.out / "worker/main.py"))
    installed = {it.name.partition("-")[0] for it in python.parents[1].glob("lib/*/*/*.dist-info")}
    assert "openai_agents" in installed and not {"anthropic", "claude_agent_sdk"} & installed
    made_at = (python.parents[1] / "ready").stat().st_mtime_ns

    done = project.ziac(
        "build", "--live", "--max-cost", "2 USD", "--format", "json", env=account.env
    )
    report = json.loads(done.stdout)
    assert (report["status"], report["unverified"]) == ("built", [])
    tiers = [tier["tier"] for tier in report["eval"]["tiers"]]
    assert tiers == ["horizontal", "vertical", "customer", "project"]
    assert report["eval"]["usage"]["tokens"] == 110 * len(account.model.requests)
    assert {it["model"] for it in account.model.requests} == {"gpt-6.1-terra", "gpt-6-luna"}
    assert done.stderr.startswith("estimate: a live run costs about 0.0")
    assert (report["eval"]["cap"], account.sent(), account.model.faults) == ("2 USD", [], [])
    # The account reaches no package index, so the build can only have reused the environment.
    assert (python.parents[1] / "ready").stat().st_mtime_ns == made_at


def test_every_trigger_kind_builds_and_the_images_command_works_off_a_queue(project, account):
    """No container is run: the Dockerfile's copies, variables and commands are followed here."""
    fields = f"source: the shop, dedup_key: id, overlap: allow, {INPUT}"
    triggers = "".join(f"  - {{id: by_{kind}, kind: {kind}, {fields}}}\n" for kind in KINDS)
    edit(project.spec, "triggers:\n", f"triggers:\n{triggers}")
    edit(project.spec, '"0 * * * *"', '"0 0 29 2 *"')
    edit(project.spec, "catch_up_once", "skip")
    endpoints = "".join(f"    by_{kind}: {{endpoint: {it}}}\n" for kind, it in KINDS.items())
    edit(project.folder / "sdk.build.yaml", "  triggers:\n", f"  triggers:\n{endpoints}")
    project.approve()
    project.build("--no-eval", config="sdk")

    docker, image = instructions(project.out / "Dockerfile"), account.home / "image"
    (image / "app").mkdir(parents=True)
    for source, place in docker["COPY"]:
        copy = shutil.copytree if (project.out / source).is_dir() else shutil.copy
        copy(project.out / source, f"{image}{place}")
    account.env |= dict(it.replace("=/", f"={image}/").split("=") for it in docker["ENV"][0])
    python = Path(set_up(project.out / "worker/main.py"))
    account.env["PATH"] = f"{python.parent}:{account.env['PATH']}"
    program, main = docker["ENTRYPOINT"][0]
    account.main, account.state = f"{image}{main}", image / docker["VOLUME"][0][0].lstrip("/")

    message = json.dumps(CASE) + "\n"
    enqueue = [program, account.main, "enqueue", "by_queue"]
    subprocess.run(enqueue, input=message * 2, text=True, env=account.env, check=True)
    with account.serving(program, account.main, *docker["CMD"][0]) as url:
        port = url.rpartition(":")[2]
        account.run(*(it.replace("8750", port) for it in docker["HEALTHCHECK"][0]))
        until(lambda: account.model.requests)
        until(lambda: account.statuses() == ["awaiting_approval"])
        assert account.sent() == []
        account.approve()
        assert [it["to"] for it in until(account.sent)] == [CASE["sender"]]

        token = account.worker("issue-token", "shop")["token"]
        for number, path in enumerate([KINDS["api"], KINDS["webhook"]]):
            body = json.dumps(CASE | {"id": f"case-{number + 2}"}).encode()
            request = urllib.request.Request(url + path, body, {"Authorization": f"Bearer {token}"})
            assert urllib.request.urlopen(request).status == 202
        case = {"input": CASE | {"id": "case-4"}}
        assert not managed.call_mcp(f"{url}/mcp", token, KINDS["mcp"], case)[1]
        account.worker("heartbeat", "--fire", "heartbeat")
        until(lambda: set(account.statuses()) == {"awaiting_approval", "completed"})
    started = {it["trigger"] for it in account.worker("runs")["runs"]}
    assert started == {"heartbeat", *(f"by_{kind}" for kind in KINDS)}


def test_a_build_refuses_bound_code_that_imports_a_vendors_sdk(project):
    (project.folder / "src/helper.py").write_text("def ask():\n    from openai import OpenAI\n")
    project.approve()
    [fault] = project.build("--no-eval", config="sdk", status=1)["diagnostics"]
    assert fault["message"].startswith("`src/helper.py` imports `openai` on line 2")


def test_a_setting_is_checked_and_tracing_is_disclosed(project):
    config = project.folder / "sdk.build.yaml"
    edit(config, "models:", 'environment: {tracing: true, base_image: "a\\nRUN b"}\nmodels:')
    project.approve()
    [fault] = project.build("--no-eval", config="sdk", status=1)["diagnostics"]
    assert "`base_image`" in fault["message"]
    edit(config, "a\\nRUN b", "python:3.12-slim")
    project.approve()
    project.build("--no-eval", config="sdk")
    assert instructions(project.out / "Dockerfile")["FROM"] == [["python:3.12-slim"]]
    assert "OpenAI's tracing service" in (project.out / "DATA-HANDLING.md").read_text()
