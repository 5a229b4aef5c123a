"""The bound code of the test workers. A note's `text` says how a function should misbehave."""

import json
import os
import time
import urllib.request
from contextlib import suppress

from pydantic import BaseModel

from ziac_runtime import Denied, PermanentError, TransientError
from ziac_runtime.branches import push_branch


class Note(BaseModel):
    id: str
    text: str


def echo(value, context):
    print("what bound code prints must not reach standard output")
    return value


def typed(value: Note, context):
    return Note(id=value.id, text=f"{type(value).__name__} {value.text}")


async def awaited(value, context):
    return value


def check(value, context):
    seen = os.getpid() if value["text"] == "pid" else value["text"]
    return {"passed": "bad" not in value["text"], "seen": seen}


def pending(value, context):
    return context.read("inbox")


def count(value, context):
    before = context.read("counter") or 0
    time.sleep(0.05)
    context.write("counter", before + 1)
    if value["text"] == "fail":
        raise PermanentError("asked to fail", contract="Ledger")
    return value


def tally_and_send(value, context):
    context.write("counter", (context.read("counter") or 0) + 1)
    context.call("send", value)
    raise TransientError("not yet")


def flaky(value, context):
    if _tally(context) <= int(value["text"]):
        raise TransientError("not yet")
    return value


def poll(value, context):
    return {"ready": _tally(context) >= int(value["text"])}


def meet(value, context):
    """Returns only once a second call is running beside this one."""
    _tally(context)
    while (context.state_dir / "tally").stat().st_size < 2:
        time.sleep(0.01)
    return value


def gated(value, context):
    """Returns once the test lets it."""
    _tally(context)
    while not (context.state_dir / "open").exists():
        time.sleep(0.01)
    return value


def hang(value, context):
    _tally(context)
    time.sleep(60)


def inspect(value, context):
    return {"environment": dict(os.environ), "pid": os.getpid(), "folder": os.getcwd()}


def show_secret(value, context):
    return {"receipt": context.secret("receiver")}


def edit(value, context):
    with open("kept.txt", "a") as file:
        file.write(f" {value['text']}")
    return value


def propose(value, context):
    return {"receipt": push_branch(context, value["text"]).branch}


def deliver(value, context):
    match value["text"]:
        case "change":
            return context.call("send", {**value, "text": "changed"})
        case "twice":
            context.call("send", value)
        case "write":
            context.write("outbox", value)
        case "secret":
            context.secret("receiver")
        case "swallow":
            with suppress(Denied):
                context.call("send", value)
            return {"receipt": "made up"}
    return context.call("send", value)


def send(value, context):
    if value["text"] == "busy" and _tally(context) == 1:
        raise TransientError("busy")
    if value["text"] == "lost" and _tally(context) == 1:
        raise ConnectionError("lost on the way there")
    _request(context, "/send", {"operation": context.operation_id, **value})
    if value["text"] == "hang":
        time.sleep(60)
    if value["text"] in ("leak", "swallow"):
        raise RuntimeError(f"lost the answer of {context.secret('receiver')}")
    context.write("outbox", value)
    return {"wrong": True} if value["text"] == "malformed" else {"receipt": context.operation_id}


def careful(value, context):
    return send(value, context)


def careful_reconcile(value, context):
    if not _request(context, "/has", context.operation_id):
        return None
    context.write("outbox", value)
    return {"receipt": context.operation_id}


def recorded(value, context):
    return send(value, context)


def recorded_settled(value, result, context):
    context.write("outbox", {**value, "text": result["receipt"]})


def _request(context, path, body):
    url = context.secret("receiver") + path
    with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
        return json.load(response)


def _tally(context):
    with (context.state_dir / "tally").open("ab") as file:
        file.write(b".")
        file.flush()
        return file.tell()
