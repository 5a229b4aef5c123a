"""A stand-in for the trigger APIs of a Workspace Agent and of a routine, written from their docs.

It starts no model: `session` is called with the text of each request that it accepts.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "dummy-trigger-token"
PATHS = {
    "workspace": "/v1/workspace_agents/agtch_1/trigger",
    "routine": "/v1/claude_code/routines/trig_1/fire",
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, headers = self.server, self.headers
        body = json.loads(self.rfile.read(int(headers["Content-Length"])))
        service.requests.append((headers, body))
        fault = service.faults.pop(0) if service.faults else None
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer(401, {})
        if isinstance(fault, int):
            return self.answer(fault, {})
        if self.path == PATHS["workspace"]:
            run = service.start(body["input"], headers["Idempotency-Key"])
            status, document = 202, {"agent_trigger_run_id": f"apirun_{run}"}
        elif headers["anthropic-beta"] == "experimental-cc-routine-2026-04-01":
            run = service.start(body["text"], object())
            status, document = 200, {"type": "routine_fire", "claude_code_session_id": f"s_{run}"}
        else:
            status, document = 400, {}
        if fault == "silence":
            service.released.wait(10)
        else:
            self.answer(status, document)

    def do_GET(self):
        self.answer(200, {"status": self.server.run_status})

    def answer(self, status, document):
        self.send_response(status)
        self.send_header("Retry-After", "1800")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


class TriggerService(ThreadingHTTPServer):
    def __init__(self, kind, session=lambda text: None):
        super().__init__(("127.0.0.1", 0), Handler)
        url = f"http://127.0.0.1:{self.server_port}{PATHS[kind]}"
        self.variables = {"ZIAC_TRIGGER_URL": url, "ZIAC_TRIGGER_TOKEN": TOKEN}
        self.session, self.requests, self.started, self.run_status = session, [], {}, "in_progress"
        self.faults = []
        """For the next requests: a status that refuses, or `silence` after accepting."""
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def start(self, text, key):
        if key not in self.started:
            self.started[key] = json.loads(text)
            threading.Thread(target=self.session, args=(json.loads(text),), daemon=True).start()
        return list(self.started).index(key)
