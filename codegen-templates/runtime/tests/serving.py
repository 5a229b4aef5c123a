"""Workers with event triggers, served here or by their own command, and their callers."""

import base64
import hmac
import http.client
import json
import time
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

import anyio
import httpx2
from loopback import AsgiServer
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from specs import CHAT, NOTE, action

from ziac_runtime import tokens
from ziac_runtime.service.app import application
from ziac_runtime.values import dumps, loads

DAY = 86_400_000
KEY = b"a signing key for these tests"
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"
NEXT_SECRET = "the next secret, as plain text"
ENDPOINTS = {"api": "/notes", "webhook": "/hooks/notes", "mcp": "start_note", "queue": "notes"}
ECHO = [action("copy")]


def event(kind, **fields):
    rules = {"input": NOTE, "source": "a partner", "dedup_key": "id", "overlap": "allow"}
    return {"id": kind, "kind": kind, **rules, **fields}


def with_events(build, nodes=ECHO, rules=None, more=(), bound=None, url=None, **spec):
    """A worker with one trigger of each kind, named after it. `rules` patches them all."""
    triggers = [CHAT, *(event(kind, **(rules or {})) for kind in ENDPOINTS), *more]
    built = build(nodes, triggers=triggers, **spec)
    document = built.document()
    bindings = {kind: {"endpoint": endpoint} for kind, endpoint in ENDPOINTS.items()}
    bindings["webhook"]["secrets"] = ["signing", "next"]
    document["build"]["bindings"]["triggers"] = bindings | (bound or {})
    document["build"]["secrets"] |= {"signing": "file:signing", "next": "file:next"}
    document["build"] |= {"service_url": url} if url else {}
    built.deploy(document)
    (built.state / "signing").write_text(SECRET)
    (built.state / "next").write_text(NEXT_SECRET)
    return built


def token(built, name="partner", lifetime=DAY, **scope):
    return tokens.issue(built.worker, name, lifetime, **scope)[1]


class Reply(NamedTuple):
    status: int
    body: dict
    headers: dict

    @property
    def refusal(self):
        return self.status, self.body["error"]["code"]

    @property
    def id(self):
        return self.body["operation_id"]


class Service:
    def __init__(self, url):
        self.url, self.trust = url, None

    def request(self, method, path, token=None, body=None, headers=None):
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        address = urlsplit(self.url).netloc
        if self.trust:
            connection = http.client.HTTPSConnection(address, timeout=60, context=self.trust)
        else:
            connection = http.client.HTTPConnection(address, timeout=60)
        try:
            connection.request(method, path, body, headers)
            answer = connection.getresponse()
            # An MCP answer may come as one event of a stream.
            text = answer.read().rpartition(b"\ndata: ")[2]
            return Reply(answer.status, loads(text), answer.headers)
        finally:
            connection.close()

    def post(self, value, token=None, path="/notes", **headers):
        body = value if isinstance(value, bytes) else dumps(value).encode()
        return self.request("POST", path, token, body, headers)

    def get(self, path, token=None):
        return self.request("GET", path, token)

    def status(self, operation, token):
        return self.get(f"/operations/{operation}", token).body["status"]

    def deliver(self, value, key=KEY, age=0, sent=None):
        at, body = int(time.time()) - age, dumps(value).encode()
        digest = hmac.digest(key, f"m1.{at}.".encode() + body, "sha256")
        signature = f"v1,c3RhbGU= v1,{base64.b64encode(digest).decode()}"
        headers = {"webhook-id": "m1", "webhook-timestamp": at, "webhook-signature": signature}
        return self.post(sent or body, path="/hooks/notes", **headers)

    def mcp(self, token, use, mode="auto", path="/mcp"):
        """Runs `use` on a client of the official SDK."""

        async def session():
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as web:
                transport = streamable_http_client(self.url + path, http_client=web)
                async with Client(transport, mode=mode) as client:
                    return await use(client)

        return anyio.run(session)

    def call(self, bearer, tool, /, **arguments):
        return self.mcp(bearer, lambda client: answer_of(client, tool, **arguments))


async def answer_of(client, tool, /, **arguments):
    return json.loads((await client.call_tool(tool, arguments)).content[0].text)


@contextmanager
def listening(built, script=None):
    """The routes alone: work is done only when the test drives it."""
    app = application(built.driver(script), lambda run_id: None)
    with closing(AsgiServer(app, log_config=None)) as server:
        yield Service(server.url)


@contextmanager
def serving(built, *before, flags=(), **options):
    """The real command. Once it has stopped, `log` is all that it printed."""
    process = built.spawn(*before, "serve", "--port", "0", *flags, **options)
    try:
        line = process.stdout.readline()
        assert line.startswith("Serving on "), process.stderr.read()
        service = Service(line.split()[2])
        service.process = process
        yield service
    finally:
        process.terminate()
        printed = process.communicate(timeout=60)
    service.log = "".join(printed)


def until(look, wanted):
    deadline = time.monotonic() + 90
    while (seen := look()) != wanted:
        assert time.monotonic() < deadline, f"still {seen!r}, not {wanted!r}"
        time.sleep(0.05)


def stored(built, **only):
    with built.worker.database.transaction():
        return built.worker.store.runs(**only)
