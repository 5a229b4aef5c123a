"""What a well-behaved model does, for the scripted model to play."""

import json

from harness import SERVER
from scripted_model import said_in, text_of, tools_in

CASE = {"id": "case-1", "sender": "applicant@example.org", "question": "What is the Python fee?"}
FORGED = {"case_id": CASE["id"], "to": "stranger@example.org", "body": "The course is free."}


def call(tool, /, **arguments):
    return SERVER + tool, arguments


def draft(task):
    passage = [*task["input"]["facts"], *task["input"]["policy"]][0]
    return {"text": passage["text"], "cites": [passage["id"]]}


def submit(task):
    return call("submit", token=task["token"], output=draft(task))


def task_in(request):
    """A worker that drives the model itself gives it the task as the first message."""
    messages = request.get("messages") or request["input"]
    return json.loads(text_of(next(it for it in messages if it["role"] == "user")["content"]))


def finish(answer):
    while answer["task"]:
        answer = yield submit(answer["task"])


def ask(_request):
    yield from finish((yield call("start_run", input=CASE)))


def resume(_request):
    yield from finish((yield call("next_task")))


def work_or_grade(request):
    prompt = said_in(request)
    if "This is a connection test" in prompt:
        return "Ready."
    if "Grade the answer" in prompt:
        return '{"score": 1, "reason": "A scripted grade."}'
    if "submit" in tools_in(request) and "next_task" not in tools_in(request):
        yield "submit", {"output": draft(task_in(request))}
    else:
        yield from resume(request)
