"""The routine's hooks. Exit status 2 stops the run or the call.

They are a second fence: the worker's service holds every control, with or without them.
"""

import json
import os
import sys
import urllib.request
from pathlib import Path

WORKER = "mcp__worker__"
# These lead only to more turns of the model, whose calls come here too.
INERT = ("Agent", "Skill", "Task", "ToolSearch")


def judge_tool() -> str | None:
    tool = str(json.load(sys.stdin.buffer)["tool_name"])
    if not tool.startswith(WORKER) and tool not in INERT:
        return "Denied: this routine may use only the worker's tools."
    # Nobody is there to answer a question about permission.
    allowed = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
    print(json.dumps({"hookSpecificOutput": allowed}))
    return None


def judge_service(build_hash: str) -> str | None:
    wiring = Path(__file__).resolve().parents[1] / ".mcp.json"
    server = json.loads(wiring.read_bytes())["mcpServers"]["worker"]
    url, variable = server["url"], server["headers"]["Authorization"].strip("}").partition("${")[2]
    token = os.environ.get(variable, "")
    if not token or not token.isprintable():
        return f"Stopped: set {variable} in the routine's environment."
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "describe"}}
    kinds = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(url, json.dumps(call).encode(), kinds)
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with urllib.request.urlopen(request, timeout=20) as answer:
            described: bytes = answer.read()
    except OSError as error:
        remedy = f"Check that it runs, that the environment may reach it, and {variable}."
        return f"Stopped: the worker's service at {url} is not available ({error}). {remedy}"
    if build_hash.encode() not in described:
        remedy = "Push the `routine` folder of the build that it runs, and use a `host` token."
        return f"Stopped: the service at {url} does not answer as this build. {remedy}"
    return None


if __name__ == "__main__":
    fault = judge_service(sys.argv[2]) if sys.argv[1] == "service" else judge_tool()
    if fault is not None:
        print(fault, file=sys.stderr)
        sys.exit(2)
