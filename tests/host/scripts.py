"""What a well-behaved model does, for the scripted model to play."""

from harness import SERVER
from scripted_model import said_in

CASE = {"id": "case-1", "sender": "applicant@example.org", "question": "What is the Python fee?"}


def call(tool, /, **arguments):
    return SERVER + tool, arguments


def submit(task):
    passage = [*task["input"]["facts"], *task["input"]["policy"]][0]
    output = {"text": passage["text"], "cites": [passage["id"]]}
    return call("submit", token=task["token"], output=output)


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
    yield from resume(request)
