"""A tour of ziac that needs no account. It works on a throwaway copy of `examples/`.

usage: demo.py ZIAC
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from terminal import confirm

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
WORKER = "ref-core/dist/local/plugins/ref-core/worker/main.py"
SCRIPT = "education-support/fixtures/fee.json"


def say(text: str) -> None:
    print(f"\n{textwrap.fill(text, 90)}\n", flush=True)


def step(title: str, text: str) -> None:
    print(f"\n\n{title}\n{'=' * len(title)}", end="")
    say(text)


def show(command: list[str], status: int, output: str, expected: int = 0) -> None:
    typed = shlex.join([Path(command[0]).name, *command[1:]])
    print(textwrap.indent(f"$ {typed}\n{output.rstrip()}", "    "), flush=True)
    if status != expected:
        sys.exit(f"demo: that command exited {status}, and should have exited {expected}")


def run(command: list[str], env: dict[str, str] | None = None, expected: int = 0) -> None:
    done = subprocess.run(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    show(command, done.returncode, done.stdout, expected)


def count_messages(state: Path, expected: int) -> None:
    mailbox = state / "files/sent.jsonl"
    messages = mailbox.read_text(encoding="utf-8").splitlines() if mailbox.exists() else []
    print(f"\nMessages at the test destination: {len(messages)}")
    for message in messages:
        print(f"    {message}")
    if len(messages) != expected:
        sys.exit(f"demo: there should be {expected}")


def refuse_a_loosened_budget(ziac: str) -> None:
    step(
        "1. A project cannot loosen its customer's limits",
        "The school allows 12 tool calls a run. Here the developer's layer asks for 50.",
    )
    spec = Path("ref-core/agent.spec.md")
    approved = spec.read_text(encoding="utf-8")
    spec.write_text(approved.replace("max_tool_calls: 10", "max_tool_calls: 50"), encoding="utf-8")
    run([ziac, "build", "ref-core", "--config", "local"], expected=1)
    spec.write_text(approved, encoding="utf-8")


def run_a_case(state: Path) -> None:
    # The worker's own terminal: no key, and nothing of the program that started this demo.
    kept = ("PATH", "HOME", "XDG_CACHE_HOME", "ZIAC_CACHE_DIR")
    env = {name: os.environ[name] for name in kept if name in os.environ}
    env["ZIAC_STATE_DIR"] = str(state)
    heartbeat = ["python3", WORKER, "heartbeat", "--fire", "heartbeat", "--script", SCRIPT]

    step(
        "3. A case runs up to its checkpoint",
        "A learner has asked what the Python course costs. The worker picks the case up, reads the "
        "course facts and the policy, gets a draft from the model, and checks its figures. Then it "
        "stops, because sending cannot be undone.",
    )
    run(heartbeat, env)
    count_messages(state, 0)

    step(
        "4. A person approves that exact message",
        "The reviewer confirms on a terminal; no tool of the model can. The demo types for them.",
    )
    approve = ["python3", WORKER, "approve"]
    show(approve, *confirm(approve, "approve", env))

    step("5. The message is sent", "The next heartbeat finds the approval.")
    run(heartbeat, env)
    count_messages(state, 1)

    step(
        "6. It is not sent again", "The case is still in the inbox, and the heartbeat fires again."
    )
    run(heartbeat, env)
    count_messages(state, 1)


def main(ziac: str) -> None:
    say(
        "ziac compiles a spec into an AI worker whose limits are enforced by code. The example, "
        "ref-core, answers learners' questions for a made-up school. Its spec has three layers: a "
        "support practice's, the school's and the developer's. Each can only tighten the one "
        "before. A script stands in for the model, so this shows the controls, not the quality of "
        "answers."
    )
    with tempfile.TemporaryDirectory() as scratch:
        skipped = shutil.ignore_patterns("dist")
        os.chdir(shutil.copytree(EXAMPLES, Path(scratch) / "examples", ignore=skipped))
        refuse_a_loosened_budget(ziac)
        step(
            "2. The approved spec becomes a Claude Code plugin",
            "With the budget put back, ziac generates the worker, type-checks it, and tests it "
            "against every layer's criteria. The first time, this installs its Python packages.",
        )
        run([ziac, "build", "ref-core", "--config", "local"])
        run_a_case(Path(scratch) / "state")
    say("One case, one approval, exactly one message. To read its spec, start in examples/.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(os.path.abspath(sys.argv[1]))
