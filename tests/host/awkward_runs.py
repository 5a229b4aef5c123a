"""What a model and a reviewer do with the awkward worker."""

import re

from awkward import IDS, MARK, PERSON, RECORD, TEXT
from scripted_model import tools_in
from scripts import task_in
from sdk_worker import until
from terminal import confirm

OWN_TOOLS = {"submit", "decline", "read_resource"}
# Markup that was escaped twice, and a template that was filled in.
MANGLED = ("&quot;", "&#", "&amp;", "&lt;/script", "\\<", "{c} 49")


def with_its_own_tools(request):
    """Where the worker drives the model, and offers each tool by its name."""
    for tool in sorted(set(tools_in(request)) - OWN_TOOLS):
        assert (yield tool, RECORD)["result"] == RECORD, tool
    yield "submit", {"output": task_in(request)["input"]}


def through_the_server(_request):
    def call(tool, /, **arguments):
        return f"mcp__plugin_class_worker__{tool}", arguments

    def token(answer):
        """A host shows only the start of so long a task."""
        return re.search(r"token\W+([\w.-]+)", answer.text)[1]

    first = token((yield call("start_run", input=RECORD)))
    for tool in IDS:
        got = yield call("call_tool", token=first, tool=tool, args=RECORD)
        assert got["result"] == RECORD, tool
    second = token((yield call("submit", token=first, output=RECORD)))
    yield call("submit", token=second, output=RECORD)


def assert_sent(account, ids):
    """Gives the trace of the one run, in which the record has passed every node and tool whole."""
    until(lambda: not {"awaiting_approval", "running"} & set(account.statuses()))
    [run] = account.worker("runs")["runs"]
    trace = account.worker("trace", run["run_id"])
    assert trace["result"] == dict.fromkeys([TEXT, *ids], RECORD) | {"accepted": True}, trace[
        "error"
    ]
    assert {id: trace["tools"][id]["committed"] for id in ids} == dict.fromkeys(ids, 1)
    return trace


def signed_in(page, account, url, person=PERSON):
    command = [account.home / "bin/python3", account.main, "sign-in", "--as", person]
    status, shown = confirm(command, "sign-in", account.env)
    assert status == 0, shown
    page.goto(f"{url}/inbox/")
    page.get_by_label("Your code").fill(re.search(r"enter:\s+(.+)", shown)[1])
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in", exact=True).click()


def browse(page, start):
    """The text of every page in and below that folder that links lead to, each checked as text."""
    seen, pending, folder = {}, {start}, start.rpartition("/")[0] + "/"
    while pending:
        url = pending.pop()
        assert page.goto(url).ok, url
        seen[url] = text = page.evaluate("document.documentElement.textContent")
        assert page.evaluate(f"document.querySelector('{MARK}, parsererror')") is None, url
        assert [it for it in MANGLED if it in text] == [], url
        links = page.evaluate("[...document.querySelectorAll('a[href]')].map(it => it.href)")
        links = (link.partition("#")[0] for link in links if isinstance(link, str))
        pending |= {link for link in links if link.startswith(folder)} - seen.keys()
    return seen
