"""A stand-in for Claude Managed Agents on loopback, written from its docs and its SDK's types.

It shows that the adapter keeps to them, and nothing about the real service or a real model.
A script is a generator. It gets the session, yields `(tool, input)`, is sent each result's text,
and returns its last words.
"""

import itertools
import json
import queue
import re
import threading
import urllib.error
import urllib.request
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "dummy-key"
USAGE = {"input_tokens": 100, "output_tokens": 10}
PAGE = 5
KINDS = {"agents": "agent", "environments": "env", "vaults": "vlt", "deployments": "depl"}
_ids = itertools.count(1)


class Refusal(Exception):
    pass


def stamp():
    return datetime.now(UTC).isoformat()


def text_of(event):
    return "".join(block["text"] for block in event["content"])


def blocks(text):
    return [{"type": "text", "text": text}]


def call_mcp(url, token, tool, arguments):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    body = json.dumps(message | {"params": {"name": tool, "arguments": arguments}}).encode()
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(url, body, headers | {"Authorization": f"Bearer {token}"})
    with urllib.request.urlopen(request, timeout=60) as answer:
        result = json.loads(answer.read().rpartition(b"\ndata: ")[2])["result"]
    return text_of(result), result.get("isError", False)


class Session:
    def __init__(self, service, request):
        self.id, self.service, self.request = f"sesn_{next(_ids)}", service, request
        overrides = {k: v for k, v in request["agent"].items() if k in ("system", "tools")}
        self.agent = service.find("agents", request["agent"]["id"]) | overrides
        service.find("environments", request["environment_id"])
        self.status, self.events, self.turns, self.prompt = "idle", [], 0, None
        self.answers, self.is_deleted = queue.SimpleQueue(), False

    @property
    def tools(self):
        return [tool.get("name") or tool["configs"][0]["name"] for tool in self.agent["tools"]]

    def emit(self, kind, **fields):
        event = {"id": f"sevt_{next(_ids)}", "type": kind, "processed_at": stamp(), **fields}
        self.events.append(event)
        return event["id"]

    def receive(self, event):
        self.emit(event["type"], **{k: v for k, v in event.items() if k != "type"})
        if event["type"] == "user.message":
            self.prompt, self.status = text_of(event), "running"
            threading.Thread(target=self.play, daemon=True).start()
        elif event["type"] == "user.interrupt":
            self.status = "idle"
        else:
            self.answers.put(event)

    def play(self):
        if self.service.failure:
            error = {"type": "billing_error", "message": self.service.failure}
            self.emit("session.error", error=error | {"retry_status": {"type": "exhausted"}})
            return self.idle("retries_exhausted")
        script, result = self.service.script(self), None
        while True:
            try:
                name, arguments = script.send(result)
            except StopIteration as end:
                self.meter()
                self.emit("agent.message", content=blocks(end.value or "Done."))
                return self.idle("end_turn")
            self.meter()
            result = (self.mcp if self.agent["mcp_servers"] else self.custom)(name, arguments)

    def meter(self):
        self.turns += 1
        usage = USAGE | {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
        start = self.emit("span.model_request_start")
        self.emit("span.model_request_end", model_request_start_id=start, model_usage=usage)

    def idle(self, reason, **fields):
        self.status = "idle"
        self.emit("session.status_idle", stop_reason={"type": reason, **fields})

    def await_answer(self, call):
        self.idle("requires_action", event_ids=[call])
        answer = self.answers.get()
        assert call in (answer.get("custom_tool_use_id"), answer.get("tool_use_id"))
        self.status = "running"
        return answer

    def custom(self, name, arguments):
        decided = {"evaluated_permission": "allow"} if self.service.decides_calls else {}
        call = self.emit("agent.custom_tool_use", name=name, input=arguments, **decided)
        return text_of(self.await_answer(call))

    def mcp(self, name, arguments):
        [server], [config] = self.agent["mcp_servers"], self.agent["tools"][0]["configs"]
        policy = config["permission_policy"]["type"].removeprefix("always_")
        use = {"name": name, "input": arguments, "mcp_server_name": server["name"]}
        call = self.emit("agent.mcp_tool_use", **use, evaluated_permission=policy)
        text, failed = "The call was denied.", True
        if policy == "allow" or self.await_answer(call)["result"] == "allow":
            token = self.service.token_for(server["url"], self.request["vault_ids"])
            try:
                text, failed = self.service.call_mcp(server["url"], token, name, arguments)
            except OSError as error:
                text = str(error)
        result = {"mcp_tool_use_id": call, "content": blocks(text), "is_error": failed}
        self.emit("agent.mcp_tool_result", **result)
        return text

    def document(self):
        usage = {name: count * self.turns for name, count in USAGE.items()}
        return {"id": self.id, "type": "session", "status": self.status, "usage": usage}


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        size = int(self.headers.get("Content-Length") or 0)
        body, url = json.loads(self.rfile.read(size) or "{}"), urlsplit(self.path)
        try:
            if self.headers["Authorization"] != f"Bearer {KEY}":
                raise Refusal(401, "invalid key")
            if "managed-agents-2026-04-01" not in self.headers.get("anthropic-beta", ""):
                raise Refusal(400, "this endpoint needs its beta header")
            path, query = url.path.split("/")[2:], dict(parse_qsl(url.query))
            status, document = 200, self.server.answer(self.command, path, query, body)
            self.server.writes += [url.path] if self.command != "GET" else []
        except Refusal as refusal:
            status, message = refusal.args
            document = {"type": "error", "error": {"type": "api_error", "message": message}}
        text = self.server.spoil(json.dumps(document))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass


class ManagedService(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.variables = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}
        self.script, self.call_mcp, self.failure, self.decides_calls = script, call_mcp, None, True
        self.spoil = lambda text: text
        """Rewrites each answer, as a changed API would."""
        self.stored = {kind: [] for kind in (*KINDS, "credentials")}
        self.sessions, self.writes, self.tokens = [], [], {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def live(self, kind):
        return [each for each in self.stored[kind] if not each["archived_at"]]

    def find(self, kind, name):
        if not (found := [each for each in self.live(kind) if each["id"] == name]):
            raise Refusal(404, f"{name} was not found")
        return found[0]

    def token_for(self, url, vaults):
        held = (each for each in self.live("credentials") if each["vault_id"] in vaults)
        return next((self.tokens[c["id"]] for c in held if c["auth"]["mcp_server_url"] == url), "")

    def answer(self, method, path, query, body):
        match method, path:
            case "POST", ["sessions"]:
                return self.open(body).document()
            case _, ["sessions", name, *rest]:
                return self.on_session(method, name, rest, query, body)
            case "GET", ["vaults", vault, "credentials"]:
                self.find("vaults", vault)
                return page([c for c in self.live("credentials") if c["vault_id"] == vault], query)
            case "POST", ["vaults", vault, "credentials"]:
                return self.add_credential(vault, body)
            case "POST", [*_, kind, name, "archive"]:
                (found := self.find(kind, name))["archived_at"] = stamp()
                return found
            case "POST", ["deployments", name, "run"]:
                session = self.open(deployment := self.find("deployments", name))
                session.receive(deployment["initial_events"][0])
                return {"id": f"drun_{next(_ids)}", "session_id": session.id, "error": None}
            case "POST", ["deployments", name, "unpause"]:
                (found := self.find("deployments", name)).update(
                    status="active", paused_reason=None
                )
                return found
            case "GET", [kind]:
                return page(self.live(kind), query)
            case "GET", [kind, name]:
                return self.find(kind, name)
            case "POST", [kind]:
                return self.add(kind, body)
            case "POST", ["deployments", name]:
                (found := self.find("deployments", name)).update(body)
                return found
        raise Refusal(404, "no such route")

    def add(self, kind, body):
        made = {"id": f"{KINDS.get(kind, 'vcrd')}_{next(_ids)}", "type": kind.removesuffix("s")}
        made |= {"created_at": stamp(), "updated_at": stamp(), "archived_at": None, "metadata": {}}
        self.stored[kind].append(made := made | resolved(kind, body))
        return made

    def add_credential(self, vault, body):
        if self.token_for(body["auth"]["mcp_server_url"], [vault]):
            raise Refusal(409, "the vault has a credential for that URL")
        token = body["auth"].pop("token")
        made = self.add("credentials", body | {"vault_id": self.find("vaults", vault)["id"]})
        self.tokens[made["id"]] = token
        return made

    def open(self, request):
        self.sessions.append(session := Session(self, request))
        return session

    def on_session(self, method, name, rest, query, body):
        session = next((s for s in self.sessions if s.id == name and not s.is_deleted), None)
        if session is None:
            raise Refusal(404, f"{name} was not found")
        if method == "DELETE":
            if session.status == "running":
                raise Refusal(400, "a running session cannot be deleted")
            session.is_deleted = True
            return {"id": name, "type": "session_deleted"}
        if method == "POST":
            for event in body["events"]:
                session.receive(event)
            return {"data": body["events"]}
        if not rest:
            return session.document()
        since = datetime.fromisoformat(query.get("created_at[gte]", "2000-01-01T00:00Z"))
        listed = [e for e in session.events if datetime.fromisoformat(e["processed_at"]) >= since]
        return page(listed, query)


def page(items, query):
    start = int(query.get("page", 0))
    more = str(start + PAGE) if len(items) > start + PAGE else None
    return {"data": items[start : start + PAGE], "next_page": more}


def resolved(kind, body):
    """The request, with the defaults that the API fills in."""
    if kind == "agents":
        agent = {"version": 1, "tools": [], "mcp_servers": [], "skills": []} | body
        toolsets = [tool for tool in agent["tools"] if tool["type"] == "mcp_toolset"]
        if {s["name"] for s in agent["mcp_servers"]} != {t["mcp_server_name"] for t in toolsets}:
            raise Refusal(400, "each MCP server needs a toolset, and each toolset a server")
        for toolset in toolsets:
            toolset["default_config"].setdefault("permission_policy", {"type": "always_ask"})
        identity = {"type": "service_account"}
        return agent | {"model": {"id": body["model"]}, "execution_identity": identity}
    if kind == "environments":
        packages = dict.fromkeys(("apt", "cargo", "gem", "go", "npm", "pip"), [])
        return body | {"config": {"packages": packages} | body["config"]}
    if kind == "deployments":
        if not re.fullmatch(r"[\d*,/-]+( [\d*,/-]+){4}", body["schedule"]["expression"]):
            raise Refusal(400, "a schedule has five POSIX fields")
        return {"status": "active", "resources": [], "async_tools": {"type": "disabled"}} | body
    return body
