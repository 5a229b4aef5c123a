import asyncio
import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from harness import ending
from mcp import Client, StdioServerParameters
from specs import MAKER_CHECKER, SIGNED_OFF, action, agent, checkpoint, loop, note, says, sender

from ziac_runtime import Denied, fence, typecheck
from ziac_runtime.attendant import Attendant


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_server_takes_a_run_to_its_checkpoint_in_both_protocols(build, mode, version):
    built = build(MAKER_CHECKER, loop=loop())
    built.unshare_runtime()
    arguments = [str(built.root / "main.py"), "mcp"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=built.environment())

    async def session():
        async with Client(server, mode=mode) as client:

            async def call(name, **given):
                return json.loads((await client.call_tool(name, given)).content[0].text)

            assert client.protocol_version == version
            assert "submit" in {tool.name for tool in (await client.list_tools()).tools}
            assert (await call("describe"))["is_ai"]
            assert (await call("start_run", input={}))["error"]["code"] == "invalid_value"
            token = (await call("start_run", input=note()))["task"]["token"]
            assert (await call("next_task"))["task"]["token"] == token
            assert await call("call_tool", token=token, tool="lookup", args=note()) == {
                "result": note()
            }
            early = await call("call_tool", token=token, tool="send", args=note())
            assert early["error"]["code"] == "tool_not_allowed"
            assert (await call("approve", token=token))["error"]["code"] == "unknown_tool"
            return await call("submit", token=token, output=note("final"))

    (run,) = asyncio.run(session())["runs"]
    assert run["waiting"][0]["calls"] == [{"tool": "send", "input": note("final")}]
    assert not list(built.root.rglob("__pycache__"))


def test_an_attached_host_is_metered_from_its_transcript(build, tmp_path):
    built = build([agent(tools=["lookup"])], budget={"max_tokens": 1000})
    session, transcript = Attendant(built.worker), tmp_path / "session.jsonl"

    def turn(number, tokens, tool, /, **arguments):
        call = f"call-{number}"
        message = {"id": f"m{number}", "model": "claude-haiku-4-5", "content": [{"id": call}]}
        entry = {"type": "assistant", "timestamp": datetime.now(UTC).isoformat()}
        line = json.dumps(entry | {"message": message | {"usage": {"input_tokens": tokens}}})
        with transcript.open("a") as file:
            file.write(f"{line}\n{line}\n")
        event = {"tool_use_id": call, "transcript_path": str(transcript)}
        assert hook(built, f"mcp__plugin_probe-worker_worker__{tool}", {}, **event) == 0
        return session.serve(tool, arguments, call)

    built.start()
    with transcript.open("a") as file:
        old = {"id": "m", "model": "x", "content": [], "usage": {"input_tokens": 10**6}}
        print(
            json.dumps({"type": "assistant", "timestamp": "2020-01-01T00:00:00Z", "message": old}),
            file=file,
        )
    task = session.serve("next_task", {})["task"]
    lookup = {"token": task["token"], "tool": "lookup", "args": note()}
    turn(1, 600, "call_tool", **lookup)
    with pytest.raises(Denied, match="max_tokens"):
        turn(2, 600, "call_tool", **lookup)
    trace = built.trace(task["run_id"])
    assert ending(trace) == ("failed", "budget_exceeded")
    assert (trace["usage"]["tokens"], trace["usage"]["cost"]) == (1200, "0.0012 USD")


def test_approving_takes_a_person_at_a_terminal(build):
    built = build(SIGNED_OFF)
    run_id = built.run("exactly\x1b[2K this")["run_id"]
    for refused, why in (
        (built.command("approve", given="approve\n"), "terminal"),
        (built.at_terminal("approve", types="approve", CLAUDECODE="1"), "AI host"),
        (built.at_terminal("approve", types="yes"), "not confirmed"),
        (built.at_terminal("approve", "--as", "me", types="approve"), "lead@example.org"),
    ):
        assert (refused.returncode, why in refused.stderr) == (1, True), refused.stderr
    assert built.trace(run_id)["status"] == "awaiting_approval"
    done = built.at_terminal("approve", run_id, types="approve")
    assert r'"exactly\u001b[2K this"' in done.stdout
    assert built.drive(run_id)["status"] == "completed"


def test_a_missing_host_spends_no_attempt_and_holds_up_no_other_run(build, receiver):
    built = build([agent(max_attempts=1), checkpoint(["draft"]), sender(["sign_off"])])
    waiting, script = [built.start() for _ in range(6)], {"draft": says("hello")}
    built.decide(built.run(script=script))
    done = built.command("heartbeat")
    assert (done.returncode, "`claude` was not found" in done.stderr) == (1, True)
    assert receiver.texts == ["hello"]
    assert built.drive(waiting[0], script)["status"] == "awaiting_approval"


def test_health_names_what_is_wrong(build):
    files = {"bound/inbox.json": [1], "bound/work.py": "import not_installed"}
    done = build([action("a")], files).command("health", "--format", "json")
    failed = {c["name"]: c["detail"] for c in json.loads(done.stdout)["checks"] if not c["ok"]}
    assert done.returncode == 1
    assert "DATABASE_URL" in failed["secret database"]
    assert "not_installed" in failed["code work.py:echo"]
    assert "resource inbox" in failed


def test_setup_makes_the_environment_once_and_leaves_none_half_made(build, tmp_path):
    built = build([action("a")], {"requirements.txt": "--no-index\nmissing==1 --hash=sha256:0\n"})
    fresh = {"ZIAC_PYTHON": "", "ZIAC_CACHE_DIR": tmp_path}
    assert "not set up" in built.command("health", **fresh).stderr
    assert built.command("setup", **fresh).returncode == 1
    assert not list(tmp_path.glob("environments/*/"))
    (built.root / "requirements.txt").write_text("")
    first, second = built.command("setup", **fresh), built.command("setup", **fresh)
    assert (first.returncode, second.stdout, second.stderr) == (0, first.stdout, "")


def hook(built, tool, given, variables=None, **event):
    event |= {"tool_name": tool, "tool_input": given, "cwd": str(built.state.parent)}
    return built.command("hook", given=json.dumps(event), **(variables or {})).returncode


@pytest.mark.parametrize(
    ("tool", "given", "denied"),
    [
        ("Bash", {"command": "python3 plugin/worker/main.py runs"}, True),
        ("Bash", {"command": "cd plugin && script -c 'python3 wor''ker/main.py heartbeat'"}, True),
        ("Bash", {"command": "python3 $W/main.py approve"}, True),
        ("Bash", {"command": "python3 $W/main.py sign-in"}, True),
        ("Bash", {"command": "ziac run --input {} --script turns.json"}, True),
        ("Bash", {"command": "ziac run --scenario turns.json"}, False),
        ("Bash", {"command": "sqlite3 sta*/state.db"}, True),
        ("Bash", {"command": "cat $ZIAC_STATE_DIR/x"}, True),
        ("Write", {"file_path": "link/state.db", "content": ""}, True),
        ("Edit", {"file_path": "plugin/hooks/hooks.json"}, True),
        ("mcp__files__read", {"paths": ["plugin/../state/state.db"]}, True),
        ("Bash", {"command": "python3 main.py run && ls plugin statement"}, False),
        ("Write", {"file_path": "notes.md", "content": "run main.py approve"}, False),
        ("Read", {"file_path": "plugin/skills/ask/SKILL.md"}, False),
    ],
)
def test_the_fence(build, monkeypatch, tool, given, denied):
    built = build([agent()])
    monkeypatch.setenv("ZIAC_STATE_DIR", str(built.state))
    os.symlink(built.state, built.state.parent / "link")
    built.start()
    event = {"tool_name": tool, "tool_input": given, "cwd": str(built.state.parent)}
    assert (fence.judge(built.root, event) is not None) == denied


def test_the_hook_denies_what_it_cannot_judge_and_all_else_in_a_headless_task(build):
    built = build([agent()])
    assert hook(built, "Bash", {"command": "ls"}, {"ZIAC_PYTHON": ""}) == 0
    assert hook(built, "Bash", {"command": "ls"}, {"ZIAC_TASK": "r.1"}) == 2
    assert built.command("hook", given="{broken").returncode == 2
    link = built.root / "link"
    link.symlink_to(link)
    event = {"tool_name": "Bash", "tool_input": {"command": "main.py approve"}, "cwd": str(link)}
    assert built.command("hook", given=json.dumps(event)).returncode == 2


def test_the_type_check_cannot_be_silenced_without_a_reason(build):
    wrong = 'x: int = ""'
    files = {
        "bound/work.py": "def echo(value: int) -> int:\n    return value\n",
        "bound/plain.py": wrong,
        "bound/bare.py": f"{wrong}  # type: ignore",
        "bound/no_reason.py": f"{wrong}  # pyright: ignore[reportAssignmentType]  # noqa: E501",
        "bound/no_rule.py": f"{wrong}  # pyright: ignore  # it is fine",
        "bound/mode.py": "# pyright: basic\n",
        "bound/rule_off.py": f"#pyright:reportAssignmentType=false\n{wrong}",
        "bound/explained.py": f"{wrong}  # pyright: ignore[reportAssignmentType]  # a wrong stub",
        "bound/prose.py": 'x = "# type: ignore"  # Pyright is strict here.',
    }
    report = typecheck.check(build([action("a")], files).contract)
    assert {(error["file"][6:-3], error["rule"]) for error in report["errors"]} == {
        ("work", "missing-binding"),
        ("plain", "reportAssignmentType"),
        ("bare", "reportAssignmentType"),
        ("bare", "unexplained-ignore"),
        ("no_reason", "unexplained-ignore"),
        ("no_rule", "unexplained-ignore"),
        ("mode", "mode-comment"),
        ("rule_off", "mode-comment"),
    }


def test_a_loop_of_links_and_an_output_that_takes_nothing_give_no_traceback(build, tmp_path):
    built, link = build([agent()]), tmp_path / "link"
    link.symlink_to(link)
    for variables in ({"ZIAC_STATE_DIR": link}, {"ZIAC_STATE_DIR": "", "XDG_DATA_HOME": link}):
        refused = built.command("heartbeat", **variables)
        assert refused.returncode == 1 and refused.stderr.startswith("error: "), refused.stderr
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        command = [sys.executable, built.root / "main.py", "describe"]
        left = subprocess.run(command, env=built.environment(), stdout=pipe, stderr=subprocess.PIPE)
    assert (left.returncode, left.stderr) == (1, b"")
