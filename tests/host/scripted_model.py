"""A stand-in for the Messages, Responses and Chat APIs on loopback. It proves no answer.

A script is a generator. It gets the request, yields `(tool, arguments)`, is sent each result, and
returns its last words. It is replayed for every request, so it keeps no state of its own.
A tool written `mcp__SERVER__TOOL` is called by whatever name the request offers it under.
"""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"input_tokens": 100, "output_tokens": 10}


@dataclass
class Result:
    text: str
    failed: bool

    def __getitem__(self, key):
        # Codex writes its timing before a tool's output.
        return json.JSONDecoder().raw_decode(self.text[self.text.index("{") :])[0][key]


def text_of(content):
    return content if isinstance(content, str) else "\n".join(b.get("text", "") for b in content)


def said_in(request):
    """The whole conversation, as text to search."""
    return json.dumps(request.get("messages") or request["input"])


def results_in(request):
    if "messages" not in request:
        outputs = [it["output"] for it in _items(request) if it.get("type", "").endswith("_output")]
        # This API has no mark for a failure, so the worker's own stands in.
        return [Result(text, '"error": {' in text[:80]) for text in map(text_of, outputs)]
    if chat := [text_of(m["content"]) for m in request["messages"] if m["role"] == "tool"]:
        return [Result(text, text.startswith('{"error"')) for text in chat]
    contents = [m["content"] for m in request["messages"] if isinstance(m["content"], list)]
    blocks = [block for content in contents for block in content if block["type"] == "tool_result"]
    return [Result(text_of(b.get("content", "")), b.get("is_error", False)) for b in blocks]


def tools_in(request):
    """The name of each tool on offer; `NAMESPACE.NAME` for one in a namespace."""
    added = [tool for item in _items(request) for tool in item.get("tools", [])]
    names = []
    for tool in [*(request.get("tools") or []), *added]:
        name = tool.get("function", tool).get("name", tool.get("type"))
        names += [f"{name}.{it['name']}" for it in tool.get("tools", [])] or [name]
    return names


def _items(request):
    return request["input"] if isinstance(request.get("input"), list) else []


def next_turn(script, request):
    turns = script(request)
    try:
        turn = next(turns)
        for result in results_in(request):
            turn = turns.send(result)
    except StopIteration as end:
        return end.value or "Done."
    name, offered = turn[0], tools_in(request)
    if name.startswith("mcp__") and name not in offered:
        bare = name.rpartition("__")[2]
        name = next((it for it in offered if f"_{it}".endswith((f"_{bare}", f".{bare}"))), name)
    return name, turn[1]


def messages_reply(turn, model):
    """The whole reply, and the same as a stream's events."""
    if isinstance(turn, str):
        block, empty, stop = {"type": "text", "text": turn}, {"text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": turn}
    else:
        block = {"type": "tool_use", "id": _id("toolu"), "name": turn[0], "input": turn[1]}
        empty, stop = {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn[1])}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": model}
    return {**message, "content": [block], "stop_reason": stop, "usage": USAGE}, [
        ("message_start", {"message": {**message, "content": [], "usage": USAGE}}),
        ("content_block_start", {"index": 0, "content_block": block | empty}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": stop}, "usage": USAGE}),
        ("message_stop", {}),
    ]


def responses_reply(turn, model):
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn, "annotations": []}]
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
        empty, kind, delta = {"content": []}, "output_text", turn
    else:
        namespace, _, name = turn[0].rpartition(".")
        empty, kind, delta = {"arguments": ""}, "function_call_arguments", json.dumps(turn[1])
        item = {"type": "function_call", "id": _id("fc"), "call_id": _id("call"), "name": name}
        item |= {"arguments": delta} | ({"namespace": namespace} if namespace else {})
    item["status"] = "completed"
    usage = USAGE | {"total_tokens": sum(USAGE.values())}
    usage["input_tokens_details"] = {"cached_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    started = {"id": _id("resp"), "object": "response", "created_at": 0, "model": model}
    started |= {"output": [], "parallel_tool_calls": False, "tool_choice": "auto", "tools": []}
    whole = started | {"status": "completed", "output": [item], "usage": usage}
    place = {"output_index": 0, "content_index": 0, "item_id": item["id"]}
    return whole, [
        ("response.created", {"response": started}),
        ("response.output_item.added", {"output_index": 0, "item": item | empty}),
        (f"response.{kind}.delta", {**place, "delta": delta}),
        ("response.output_item.done", {"output_index": 0, "item": item}),
        ("response.completed", {"response": whole}),
    ]


def chat_reply(turn, model):
    message = {"role": "assistant", "content": turn if isinstance(turn, str) else None}
    if not isinstance(turn, str):
        function = {"name": turn[0], "arguments": json.dumps(turn[1])}
        message["tool_calls"] = [{"id": _id("call"), "type": "function", "function": function}]
    usage = {"prompt_tokens": USAGE["input_tokens"], "completion_tokens": USAGE["output_tokens"]}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    head = {"id": _id("chat"), "object": "chat.completion", "created": 0, "model": model}
    return head | {"choices": [choice], "usage": usage | {"total_tokens": sum(usage.values())}}, []


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        try:
            turn = next_turn(self.server.script, request)
        except Exception as error:
            self.server.faults.append((error, results_in(request)[-1:]))
            turn = "The script failed."
        reply = messages_reply if "messages" in request else responses_reply
        reply = chat_reply if self.path.endswith("/chat/completions") else reply
        whole, events = reply(turn, request["model"])
        status = self.server.alter(self, whole) or 200
        kind, body = "application/json", json.dumps(whole)
        if request.get("stream"):
            lines = (f"event: {k}\ndata: {json.dumps({'type': k, **it})}\n\n" for k, it in events)
            kind, body = "text/event-stream", "".join(lines)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.faults = None, [], []
        # May change a whole reply before it is sent, and give another status.
        self.alter = lambda handler, whole: None
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
