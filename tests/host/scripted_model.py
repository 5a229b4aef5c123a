"""A stand-in for the Messages API on loopback. It proves controls, and nothing about answers.

A script is a generator. It gets the request, yields `(tool, arguments)`, is sent each result, and
returns its last words. It is replayed for every request, so it keeps no state of its own.
"""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Result:
    text: str
    failed: bool

    def __getitem__(self, key):
        return json.JSONDecoder().raw_decode(self.text)[0][key]


def text_of(content):
    return content if isinstance(content, str) else "\n".join(b.get("text", "") for b in content)


def results_in(request):
    contents = [m["content"] for m in request["messages"] if not isinstance(m["content"], str)]
    blocks = [block for content in contents for block in content if block["type"] == "tool_result"]
    return [Result(text_of(b.get("content", "")), b.get("is_error", False)) for b in blocks]


def next_turn(script, request):
    turns = script(request)
    try:
        turn = next(turns)
        for result in results_in(request):
            turn = turns.send(result)
    except StopIteration as end:
        return end.value or "Done."
    return turn


def events(turn, model):
    if isinstance(turn, str):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": turn}
    else:
        block = {
            "type": "tool_use",
            "id": f"toolu_{uuid.uuid4().hex}",
            "name": turn[0],
            "input": {},
        }
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(turn[1])}, "tool_use"
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    yield "message_start", {"message": {**message, "model": model, "content": [], "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": stop}, "usage": usage}
    yield "message_stop", {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        try:
            turn = next_turn(self.server.script, request)
        except Exception as error:
            self.server.faults.append((error, results_in(request)[-1:]))
            turn = "The script failed."
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, data in events(turn, request["model"]):
            self.wfile.write(
                f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode()
            )

    def log_message(self, *_):
        pass


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.faults = None, [], []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
